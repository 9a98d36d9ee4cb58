package config

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/base/human"
)

// Tmux is the settings of tmux sessions.
type Tmux struct {
	Reap bool     `toml:"reap" repo:"stricter"`
	Idle Duration `toml:"idle" repo:"stricter"`
	// Patterns are globs for the names of agents' sessions. One with a colon is for SERVER:SESSION.
	Patterns []string       `toml:"patterns"`
	Registry RegistryPath   `toml:"registry"`
	Fields   RegistryFields `toml:"fields"`
}

// RegistryPath is one file if it is absolute, and otherwise a file in each repository.
type RegistryPath struct{ Path string }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (p *RegistryPath) UnmarshalText(text []byte) error {
	name, err := expandHome(string(text))
	if err != nil {
		return err
	}
	if p.Path = filepath.Clean(name); p.Path == "." || !filepath.IsAbs(name) && !filepath.IsLocal(name) {
		return errors.New("give the path of a file: an absolute one, or one inside the repository")
	}
	return nil
}

// RegistryFields name the fields of a row of the registry. The first of each
// list that a row has counts, and a dot leads into a nested field.
type RegistryFields struct {
	Name      []string `toml:"name"`
	Status    []string `toml:"status"`
	Server    []string `toml:"server"`
	Workspace []string `toml:"workspace"`
}

func defaultTmux() Tmux {
	return Tmux{
		Idle: Duration{human.Day}, Patterns: agents.TmuxPatterns(), Registry: RegistryPath{".mam/agent-sessions.yaml"},
		Fields: RegistryFields{
			Name: []string{"name"}, Status: []string{"status"},
			Server: []string{"tmux_server", "server"}, Workspace: []string{"workspace", "pane.cwd"},
		},
	}
}

func (t Tmux) check() []problem {
	return slices.Concat(checkGlobs("tmux.patterns", t.Patterns),
		checkFields("name", t.Fields.Name, true), checkFields("status", t.Fields.Status, true),
		checkFields("server", t.Fields.Server, false), checkFields("workspace", t.Fields.Workspace, false))
}

func checkFields(key string, fields []string, needed bool) []problem {
	blank := func(field string) bool { return slices.Contains(strings.Split(field, "."), "") }
	if needed && len(fields) == 0 || slices.ContainsFunc(fields, blank) {
		return []problem{{"tmux.fields." + key, errors.New(`give names of fields, such as ["` + key + `", "pane.` + key + `"]`)}}
	}
	return nil
}
