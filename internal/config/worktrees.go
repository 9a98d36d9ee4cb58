package config

import (
	"fmt"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/base/human"
)

// Worktrees is the settings of agent worktrees.
type Worktrees struct {
	Reap bool `toml:"reap" repo:"stricter"`
	// Idle is how long a worktree lives after its last change.
	Idle Duration `toml:"idle" repo:"stricter"`
	// ScratchIdle is the same for the scratch worktrees of reviews, cr-rabbit.*.
	ScratchIdle Duration `toml:"scratch_idle" repo:"stricter"`
	// Dirs are further directories in which agents put worktrees.
	Dirs []Path `toml:"dirs"`
	// Rebuildable names the directories whose ignored files do not hold a worktree.
	Rebuildable []string `toml:"rebuildable"`
}

func defaultWorktrees() Worktrees {
	return Worktrees{
		Idle: Duration{7 * human.Day}, ScratchIdle: Duration{2 * time.Hour},
		// Not build, dist or out: people keep results there that no command makes again.
		Rebuildable: []string{
			"node_modules", ".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache",
			"__pycache__", ".venv", ".tox", ".pytest_cache", ".mypy_cache", ".ruff_cache", "target", ".gradle",
		},
	}
}

func (w Worktrees) check() []problem {
	for _, name := range w.Rebuildable {
		if name == "" || name == "." || name == ".." || strings.ContainsAny(name, "/*?[") {
			return []problem{{"worktrees.rebuildable", fmt.Errorf(`%q is not the name of a directory: write one such as "node_modules", with no slash or wildcard`, name)}}
		}
	}
	return nil
}
