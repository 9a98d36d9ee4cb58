package worktrees

import (
	"fmt"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/config"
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
	// Rebuildable names the directories whose ignored files do not hold a worktree.
	Rebuildable []string `toml:"rebuildable"`
}

func defaults() settings {
	return settings{
		Idle: config.Duration{Duration: 7 * human.Day}, ScratchIdle: config.Duration{Duration: 2 * time.Hour},
		// Not build, dist or out: people keep results there that no command makes again.
		Rebuildable: []string{
			"node_modules", ".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache",
			"__pycache__", ".venv", ".tox", ".pytest_cache", ".mypy_cache", ".ruff_cache", "target", ".gradle",
		},
	}
}

func (w *settings) check() []config.Problem {
	for _, name := range w.Rebuildable {
		if name == "" || name == "." || name == ".." || strings.ContainsAny(name, "/*?[") {
			return []config.Problem{{Key: "worktrees.rebuildable", Err: fmt.Errorf(`%q is not the name of a directory: write one such as "node_modules", with no slash or wildcard`, name)}}
		}
	}
	return nil
}
