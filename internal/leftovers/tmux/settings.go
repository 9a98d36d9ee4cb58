package tmux

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/leftovers/tmux/registry"
)

var section = &config.Section[settings]{Key: kindName, Default: defaults, Check: (*settings).check}

type settings struct {
	Reap bool            `toml:"reap" repo:"stricter"`
	Idle config.Duration `toml:"idle" repo:"stricter"`
	// Patterns are globs for the names of agents' sessions. One with a colon is for SERVER:SESSION.
	Patterns []string        `toml:"patterns"`
	Registry registryPath    `toml:"registry"`
	Fields   registry.Fields `toml:"fields"`
}

// registryPath is one file if it is absolute, and otherwise a file in each repository.
type registryPath struct{ Path string }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (p *registryPath) UnmarshalText(text []byte) error {
	name, err := config.ExpandHome(string(text))
	if err != nil {
		return err
	}
	if p.Path = filepath.Clean(name); p.Path == "." || !filepath.IsAbs(name) && !filepath.IsLocal(name) {
		return errors.New("give the path of a file: an absolute one, or one inside the repository")
	}
	return nil
}

func defaults() settings {
	return settings{
		Idle: config.Duration{Duration: human.Day}, Patterns: agents.TmuxPatterns(), Registry: registryPath{".mam/agent-sessions.yaml"},
		Fields: registry.DefaultFields(),
	}
}

func (t *settings) check() []config.Problem {
	return slices.Concat(config.CheckGlobs("tmux.patterns", t.Patterns),
		checkFields("name", t.Fields.Name, true), checkFields("status", t.Fields.Status, true),
		checkFields("server", t.Fields.Server, false), checkFields("workspace", t.Fields.Workspace, false))
}

func checkFields(key string, fields []string, needed bool) []config.Problem {
	blank := func(field string) bool { return slices.Contains(strings.Split(field, "."), "") }
	if needed && len(fields) == 0 || slices.ContainsFunc(fields, blank) {
		return []config.Problem{{Key: "tmux.fields." + key, Err: errors.New(`give names of fields, such as ["` + key + `", "pane.` + key + `"]`)}}
	}
	return nil
}
