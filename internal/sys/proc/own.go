package proc

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// Own is a process of this user that was not started with another HOME.
type Own struct {
	Process
	// Homeless says that it shows no HOME: it was given none, or has written over its environment.
	Homeless bool
	// Env has only the variables that were asked for. The rest may hold secrets, and is never kept.
	Env map[string]string
}

// Own lists this user's processes, by pid. Of one with another HOME it reads
// only that fact. Every caller must name the same variables.
func (s *Snapshot) Own(variables []string) ([]Own, error) {
	return s.own.get(func() ([]Own, error) {
		home, err := fsx.Home()
		if err != nil {
			return nil, err
		}
		f := filter{homes: []string{filepath.Clean(home)}, variables: variables}
		if resolved, err := filepath.EvalSymlinks(home); err == nil {
			f.homes = append(f.homes, resolved)
		}
		all, err := readOwn(f)
		if err != nil {
			return nil, fmt.Errorf("cannot list the running processes: %w", err)
		}
		all = slices.DeleteFunc(all, func(o Own) bool { return o.PID == 0 })
		slices.SortFunc(all, func(a, b Own) int { return a.PID - b.PID })
		return all, nil
	})
}

type filter struct{ homes, variables []string }

// sift takes what is wanted from an environment, and is false for one with another HOME.
func (f filter) sift(environ []byte) (o Own, ok bool) {
	o.Homeless = true
	for entry := range bytes.SplitSeq(environ, []byte{0}) {
		name, value, _ := bytes.Cut(entry, []byte{'='})
		if o.Homeless && string(name) == "HOME" {
			if o.Homeless = false; !slices.Contains(f.homes, filepath.Clean(string(value))) {
				return Own{}, false
			}
		}
		for _, wanted := range f.variables {
			if wanted == string(name) && len(value) > 0 {
				if o.Env == nil {
					o.Env = map[string]string{}
				}
				o.Env[wanted] = string(value)
			}
		}
	}
	return o, true
}

// Find reads one process, whoever's it is. The error is [ErrGone] only if that is proved.
func Find(pid int) (Process, error) {
	if _, err := started(pid); err != nil {
		return Process{}, err
	}
	p, err := readProcess(pid)
	if err == nil && p.PID == 0 {
		err = ErrGone
	}
	return p, err
}

// Began is when the process started, by the wall clock. Setting the clock shifts it, so it is no identity.
func (p Process) Began() time.Time { return began(p.Start) }
