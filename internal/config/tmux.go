package config

import "github.com/janitor/janitor/internal/human"

// Tmux is the settings of tmux sessions.
type Tmux struct {
	Reap     bool     `toml:"reap" repo:"stricter"`
	Idle     Duration `toml:"idle" repo:"stricter"`
	Patterns []string `toml:"patterns"`
}

func defaultTmux() Tmux { return Tmux{Idle: Duration{human.Day}} }

func (t Tmux) check() []problem { return checkGlobs("tmux.patterns", t.Patterns) }
