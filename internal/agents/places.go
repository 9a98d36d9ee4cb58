package agents

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// Place is where a tool keeps its worktrees.
type Place struct {
	// Dir, which is relative to In, holds the worktrees and stays when they go.
	In  Base
	Dir string
	// Shape is a regular expression for the whole of a worktree's path below Dir.
	Shape string
	// Scratch says that the worktrees last for one review, and so have a shorter idle limit.
	Scratch bool
	// Wrapped says that the directory above the worktree was made for it alone, and goes with it.
	Wrapped bool
	// Shared says that people keep their own worktrees there too, so none is claimed.
	Shared bool
	// Options is the agent's own settings about it.
	Options Options
}

// Base is what the directory of a [Place] is relative to.
type Base int

// The bases.
const (
	InRoot    Base = iota // the root of the file system, for a temp dir of the system's
	InHome                // the user's home directory
	InOwnDir              // the agent's [Dir]
	InTemp                // each temp dir
	InTop                 // the top of any of the repository's worktrees
	BesideTop             // the same, but Dir is added to the top's own name
	Anywhere              // any directory
)

// Parts of shapes.
const (
	anyName = `[^/]+`
	// Some tools put a project, a task or a branch with a slash above the worktree.
	oneOrTwoNames = anyName + `(/` + anyName + `)?`
)

// Fits reports whether a path below the place's directory is that of a worktree of the tool's.
func (p Place) Fits(below string) bool {
	return regexp.MustCompile(`^(?:` + p.Shape + `)$`).MatchString(below)
}

// Prefix is what every path that fits begins with.
func (p Place) Prefix() string {
	prefix, _ := regexp.MustCompile(p.Shape).LiteralPrefix()
	return prefix
}

// Roots returns the place's directories, if they do not depend on a repository.
func (p Place) Roots(a *Agent, temps []string) (roots []string) {
	for _, base := range p.bases(a, temps) {
		roots = append(roots, filepath.Join(base, p.Dir))
	}
	chosen, _ := p.Options.Read(a) // A place that is not known is not swept.
	return append(roots, chosen.Roots...)
}

func (p Place) bases(a *Agent, temps []string) []string {
	switch home, err := fsx.Home(); {
	case p.In == InRoot:
		return []string{"/"}
	case p.In == InHome && err == nil:
		return []string{home}
	case p.In == InOwnDir:
		return a.Dir.Paths()
	case p.In == InTemp:
		return temps
	}
	return nil
}

// OfDeletedWorktree returns the agent in whose worktree dir lay, if that worktree is gone, or nil.
func OfDeletedWorktree(dir string, temps []string) *Agent {
	a, _ := DeletedWorktree(dir, temps)
	return a
}

// DeletedWorktree is [OfDeletedWorktree], with the directory of the place.
func DeletedWorktree(dir string, temps []string) (_ *Agent, root string) {
	for _, a := range All() {
		for _, place := range a.Worktrees {
			for _, root := range a.rootsOf(place, dir, temps) {
				for top := dir; !place.Shared && strings.HasPrefix(top, root+"/"); top = filepath.Dir(top) {
					if _, err := fsx.Lstat(top); fsx.Missing(err) && place.Fits(top[len(root)+1:]) {
						return a, root
					}
				}
			}
		}
	}
	return nil, ""
}

// rootsOf returns the directories of a place in which dir could lie.
func (a *Agent) rootsOf(place Place, dir string, temps []string) (roots []string) {
	if place.In == InTop || place.In == Anywhere || place.In == BesideTop {
		name := "/" + place.Dir
		if place.In == BesideTop {
			name = place.Dir
		}
		if i := strings.LastIndex(dir, name+"/"); i >= 0 {
			return []string{dir[:i] + name}
		}
	}
	for _, base := range place.bases(a, temps) {
		if resolved, err := filepath.EvalSymlinks(base); err == nil {
			base = resolved
		}
		roots = append(roots, filepath.Join(base, place.Dir))
	}
	chosen, _ := place.Options.Read(a)
	for _, root := range chosen.Roots {
		roots = append(roots, fsx.Resolve(root))
	}
	return roots
}

// Keeps reports whether a worktree lies in one of the agent's own places, other than in a temp dir.
func (a *Agent) Keeps(worktree string) bool {
	return slices.ContainsFunc(a.Worktrees, func(place Place) bool {
		return !place.Shared && slices.ContainsFunc(a.rootsOf(place, worktree, nil), func(root string) bool {
			below, inside := strings.CutPrefix(worktree, root+"/")
			return inside && place.Fits(below)
		})
	})
}
