// Package config reads the settings: defaults, then the user's file, then
// JANITOR_* variables. A repository's own file can only make them stricter.
//
// A setting is a field with a toml tag, of [Config] or of a kind's [Section].
// That alone gives it a variable, an error with a line for a bad value, and a place
// among the suggestions for a mistyped key. The tag repo:"stricter" opens it to repositories.
//
// The package imports only helpers and the parsers of its values.
package config

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/base/glob"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// Config is the settings that are no one kind's, and the values of the kinds' sections.
type Config struct {
	// TempDirs replaces the default temp dirs; see [Config.Temps].
	TempDirs []Path `toml:"temp_dirs"`
	// Roots are searched for repositories by --all-repos.
	Roots []Path `toml:"roots"`
	// Keep is globs for what to hold; see [KeepPattern].
	Keep []string `toml:"keep" repo:"stricter"`
	// Agents are the user's own; see [Config.OwnAgents].
	Agents []Agent `toml:"agents"`
	Runs   Runs    `toml:"runs"`
	Trash  Trash   `toml:"trash"`
	Watch  Watch   `toml:"watch"`
	Notify Notify  `toml:"notify"`
	Disk   Disk    `toml:"disk"`

	// File is the user's file that was read, if any.
	File string `toml:"-"`

	parts []Part
	// values has a pointer to the value of each part.
	values    []reflect.Value
	settings  func() []setting
	tightened bool
	// named is the keys that a file or a variable has set.
	named map[string]bool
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
	// MaxSize, unless it is 0, is the size above which the oldest sweeps go early, once they are MinAge old.
	MaxSize Size     `toml:"max_size"`
	MinAge  Duration `toml:"min_age" repo:"stricter"`
}

// Notify is the settings of notices.
type Notify struct {
	// Desktop lets unattended sweeps put them on the desktop.
	Desktop bool `toml:"desktop"`
}

// Disk is the settings of free space.
type Disk struct {
	// MinFree, if it is set, is what unattended sweeps keep free on each disk.
	MinFree Room `toml:"min_free"`
}

// Default returns the settings that hold when nothing is configured.
func Default(sections ...Part) *Config {
	day := Duration{human.Day}
	c := &Config{Runs: Runs{TTL: day}, Trash: Trash{TTL: Duration{7 * human.Day}, MinAge: day}, Watch: defaultWatch(), parts: sections, named: map[string]bool{}}
	c.Notify.Desktop = true
	for _, part := range sections {
		c.values = append(c.values, part.defaults())
	}
	c.settings = sync.OnceValue(c.listSettings)
	return c
}

func (c *Config) check() []Problem {
	_, ofAgents := c.ownAgents()
	problems := slices.Concat(checkKeep(c.Keep), c.Watch.check(), ofAgents)
	for _, part := range c.parts {
		problems = append(problems, part.problems(c)...)
	}
	return problems
}

// CheckGlobs is the check of a setting that lists globs.
func CheckGlobs(key string, patterns []string) []Problem {
	for _, pattern := range patterns {
		if err := glob.Check(pattern); err != nil {
			return []Problem{{key, err}}
		}
	}
	return nil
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

// Searches reports whether an agent's place is searched for worktrees that no
// repository has named. One in a temp dir of the system's is not, once temp_dirs replaces those.
func (c *Config) Searches(place agents.Place) bool {
	return place.In != agents.InRoot || c.TempDirs == nil
}

// WorktreePlaces returns the directories in which agents keep the worktrees of any repository.
func (c *Config) WorktreePlaces() (dirs []string) {
	temps := c.Temps()
	for _, a := range agents.All() {
		for _, place := range a.Worktrees {
			if place.Dir != "" && c.Searches(place) {
				dirs = append(dirs, place.Roots(a, temps)...)
			}
		}
	}
	return dirs
}
