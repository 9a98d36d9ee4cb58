package branches

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/sys/git"
)

var section = &config.Section[settings]{Key: "branches", Default: defaults, Check: (*settings).check}

type settings struct {
	Reap bool `toml:"reap" repo:"stricter"`
	// Idle is how long a branch lives after it last moved.
	Idle config.Duration `toml:"idle" repo:"stricter"`
	// Patterns are globs for the names of further branches to take.
	Patterns []string `toml:"patterns"`
}

func defaults() settings { return settings{Idle: config.Duration{Duration: 7 * human.Day}} }

func (s *settings) check() []config.Problem {
	for _, pattern := range s.Patterns {
		if _, err := match(pattern, ""); err != nil || pattern == "" {
			return []config.Problem{{Key: "branches.patterns", Err: fmt.Errorf(`%q is not a pattern for a branch's name: write one such as "bot/*"`, pattern)}}
		}
	}
	return nil
}

func (s *settings) takes(ref string) bool {
	return slices.ContainsFunc(s.Patterns, func(pattern string) bool {
		fits, _ := match(pattern, ref)
		return fits
	})
}

// match lets a star take slashes too, as git branch --list does.
func match(pattern, ref string) (bool, error) {
	flat := func(name string) string { return strings.ReplaceAll(strings.TrimPrefix(name, git.Heads), "/", "\x00") }
	return path.Match(strings.ReplaceAll(flat(pattern), "[!", "[^"), flat(ref))
}
