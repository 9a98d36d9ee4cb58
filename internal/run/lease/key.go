// Package lease owns run markers: their names, their content, and the verdict
// that follows from one. It imports only report, proc and helpers.
package lease

import (
	"path/filepath"
	"strings"
)

const (
	// RefDir is the namespace of every run's refs.
	RefDir = "refs/cr/"
	// DiffPrefix starts the name of every run's diff.
	DiffPrefix = "cross-review-pr"

	sidLength = 6
	digits    = "0123456789"
	alphabet  = digits + "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
)

// Key names a run: a pull request's number and a SID. Two pull requests can
// share a SID, so neither half means anything alone.
type Key struct{ pr, sid string }

// ParseKey reads "<n>-<SID>".
func ParseKey(s string) (Key, bool) { return parse(s, "-") }

func parse(s, separator string) (Key, bool) {
	pr, sid, _ := strings.Cut(s, separator)
	if pr == "" || len(sid) != sidLength || strings.Trim(pr, digits) != "" || strings.Trim(sid, alphabet) != "" {
		return Key{}, false
	}
	return Key{pr, sid}, true
}

// KeyOfRef reads "refs/cr/pr<n>-<SID>" or "refs/cr/base<n>-<SID>".
func KeyOfRef(name string) (Key, bool) {
	for _, prefix := range [...]string{RefDir + "pr", RefDir + "base"} {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			return ParseKey(rest)
		}
	}
	return Key{}, false
}

// KeyOfDiff reads "cross-review-pr<n>.<SID>".
func KeyOfDiff(name string) (Key, bool) {
	if rest, ok := strings.CutPrefix(name, DiffPrefix); ok {
		return parse(rest, ".")
	}
	return Key{}, false
}

func (k Key) String() string { return k.pr + "-" + k.sid }

// PR is the number of the pull request.
func (k Key) PR() string { return k.pr }

// SID is the random half of the key.
func (k Key) SID() string { return k.sid }

// HeadRef pins the head of the pull request.
func (k Key) HeadRef() string { return RefDir + "pr" + k.String() }

// BaseRef pins the tip of its base.
func (k Key) BaseRef() string { return RefDir + "base" + k.String() }

// DiffName is the name of the run's diff in a temp dir.
func (k Key) DiffName() string { return DiffPrefix + k.pr + "." + k.sid }

// Dir is the directory of a repository's markers.
func Dir(commonDir string) string { return filepath.Join(commonDir, "cr-runs") }

// Path is the run's marker in a repository.
func (k Key) Path(commonDir string) string { return Dir(commonDir) + "/" + k.String() }
