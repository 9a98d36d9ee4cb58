package registry

// Fields name the fields of a row of the registry. The first of each
// list that a row has counts, and a dot leads into a nested field.
type Fields struct {
	Name      []string `toml:"name"`
	Status    []string `toml:"status"`
	Server    []string `toml:"server"`
	Workspace []string `toml:"workspace"`
}

// DefaultFields is those of multi-agent-mux.
func DefaultFields() Fields {
	return Fields{
		Name: []string{"name"}, Status: []string{"status"},
		Server: []string{"tmux_server", "server"}, Workspace: []string{"workspace", "pane.cwd"},
	}
}
