package config

import "github.com/janitor/janitor/internal/human"

// Worktrees is the settings of agent worktrees.
type Worktrees struct {
	Reap bool     `toml:"reap" repo:"stricter"`
	Idle Duration `toml:"idle" repo:"stricter"`
}

func defaultWorktrees() Worktrees { return Worktrees{Idle: Duration{7 * human.Day}} }

func (w Worktrees) check() []problem { return nil }
