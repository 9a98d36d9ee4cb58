package branches

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/base/glob"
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
	return config.CheckGlobs("branches.patterns", s.Patterns)
}

func (s *settings) takes(ref string) bool {
	return slices.ContainsFunc(s.Patterns, func(pattern string) bool {
		return glob.Match(strings.TrimPrefix(pattern, git.Heads), strings.TrimPrefix(ref, git.Heads))
	})
}
