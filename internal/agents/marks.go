package agents

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Marks name the variables that an agent gives to its commands and hooks.
type Marks struct {
	// Session has the id of its session, and PID that of its process.
	Session, PID string
	// Socket has a path that ends in PID.sock.
	Socket string
	// Flag only says that the agent started the process.
	Flag string
	// Server is one that its MCP servers have, and NoServer those that tell its commands and hooks from them.
	Server   string
	NoServer []string
	// TaskFile is a glob for the end of the path where it has a command write, with {session} for that.
	TaskFile string
}

// Variables names all that janitor reads of another process's environment.
func Variables() []string {
	names := collect(func(a *Agent) []string {
		return append([]string{a.Marks.Session, a.Marks.PID, a.Marks.Socket, a.Marks.Flag, a.Dir.Variable}, a.Marks.NoServer...)
	})
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

// pids returns the agent's process according to env. There are two if one mark is inherited from an outer client.
func (m Marks) pids(env map[string]string) (pids []int) {
	for _, text := range [...]string{env[m.PID], strings.TrimSuffix(filepath.Base(env[m.Socket]), ".sock")} {
		if pid, err := strconv.ParseUint(text, 10, 30); err == nil && pid > 0 && !slices.Contains(pids, int(pid)) {
			pids = append(pids, int(pid))
		}
	}
	return pids
}

// in reports whether env has any of the marks.
func (m Marks) in(env map[string]string) bool {
	return env[m.Session] != "" || env[m.PID] != "" || env[m.Socket] != "" || env[m.Flag] != ""
}

// PID is the process of the agent that this one works for, if that agent says which it is.
func PID() (int, bool) {
	for _, a := range All() {
		if pid, err := strconv.Atoi(os.Getenv(a.Marks.PID)); err == nil {
			return pid, true
		}
	}
	return 0, false
}
