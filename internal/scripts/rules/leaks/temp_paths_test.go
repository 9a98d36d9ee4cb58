package leaks

import (
	"testing"

	"github.com/janitor/janitor/internal/scripts/shell"
)

func TestAPathNamedForABackupHoldsTheOnlyCopy(t *testing.T) {
	for name, want := range map[string]bool{"backup": true, "conf_bak": true, "stage": false} {
		f, _ := shell.Parse("a.sh", []byte(name+`=$(mktemp -d); cp -a conf "$`+name+`/conf"; upgrade`))
		if got := holdsOnlyCopy(f.Scripts[0].Assigns(name)[0]); got != want {
			t.Errorf("$%s: got %t", name, got)
		}
	}
}
