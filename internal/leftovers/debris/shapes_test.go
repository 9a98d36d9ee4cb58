package debris

import (
	"regexp"
	"testing"
)

func FuzzIsTemp(f *testing.F) {
	grammar := regexp.MustCompile(`^(tmp_(obj|pack|idx|rev|bitmap|mtimes)_[0-9A-Za-z]+|\.tmp-[0-9]+-pack-[0-9a-f]+\.(pack|idx|rev|bitmap|mtimes|promisor))$`)
	for _, name := range []string{"tmp_pack_Ab12Cd", "tmp_pack_", "tmp_obj_a_b", "tmp_objdir-incoming-Ab12Cd", ".tmp-1-pack-0f.idx", ".tmp-1-pack-0f.keep", "pack-0f.pack"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if isTemp(name) != grammar.MatchString(name) {
			t.Errorf("isTemp(%q) is %v", name, isTemp(name))
		}
	})
}
