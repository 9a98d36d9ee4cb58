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
	// Shell is the one that its shell commands have, and its MCP servers do not.
	Shell string
}

// Variables names all that janitor reads of another process's environment.
func Variables() []string {
	names := collect(func(a *Agent) []string {
		return []string{a.Marks.Session, a.Marks.PID, a.Marks.Socket, a.Marks.Flag, a.Marks.Shell, a.Dir.Variable}
	})
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

// pid is the agent's process according to env, or 0.
func (m Marks) pid(env map[string]string) int {
	text := env[m.PID]
	if text == "" {
		text = strings.TrimSuffix(filepath.Base(env[m.Socket]), ".sock")
	}
	pid, _ := strconv.ParseUint(text, 10, 30)
	if strconv.FormatUint(pid, 10) != text {
		return 0
	}
	return int(pid)
}

// Session is the id of the agent session that this process works for, if any.
func Session() string {
	if id := ProcessSession(); id != "" {
		return id
	}
	for _, a := range All() {
		if id := os.Getenv(a.Marks.Session); id != "" {
			return id
		}
	}
	return ""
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
