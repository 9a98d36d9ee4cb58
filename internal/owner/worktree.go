package owner

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// Worktree is a linked worktree's own git dir: worktrees/NAME in the common one.
type Worktree struct {
	GitDir string
	// Path is its directory. If that is given, a session that works there counts for [Answer.Active].
	Path string
	// Keeper is the agent in whose own place it lies, or nil. A session of that agent which began in it has it.
	Keeper *agents.Agent
}

func (w Worktree) follow(l *Look) Answer {
	answer := Answer{State: Unnamed}
	switch lock, err := w.lock(); {
	case err != nil && !fsx.Missing(err):
		answer = Answer{State: Unknown, Reason: "cannot read its lock: " + err.Error()}
	case lock.agent != nil:
		answer = l.started(lock.agent, lock.pid, lock.start)
		answer.Session = l.sessionOf(lock.agent, lock.agent.Dir.Paths(), lock.pid, startedAt(lock.start))
		answer = l.resumed(answer, lock.agent.Dir.Paths(), answer.Session)
		l.noteSession(&answer, lock.agent.Dir.Paths())
	}
	for _, a := range agents.All() {
		if a.Life.WorktreeFile != "" {
			answer = liveliest(answer, l.byFile(a, filepath.Join(w.GitDir, a.Life.WorktreeFile)))
		}
	}
	if w.Keeper != nil && answer.Session == "" {
		answer = takeOver(answer, l.workingIn(w.Keeper, w.Path))
	}
	if maker := l.byClaim(w.Path, w.GitDir); maker.Made {
		answer = takeOver(answer, maker)
		answer.Made = true
	}
	if w.Path != "" {
		l.noteWorkIn(&answer, w.Path)
	}
	return answer
}

// takeOver is [liveliest], where the second answer also counts if the first names nobody.
func takeOver(first, second Answer) Answer {
	if first.Agent == nil && first.State == Unnamed {
		first, second = second, first
	}
	return liveliest(first, second)
}

// LockedByPerson reports whether the worktree has a lock that names no agent's
// process, or that cannot be read. An agent's lock means nothing once that is gone.
func (w Worktree) LockedByPerson() bool {
	lock, err := w.lock()
	return !fsx.Missing(err) && lock.agent == nil
}

// agentLock is what the reason of `git worktree lock` says. It is zero for a person's.
type agentLock struct {
	agent *agents.Agent
	pid   int
	start string
}

func (w Worktree) lock() (agentLock, error) {
	data, err := fsx.ReadFile(filepath.Join(w.GitDir, "locked"), maxRecord)
	if err != nil {
		return agentLock{}, err
	}
	for _, a := range agents.All() {
		if a.Life.LockReason == "" {
			continue
		}
		if m := regexp.MustCompile(a.Life.LockReason).FindStringSubmatch(strings.TrimSpace(string(data))); m != nil {
			if pid, err := strconv.ParseUint(m[1], 10, 30); err == nil && pid > 0 {
				return agentLock{a, int(pid), m[2]}, nil
			}
		}
	}
	return agentLock{}, nil
}

func (l *Look) byFile(a *agents.Agent, path string) Answer {
	var file struct {
		Version int    `json:"version"`
		Thread  string `json:"ownerThreadId"`
	}
	switch err := readJSON(path, &file); {
	case fsx.Missing(err):
		return Answer{State: Unnamed}
	case err != nil:
		return unknown(a, err)
	case file.Version != 1 || file.Thread == "":
		return unknown(a, fmt.Errorf("%s is in a format that janitor does not know", path))
	}
	return l.Of(Session{Agent: a, ID: file.Thread})
}
