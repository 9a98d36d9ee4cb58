package agents

import (
	"fmt"
	"maps"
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
	// Wrapper is in the arguments of the shell in which it runs a command.
	Wrapper string
}

// Variables names all that janitor reads of another process's environment.
func Variables() []string {
	names := collect(func(a *Agent) []string {
		return append([]string{a.Marks.Session, a.Marks.PID, a.Marks.Socket, a.Marks.Flag, a.Dir.Variable}, a.Marks.NoServer...)
	})
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

// PIDs returns the agent's process according to env. There are two if one mark is inherited from an outer client.
func (m Marks) PIDs(env map[string]string) (pids []int) {
	for _, text := range [...]string{env[m.PID], strings.TrimSuffix(filepath.Base(env[m.Socket]), ".sock")} {
		if pid, err := strconv.ParseUint(text, 10, 30); err == nil && pid > 0 && !slices.Contains(pids, int(pid)) {
			pids = append(pids, int(pid))
		}
	}
	return pids
}

// In reports whether env has any of the marks.
func (m Marks) In(env map[string]string) bool {
	return env[m.Session] != "" || env[m.PID] != "" || env[m.Socket] != "" || env[m.Flag] != ""
}

// Signature is the same for processes whose marks name the same owners, and empty for one with no marks.
func Signature(env map[string]string) string {
	if len(env) == 0 {
		return ""
	}
	var text strings.Builder
	for _, a := range All() {
		if pids := a.Marks.PIDs(env); len(pids) > 0 {
			fmt.Fprintln(&text, a.Name, pids)
		} else if a.Marks.In(env) {
			fmt.Fprintln(&text, a.Name, env[a.Marks.Session])
		}
	}
	return text.String()
}

// ServerOf returns the agent whose MCP servers have such marks, or nil.
func ServerOf(env map[string]string) *Agent {
	for _, a := range All() {
		if env[a.Marks.Server] != "" && !slices.ContainsFunc(a.Marks.NoServer, func(name string) bool { return env[name] != "" }) {
			return a
		}
	}
	return nil
}

// SessionOf returns the session whose task file lies at path, or "".
func (m Marks) SessionOf(path string) string {
	glob, found := strings.CutPrefix(m.TaskFile, "{session}/")
	names := strings.Split(path, "/")
	at := len(names) - strings.Count(m.TaskFile, "/") - 1
	if !found || at < 0 || strings.HasPrefix(names[at], "-") { // Older versions have a project's slug there.
		return ""
	}
	if fits, _ := filepath.Match(glob, strings.Join(names[at+1:], "/")); !fits {
		return ""
	}
	return names[at]
}

// IsTaskFile reports whether path is where the session that env names has a command write.
func IsTaskFile(env map[string]string, path string) bool {
	return slices.ContainsFunc(All(), func(a *Agent) bool {
		session := env[a.Marks.Session]
		return session != "" && a.Marks.SessionOf(path) == session
	})
}

// OuterSignature is the [Signature] of all marks but that of `session exec`.
func OuterSignature(env map[string]string) string {
	env = maps.Clone(env)
	delete(env, SessionVariable)
	return Signature(env)
}

// OwnMarks returns the marks that this process has.
func OwnMarks() map[string]string {
	env := map[string]string{}
	for _, name := range Variables() {
		if value := os.Getenv(name); value != "" {
			env[name] = value
		}
	}
	return env
}
