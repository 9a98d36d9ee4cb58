package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Setting is one value of branch.<name>.<Key>.
type Setting struct{ Key, Value string }

func (r *Repo) configArgs(args ...string) []string {
	return append([]string{"config", "--file", filepath.Join(r.CommonDir, "config")}, args...)
}

// BranchSettings returns what the repository's own config says of each branch, by its full name.
func (r *Repo) BranchSettings(ctx context.Context) (map[string][]Setting, error) {
	out, err := r.Ask(ctx, nil, r.configArgs("--null", "--list")...)
	all := map[string][]Setting{}
	for record := range strings.SplitSeq(out, "\x00") {
		name, value, valued := strings.Cut(record, "\n")
		if !valued {
			value = "true" // So git reads a key that stands alone.
		}
		name, ofBranch := strings.CutPrefix(name, "branch.")
		if dot := strings.LastIndexByte(name, '.'); ofBranch && dot > 0 {
			ref := Heads + name[:dot]
			all[ref] = append(all[ref], Setting{name[dot+1:], value})
		}
	}
	return all, err
}

func sectionOf(ref string) string { return "branch." + strings.TrimPrefix(ref, Heads) }

// SetSetting gives a key of a branch's section a value, or with "" none.
func (r *Repo) SetSetting(ctx context.Context, ref, key, value string) error {
	args := []string{"--replace-all", "--", sectionOf(ref) + "." + key, value}
	if value == "" {
		all, err := r.BranchSettings(ctx)
		if err != nil || !slices.ContainsFunc(all[ref], func(s Setting) bool { return s.Key == key }) {
			return err
		}
		args = []string{"--unset-all", "--", sectionOf(ref) + "." + key}
	}
	_, err := Run(r.writer(ctx, nil, r.configArgs(args...)...))
	return err
}

// DropSettings removes a branch's section from the config.
func (r *Repo) DropSettings(ctx context.Context, lock *os.File, ref string) error {
	_, err := Run(r.writer(ctx, lock, r.configArgs("--remove-section", "--", sectionOf(ref))...))
	return err
}

// RestoreSettings gives a branch, whose settings are now those of have, the
// ones that it had. A key that someone has set otherwise meanwhile stays so.
func (r *Repo) RestoreSettings(ctx context.Context, lock *os.File, ref string, have, had []Setting) error {
	for i, s := range had {
		otherKey := func(other Setting) bool { return other.Key != s.Key }
		if !slices.Equal(slices.DeleteFunc(slices.Clone(have), otherKey), slices.DeleteFunc(slices.Clone(had[:i]), otherKey)) {
			continue
		}
		if _, err := Run(r.writer(ctx, lock, r.configArgs("--add", "--", sectionOf(ref)+"."+s.Key, s.Value)...)); err != nil {
			return err
		}
		have = append(slices.Clip(have), s)
	}
	return nil
}
