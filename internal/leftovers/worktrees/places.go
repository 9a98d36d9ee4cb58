package worktrees

import (
	"path/filepath"
	"strings"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

// place is where a tool keeps its worktrees.
type place struct {
	tool string
	// root holds the worktrees, and stays when they go.
	root string
	// fits says whether the parts of a path below root are a worktree of the tool's.
	fits func(parts []string) bool
}

const toolScratch = "cr-rabbit"

// places knows the agent locations of one repository.
type places struct {
	commonDir string
	fixed     []place
}

func newPlaces(repo *kind.Repo) places {
	p := places{commonDir: repo.Git.CommonDir}
	add := func(tool, root string, fits func([]string) bool) {
		if resolved, err := filepath.EvalSymlinks(root); err == nil {
			root = resolved
		}
		p.fixed = append(p.fixed, place{tool, root, fits})
	}
	for _, dir := range repo.Config.Temps() {
		add(toolScratch, dir, func(parts []string) bool {
			return len(parts) == 1 && strings.HasPrefix(parts[0], "cr-rabbit.") && parts[0] != "cr-rabbit."
		})
	}
	// These tools put a project, a task or a branch with a slash above the worktree.
	shallow := func(parts []string) bool { return len(parts) <= 2 }
	if home, err := fsx.Home(); err == nil {
		add("codex", home+"/.codex/worktrees", func(parts []string) bool {
			return len(parts) == 2 && len(parts[0]) == 4 && strings.Trim(parts[0], "0123456789abcdef") == ""
		})
		add("cline", home+"/.cline/worktrees", shallow)
		add("claude-squad", home+"/.claude-squad/worktrees", shallow)
		add("conductor", home+"/conductor/workspaces", shallow)
	}
	add("vibe-kanban", "/var/tmp/vibe-kanban/worktrees", shallow)
	for _, dir := range repo.Config.Worktrees.Dirs {
		add("configured", dir.Abs, func(parts []string) bool { return len(parts) == 1 })
	}
	return p
}

// of returns the place of a worktree; its tool is empty if that is no agent's.
func (p places) of(path string) place {
	for _, pl := range p.fixed {
		if rest, ok := strings.CutPrefix(path, pl.root+"/"); ok && pl.fits(strings.Split(rest, "/")) {
			return pl
		}
	}
	parent := filepath.Dir(path)
	for _, in := range [...]struct{ tool, suffix string }{
		{"claude", "/.claude/worktrees"}, {"gemini", "/.gemini/worktrees"}, {"workmux", "__worktrees"},
	} {
		if top, ok := strings.CutSuffix(parent, in.suffix); ok && p.isTop(top) {
			if within(parent, top) {
				return place{tool: in.tool, root: top}
			}
			return place{tool: in.tool, root: parent}
		}
	}
	return place{}
}

// isTop reports whether dir is the top of one of the repository's worktrees.
func (p places) isTop(dir string) bool {
	found, err := git.Locate(dir)
	return err == nil && found.CommonDir == p.commonDir && found.Dir() == dir
}

// within reports whether path is dir or lies below it.
func within(path, dir string) bool { return path == dir || strings.HasPrefix(path, dir+"/") }
