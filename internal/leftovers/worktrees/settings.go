package worktrees

import (
	"fmt"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/base/glob"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git/ignore"
)

var section = &config.Section[settings]{Key: "worktrees", Default: defaults, Check: (*settings).check}

type settings struct {
	Reap bool `toml:"reap" repo:"stricter"`
	// Idle is how long a worktree lives after its last change.
	Idle config.Duration `toml:"idle" repo:"stricter"`
	// ScratchIdle is the same for the scratch worktrees of reviews, cr-rabbit.*.
	ScratchIdle config.Duration `toml:"scratch_idle" repo:"stricter"`
	// Dirs are further directories in which agents put worktrees.
	Dirs []config.Path `toml:"dirs"`
	// Rebuildable names the directories that a build makes.
	Rebuildable []string `toml:"rebuildable"`
	// Disposable are further gitignore patterns for the untracked files that do not hold a worktree.
	Disposable []string `toml:"disposable"`
}

func defaults() settings {
	return settings{
		Idle: config.Duration{Duration: 7 * human.Day}, ScratchIdle: config.Duration{Duration: 2 * time.Hour},
		Rebuildable: recipeNames(),
	}
}

func (w *settings) check() []config.Problem {
	for _, dir := range w.Dirs {
		if _, err := placeOfDir(dir); err != nil {
			return []config.Problem{{Key: "worktrees.dirs", Err: err}}
		}
	}
	for _, name := range w.Rebuildable {
		if name == "" || name == "." || name == ".." || strings.ContainsAny(name, "/*?[") {
			return []config.Problem{{Key: "worktrees.rebuildable", Err: fmt.Errorf(`%q is not the name of a directory: write one such as "node_modules", with no slash or wildcard`, name)}}
		}
	}
	if _, err := (ignore.Patterns{}).With("", w.Disposable); err != nil {
		return []config.Problem{{Key: "worktrees.disposable", Err: err}}
	}
	return nil
}

// placeOfDir reads an entry of dirs. One that ends in a wildcard may mean the worktrees, or the directories that hold them.
func placeOfDir(dir config.Path) (agents.Place, error) {
	if !strings.ContainsAny(dir.Abs, glob.Special) || fsx.Exists(dir.Abs) {
		return agents.Place{Dir: dir.Abs[1:], Shape: `[^/]+`}, nil
	}
	at, err := agents.ParsePlace(dir.Abs)
	if home, _ := fsx.Home(); err == nil && "/"+at.Dir == home {
		err = fmt.Errorf("%q would take people's own worktrees too: name a directory before the first wildcard", dir.Abs)
	}
	if strings.HasSuffix(dir.Abs, "*") {
		at.Shape += `(/[^/]+)?`
	} else {
		at.Shape += `/[^/]+`
	}
	return at, err
}
