// Package config reads the settings: defaults, then the user's file, then
// JANITOR_* variables. A repository's own file can only make them stricter.
//
// A setting is a field with a toml tag. That alone gives it a variable, an
// error with a line for a bad value, and a place among the suggestions for a
// mistyped key. The tag repo:"stricter" opens it to repositories. A section
// checks its values in a method check.
//
// The package imports only helpers and the parsers of its values.
package config

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// Config is every setting.
type Config struct {
	// TempDirs replaces the default temp dirs; see [Config.Temps].
	TempDirs []Path `toml:"temp_dirs"`
	// Roots are searched for repositories by --all-repos.
	Roots []Path `toml:"roots"`
	// Keep holds every item whose target, or the last part of it, matches one of these globs.
	Keep      []string  `toml:"keep" repo:"stricter"`
	Runs      Runs      `toml:"runs"`
	Trash     Trash     `toml:"trash"`
	Cursors   Cursors   `toml:"cursors"`
	Tmux      Tmux      `toml:"tmux"`
	Worktrees Worktrees `toml:"worktrees"`
	Git       Git       `toml:"git"`
	Watch     Watch     `toml:"watch"`
	Shapes    []Shape   `toml:"shapes"`
	Presets   Presets   `toml:"presets"`

	// File is the user's file that was read, if any.
	File string `toml:"-"`
}

// Runs is the settings of review runs.
type Runs struct {
	// TTL is how long a run lives after its last heartbeat.
	TTL Duration `toml:"ttl" repo:"stricter"`
}

// Trash is the settings of the trash.
type Trash struct {
	// TTL is how long a sweep can be undone.
	TTL Duration `toml:"ttl" repo:"stricter"`
}

// Default returns the settings that hold when nothing is configured.
func Default() *Config {
	return &Config{
		Runs:      Runs{TTL: Duration{human.Day}},
		Trash:     Trash{TTL: Duration{7 * human.Day}},
		Cursors:   defaultCursors(),
		Tmux:      defaultTmux(),
		Worktrees: defaultWorktrees(),
		Git:       defaultGit(),
		Watch:     defaultWatch(),
		Presets:   Presets{TTL: Duration{7 * human.Day}},
	}
}

// problem is a value that has the right type but cannot be used.
type problem struct {
	// key is the setting's full name; in a list of tables, as in "shapes.0.ttl".
	key string
	err error
}

func (c *Config) check() []problem {
	return slices.Concat(checkGlobs("keep", c.Keep), c.Tmux.check(), c.Worktrees.check(), c.Watch.check(), c.checkShapes())
}

func checkGlobs(key string, globs []string) []problem {
	for _, glob := range globs {
		if _, err := path.Match(glob, ""); err != nil || glob == "" {
			return []problem{{key, fmt.Errorf("%q is not a glob: use *, ? and [a-z], and close every [", glob)}}
		}
	}
	return nil
}

// Keeps reports whether the keep setting covers target.
func (c *Config) Keeps(target string) bool {
	return slices.ContainsFunc(c.Keep, func(glob string) bool {
		whole, _ := path.Match(glob, target)
		last, _ := path.Match(glob, path.Base(target))
		return whole || last
	})
}

// Temps returns the temp dirs to scan, each once, whether or not they exist yet.
func (c *Config) Temps() []string {
	var dirs []string
	for _, dir := range c.TempDirs {
		dirs = append(dirs, dir.Abs)
	}
	if c.TempDirs == nil {
		dirs = append([]string{c.NewTempDir(), "/tmp"}, agents.TempDirs()...)
	}
	var distinct []string
	for _, dir := range dirs {
		if !fsx.Among(dir, distinct) {
			distinct = append(distinct, dir)
		}
	}
	return distinct
}

// NewTempDir is where this process puts a new temp file.
func (c *Config) NewTempDir() string {
	if os.Getenv("TMPDIR") == "" && len(c.TempDirs) > 0 {
		return c.TempDirs[0].Abs
	}
	dir, err := filepath.Abs(os.TempDir())
	if err != nil {
		return "/tmp"
	}
	return dir
}

// Duration is a positive length of time, which may be written in days.
type Duration struct{ time.Duration }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) (err error) {
	d.Duration, err = human.ParseDuration(string(text))
	return err
}

// Path is an absolute path, which may be written with a leading "~". A
// relative one would name another place each time janitor runs elsewhere.
type Path struct{ Abs string }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (p *Path) UnmarshalText(text []byte) error {
	name, err := expandHome(string(text))
	if err != nil {
		return err
	}
	if !filepath.IsAbs(name) {
		return fmt.Errorf("%q is not an absolute path: start it with / or ~/", name)
	}
	p.Abs = filepath.Clean(name)
	return nil
}

func expandHome(name string) (string, error) {
	if name != "~" && !strings.HasPrefix(name, "~/") {
		return name, nil
	}
	home, err := fsx.Home()
	return home + name[1:], err
}
