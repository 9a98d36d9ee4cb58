package agents

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/proc"
)

// Signature is the same for processes whose marks name the same owners, and empty for one with no marks.
func Signature(env map[string]string) string {
	if len(env) == 0 {
		return ""
	}
	var text strings.Builder
	for _, a := range All() {
		if pids := a.Marks.pids(env); len(pids) > 0 {
			fmt.Fprintln(&text, a.Name, pids)
		} else if a.Marks.in(env) {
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

// IsTaskFile reports whether path is where the session that env names has a command write.
func IsTaskFile(env map[string]string, path string) bool {
	return slices.ContainsFunc(All(), func(a *Agent) bool {
		session, glob := env[a.Marks.Session], strings.TrimPrefix(a.Marks.TaskFile, "{session}/")
		_, below, found := strings.Cut(path, "/"+session+"/")
		fits, _ := filepath.Match(glob, below)
		return session != "" && glob != "" && found && fits
	})
}

// Marked judges the owner that a process's marks name. Marks are inherited, so
// they may name several, and it is Gone only if all of them are.
func (o *Owners) Marked(p proc.Own) Owner {
	owner, rank := Owner{State: Unnamed}, [...]int{Alive: 3, Unknown: 2, Unnamed: 1, Gone: 0}
	consider := func(next Owner) {
		if owner.Agent == nil || rank[next.State] > rank[owner.State] {
			owner = next
		}
	}
	for _, a := range All() {
		pids := a.Marks.pids(p.Env)
		for _, pid := range pids {
			consider(o.markedPID(a, p, pid))
		}
		if len(pids) == 0 && a.Marks.in(p.Env) {
			consider(o.session(a, a.dirsOf(p.Env), p.Env[a.Marks.Session], p.Began()))
		}
	}
	return owner
}

func (o *Owners) markedPID(a *Agent, p proc.Own, pid int) Owner {
	owner := a.parentOf(p.Process, pid)
	// In an agent's sandbox, the mark is a pid from outside it.
	for _, dir := range a.dirsOf(p.Env) {
		for _, r := range o.recordsIn(a, dir).all {
			if owner.State == Gone && r.PID == pid && r.elsewhere() {
				return r.owner(a)
			}
		}
	}
	return owner
}

// dirsOf is everywhere that the agent of a process with this environment may keep its records.
func (a *Agent) dirsOf(env map[string]string) []string {
	dirs := a.Dir.Paths()
	if dir := env[a.Dir.Variable]; filepath.IsAbs(dir) {
		dirs = append(dirs, filepath.Join(dir, a.Dir.Below))
	}
	return dirs
}

func (o *Owners) session(a *Agent, dirs []string, id string, touched time.Time) Owner {
	switch {
	case id == "":
	case a.Life.Locks != "":
		return o.byLock(a, dirs, id)
	case a.Life.Records != "":
		return o.byRecords(a, dirs, id, touched)
	}
	return Owner{State: Unnamed, Agent: a}
}

// Recorded returns the agent whose record of life names this very process, whatever its program is called, or nil.
func (o *Owners) Recorded(p proc.Process) *Agent {
	for _, a := range All() {
		if a.Life.Records == "" {
			continue
		}
		for _, dir := range a.Dir.Paths() {
			if slices.ContainsFunc(o.recordsIn(a, dir).all, func(r record) bool { return r.PID == p.PID && !r.elsewhere() && p.StartedAt(r.Start) }) {
				return a
			}
		}
	}
	return nil
}

// OfDeletedWorktree returns the agent in whose worktree dir lay, if that worktree is gone, or nil.
func OfDeletedWorktree(dir string, temps []string) *Agent {
	for _, a := range All() {
		for _, place := range a.Worktrees {
			for _, root := range a.rootsOf(place, dir, temps) {
				for top := dir; !place.Shared && strings.HasPrefix(top, root+"/"); top = filepath.Dir(top) {
					if _, err := fsx.Lstat(top); fsx.Missing(err) && place.Fits(top[len(root)+1:]) {
						return a
					}
				}
			}
		}
	}
	return nil
}

// rootsOf returns the directories of a place in which dir could lie.
func (a *Agent) rootsOf(place Place, dir string, temps []string) (roots []string) {
	if place.In == InTop || place.In == Anywhere || place.In == BesideTop {
		name := "/" + place.Dir
		if place.In == BesideTop {
			name = place.Dir
		}
		if i := strings.LastIndex(dir, name+"/"); i >= 0 {
			return []string{dir[:i] + name}
		}
	}
	for _, base := range place.bases(a, temps) {
		if resolved, err := filepath.EvalSymlinks(base); err == nil {
			base = resolved
		}
		roots = append(roots, filepath.Join(base, place.Dir))
	}
	return roots
}
