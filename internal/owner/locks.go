package owner

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// byLock asks the session's lock. A daemon may hold it, so no process need be in sight.
func (l *Look) byLock(a *agents.Agent, dirs []string, id string) Answer {
	if strings.ContainsAny(id, "/\x00") {
		return unknown(a, fmt.Errorf("%q is no thread id", id))
	}
	answer := Answer{State: Gone, Agent: a, Reason: a.Name + " has not loaded thread " + id}
	keepsLocks := false
	for _, dir := range dirs {
		dir = filepath.Join(dir, a.Life.Locks)
		_, err := fsx.Stat(dir)
		keepsLocks = keepsLocks || !fsx.Missing(err)
		if held, err := flocked(filepath.Join(dir, id+".lock")); held {
			return Answer{State: Alive, Agent: a, Reason: a.Name + " has thread " + id + " loaded"}
		} else if err != nil {
			answer = unknown(a, err)
		}
	}
	if !keepsLocks {
		if pid, err := l.client(a); err != nil {
			return unknown(a, err)
		} else if pid != 0 {
			return unknown(a, fmt.Errorf("process %d is a version that keeps no %s", pid, a.Life.Locks))
		}
	}
	return answer
}

// flocked reports whether someone holds an exclusive flock on path. It creates nothing.
func flocked(path string) (bool, error) {
	f, _, err := fsx.OpenRegular(path, os.O_RDONLY)
	if fsx.Missing(err) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer f.Close()
	if err = unix.Flock(int(f.Fd()), unix.LOCK_SH|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		return true, nil
	} else if err != nil {
		return false, fmt.Errorf("cannot test the lock %s: %w", path, err)
	}
	return false, unix.Flock(int(f.Fd()), unix.LOCK_UN) // Closing would leave it to a child that is just being forked.
}

// Lock is a file on which the owner holds an flock.
type Lock struct {
	Agent *agents.Agent
	Path  string
}

func (c Lock) follow(*Look) Answer {
	a, path := c.Agent, c.Path
	switch held, err := flocked(path); {
	case err != nil:
		return unknown(a, err)
	case held:
		return Answer{State: Alive, Agent: a, Reason: a.Name + " holds its " + filepath.Base(path)}
	}
	return Answer{State: Gone, Agent: a, Reason: "nobody holds its " + filepath.Base(path)}
}
