package agents

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// byLock asks the session's lock. A daemon may hold it, so no process need be in sight.
func (o *Owners) byLock(a *Agent, dirs []string, id string) Owner {
	if strings.ContainsAny(id, "/\x00") {
		return a.unknown(fmt.Errorf("%q is no thread id", id))
	}
	answer := Owner{State: Gone, Agent: a, Reason: a.Name + " has not loaded thread " + id}
	keepsLocks := false
	for _, dir := range dirs {
		dir = filepath.Join(dir, a.Life.Locks)
		_, err := fsx.Stat(dir)
		keepsLocks = keepsLocks || !fsx.Missing(err)
		if held, err := flocked(filepath.Join(dir, id+".lock")); held {
			return Owner{State: Alive, Agent: a, Reason: a.Name + " has thread " + id + " loaded"}
		} else if err != nil {
			answer = a.unknown(err)
		}
	}
	if !keepsLocks {
		if pid, err := o.client(a); err != nil {
			return a.unknown(err)
		} else if pid != 0 {
			return a.unknown(fmt.Errorf("process %d is a version that keeps no %s", pid, a.Life.Locks))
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
