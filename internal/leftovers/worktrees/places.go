package worktrees

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

// place is where a tool keeps its worktrees.
type place struct {
	agents.Place
	tool string
	// root holds the worktrees, and stays when they go.
	root string
	// sharedWith stands in for tool where people keep their own worktrees too.
	sharedWith string
}

// configured stands for the tool of a place in the setting dirs.
const configured = "configured"

// places knows the agent locations of one repository.
type places struct {
	commonDir string
	// fixed have a root, and that of the floating is found in a worktree's path.
	fixed, floating []place
	// guarded is the fixed ones that macOS would ask about. They are matched, and never looked into.
	guarded []place
	// atMain is the floating ones as the main worktree has them, which may be through a symlink.
	atMain []place
}

// newPlaces takes an empty commonDir for the places of no one repository.
func newPlaces(c *config.Config, commonDir string) places {
	p := places{commonDir: commonDir}
	temps := c.Temps()
	for _, agent := range agents.All() {
		for _, at := range agent.Worktrees {
			switch pl := (place{Place: at, tool: agent.Name}); at.In {
			case agents.InTop, agents.BesideTop, agents.Anywhere:
				p.float(pl)
			default:
				if commonDir != "" || c.Searches(at) {
					p.fix(pl, at.Roots(agent, temps)...)
				}
			}
		}
	}
	for _, dir := range section.In(c).Dirs {
		at, _ := placeOfDir(dir) // The settings have been checked.
		p.fix(place{Place: agents.Place{Shape: at.Shape}, tool: configured}, "/"+at.Dir)
	}
	return p
}

// fix adds the place once for each of its roots.
func (p *places) fix(pl place, roots ...string) {
	for _, root := range roots {
		if pl.root = root; pl.Dir != "" && fsx.Guarded(root) {
			p.guarded = append(p.guarded, pl)
		} else {
			p.fixed = append(p.fixed, pl.at(root))
		}
	}
}

func (p *places) float(pl place) {
	p.floating = append(p.floating, pl)
	switch main := git.MainDir(p.commonDir); {
	case main == p.commonDir:
	case pl.In == agents.InTop:
		p.atMain = append(p.atMain, pl.at(filepath.Join(main, pl.Dir)))
	case pl.In == agents.BesideTop:
		p.atMain = append(p.atMain, pl.at(main+pl.Dir))
	}
}

func (pl place) at(root string) place {
	if resolved, err := filepath.EvalSymlinks(root); err == nil {
		root = resolved
	}
	pl.root = root
	return pl
}

// all returns the places that have a root.
func (p places) all() []place { return slices.Concat(p.fixed, p.guarded, p.atMain) }

// of returns the place of a worktree; its tool is empty if no agent can claim it.
// A known tool comes before the setting dirs, which knows nothing of its markers and limits.
func (p places) of(path string) (fallback place) {
	for _, pl := range slices.Concat(p.fixed, p.guarded, p.floating, p.atMain) {
		switch pl, ok := p.match(pl, path); {
		case !ok:
		case pl.tool == configured:
			fallback = pl
		case !pl.Shared:
			return pl
		case fallback.tool == "":
			fallback = place{sharedWith: pl.tool}
		}
	}
	return fallback
}

// match reports whether the worktree at path is in the place, and gives that its root.
func (p places) match(pl place, path string) (place, bool) {
	if pl.root != "" {
		below, ok := fsx.Below(path, pl.root)
		pl.root = strings.TrimSuffix(path, below) // As git spells it.
		return pl, ok && below != "" && pl.Fits(below[1:])
	}
	dir := "/" + pl.Dir
	if pl.In == agents.BesideTop {
		dir = pl.Dir
	}
	// The last one, as an agent may work from a worktree of its own.
	i := strings.LastIndex(filepath.Dir(path)+"/", dir+"/")
	if i < 0 {
		return pl, false
	}
	top, below := path[:i], path[i+len(dir)+1:]
	if pl.root = top + dir; pl.In == agents.InTop {
		pl.root = top
	}
	return pl, pl.Fits(below) && (pl.In == agents.Anywhere || p.isTop(top))
}

// isTop reports whether dir is the top of one of the repository's worktrees.
func (p places) isTop(dir string) bool {
	found, err := git.Locate(dir)
	return err == nil && fsx.Same(found.CommonDir, p.commonDir) && found.Dir() == dir
}
