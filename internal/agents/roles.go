package agents

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/proc"
)

// Roles is what an agent's program can be other than a client, and which servers it starts.
type Roles struct {
	// Daemon is the argument with which it runs detached, for its clients to share.
	Daemon string
	// Server is the first argument with which it is another agent's MCP server.
	Server string
	// ServerList is a TOML file in its [Dir] with a table mcp_servers, for an agent that gives its servers no mark.
	ServerList string
}

// RunningAs is [Running], and whether as a daemon. One that is only another's MCP server is no agent here.
func RunningAs(p proc.Process) (_ *Agent, daemon bool) {
	a := Running(p)
	if a == nil {
		return nil, false
	}
	args, _ := p.Args() // Then it counts as a client.
	// A program that sets its title may put all its words in the first.
	words := strings.Fields(strings.Join(args, " "))
	at := slices.IndexFunc(words, func(word string) bool { return ofProgram(filepath.Base(word)) == a })
	if rest := words[at+1:]; len(rest) > 0 && rest[0] == a.Roles.Server {
		return nil, false
	}
	return a, slices.Contains(words, a.Roles.Daemon)
}

func isOperand(arg string) bool { return !strings.HasPrefix(arg, "-") }

// ServerLists returns the paths of the files that [ReadServers] reads.
func ServerLists() []string { return collect((*Agent).serverLists) }

func (a *Agent) serverLists() (paths []string) {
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
	agent   *Agent
	Command string   `toml:"command"`
	Args    []string `toml:"args"`
}

// maxServerList is far above a config with thousands of trusted projects.
const maxServerList = 1 << 20

// ReadServers reads the agents' configs. With an error, there may be more.
func ReadServers() (all Servers, failed error) {
	for _, a := range All() {
		for _, path := range a.serverLists() {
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
				if s.agent = a; s.Command != "" {
					all = append(all, s)
				}
			}
		}
	}
	return all, failed
}

// Of returns the agent that has a server with this command line, or nil.
func (all Servers) Of(args []string) *Agent {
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
