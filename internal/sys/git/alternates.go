package git

import (
	"path/filepath"
	"strconv"
	"strings"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// Lenders returns the object directories from which the repository borrows, as after `git clone --shared` or `--reference`.
func (r *Repo) Lenders() (dirs []string, _ error) {
	const maxAlternates = 1 << 20
	objects := r.CommonDir + "/objects"
	text, err := fsx.ReadFile(objects+"/info/alternates", maxAlternates)
	if fsx.Missing(err) {
		return nil, nil
	}
	for dir := range strings.SplitSeq(string(text), "\n") {
		if dir == "" || dir[0] == '#' {
			continue
		}
		if unquoted, err := strconv.Unquote(dir); err == nil && dir[0] == '"' {
			dir = unquoted
		}
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(fsx.Resolve(objects), dir)
		}
		dirs = append(dirs, fsx.Resolve(dir))
	}
	return dirs, err
}
