package owner

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/sys/fsx"
)

func isOperand(arg string) bool { return !strings.HasPrefix(arg, "-") }

// ServerLists returns the paths of the files that [ReadServers] reads.
func ServerLists() (paths []string) {
	for _, a := range agents.All() {
		paths = append(paths, serverLists(a)...)
	}
	return paths
}

func serverLists(a *agents.Agent) (paths []string) {
	if a.Roles.ServerList == "" {
		return nil
	}
	for _, dir := range a.Dir.Paths() {
		paths = append(paths, filepath.Join(dir, a.Roles.ServerList))
	}
	return paths
}

// Servers is the MCP servers that agents are configured to start.
type Servers []server

type server struct {
	agent   *agents.Agent
	Command string   `toml:"command"`
	Args    []string `toml:"args"`
}

// maxServerList is far above a config with thousands of trusted projects.
const maxServerList = 1 << 20

// ReadServers reads the agents' configs. With an error, there may be more.
func ReadServers() (all Servers, failed error) {
	for _, a := range agents.All() {
		for _, path := range serverLists(a) {
			var file struct {
				Servers map[string]server `toml:"mcp_servers"`
			}
			data, err := fsx.ReadFile(path, maxServerList)
			// The parser's message may quote a line, and the file has keys.
			if err == nil && toml.Unmarshal(fsx.CleanText(data), &file) != nil {
				err = fmt.Errorf("%s is not valid TOML, or its mcp_servers have another form", path)
			}
			if err != nil && !fsx.Missing(err) {
				failed = err
			}
			for _, s := range file.Servers {
				s.agent = a
				for ; s.Command != ""; s = s.unwrapped() {
					all = append(all, s)
				}
			}
		}
	}
	return all, failed
}

// unwrapped is what env or a shell turns into, having run the server in its own place. For any other it has no command.
func (s server) unwrapped() server {
	var words []string
	switch program := filepath.Base(s.Command); {
	case program == "env":
		words = s.Args
	case slices.Contains([]string{"sh", "bash", "dash", "zsh"}, program) && len(s.Args) == 2 && strings.HasSuffix(s.Args[0], "c"):
		script := strings.TrimRight(s.Args[1], "; \n")
		for word := range strings.FieldsSeq(script[strings.LastIndexAny(strings.ReplaceAll(script, "&&", ";;"), ";\n")+1:]) {
			if !strings.ContainsAny(word, "<>") {
				words = append(words, strings.Trim(word, `"'`))
			}
		}
	}
	at := slices.IndexFunc(words, func(word string) bool { return isOperand(word) && word != "exec" && !strings.Contains(word, "=") })
	if at < 0 {
		return server{}
	}
	return server{s.agent, words[at], words[at+1:]}
}

// Of returns the agent that has a server with this command line, or nil.
func (all Servers) Of(args []string) *agents.Agent {
	if i := slices.IndexFunc(all, func(s server) bool { return s.runsAs(args) }); i >= 0 {
		return all[i].agent
	}
	return nil
}

func (s server) runsAs(args []string) bool {
	program := filepath.Base(s.Command)
	// npx takes a title in place of its arguments.
	if i := slices.IndexFunc(s.Args, isOperand); program == "npx" && i >= 0 && len(args) > 0 && strings.HasPrefix(args[0]+" ", "npm exec "+s.Args[i]+" ") {
		return true
	}
	at := len(args) - len(s.Args) - 1
	if at < 0 || filepath.Base(args[at]) != program || !slices.Equal(args[at+1:], s.Args) {
		return false
	}
	// A script comes after its interpreter, by its path, and uvx becomes `uv tool uvx`.
	return at == 0 || at == 1 && strings.Contains(args[1], "/") || at == 2 && program == "uvx" && args[1] == "tool"
}
