package proc

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"math"
	"path/filepath"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// Own is a process with what it shows of its environment.
type Own struct {
	Process
	// Homeless says that it shows no HOME: it was given none, or has written over its environment.
	Homeless bool
	// Blank says that it shows no environment at all, as redis, nginx and on macOS the shells do.
	Blank bool
	// Outside says that it has another HOME, is another user's or is closed to us. Only [Snapshot.All] lists such a one.
	Outside bool
	// Stranger says that it is another user's.
	Stranger bool
	// Env has only the variables that were asked for. The rest may hold secrets, and is never kept.
	Env map[string]string
}

// All lists every process, by pid. Of the environment of one that is [Own.Outside] it keeps
// nothing. Every caller must name the same variables.
func (s *Snapshot) All(variables []string) ([]Own, error) {
	return s.all.get(func() ([]Own, error) { return ReadAll(variables, func(int) bool { return true }) })
}

// Own is [Snapshot.All] without those that are [Own.Outside].
func (s *Snapshot) Own(variables []string) ([]Own, error) {
	return s.own.get(func() ([]Own, error) {
		all, err := s.All(variables)
		return slices.DeleteFunc(slices.Clone(all), func(o Own) bool { return o.Outside }), err
	})
}

// ReadAll is [Snapshot.All], read afresh. It calls wanted once for each pid, in turn, and reads nothing of those that it refuses.
func ReadAll(variables []string, wanted func(pid int) bool) ([]Own, error) {
	home, err := fsx.Home()
	if err != nil {
		return nil, err
	}
	f := filter{homes: []string{filepath.Clean(home)}, variables: append(slices.Clip(variables), unitVariable)}
	if resolved, err := filepath.EvalSymlinks(home); err == nil {
		f.homes = append(f.homes, resolved)
	}
	all, err := system.own(f, wanted)
	if err != nil {
		return nil, fmt.Errorf("cannot list the running processes: %w", err)
	}
	all = slices.DeleteFunc(all, func(o Own) bool { return o.PID == 0 })
	slices.SortFunc(all, func(a, b Own) int { return a.PID - b.PID })
	return all, nil
}

type filter struct{ homes, variables []string }

// sift takes what is wanted from an environment.
func (f filter) sift(environ []byte) (o Own) {
	o.Homeless = true
	// A title runs over the start of the environment, and the rest is filled with NULs or spaces.
	first, _, _ := bytes.Cut(environ, []byte{0})
	name, _, assigns := bytes.Cut(first, []byte{'='})
	overwritten := !assigns || bytes.ContainsAny(name, " -") || bytes.HasSuffix(environ, []byte{0, 0})
	for entry := range bytes.SplitSeq(environ, []byte{0}) {
		name, value, _ := bytes.Cut(entry, []byte{'='})
		if o.Homeless && string(name) == "HOME" {
			if o.Homeless = false; !slices.Contains(f.homes, filepath.Clean(string(value))) {
				return Own{Outside: true}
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
	o.Blank = o.Homeless && overwritten
	return o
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

// Ancestors yields a process and those above it, for as long as they can be read.
func Ancestors(pid int) iter.Seq[Process] {
	return func(yield func(Process) bool) {
		// One that started after its child has only been given the parent's pid.
		for latest := uint64(math.MaxUint64); pid > 0; {
			p, err := Find(pid)
			if err != nil || p.Start > latest || !yield(p) {
				return
			}
			pid, latest = p.Parent, p.Start
		}
	}
}

// OldestFirst orders processes so that a parent comes before its children.
func OldestFirst(a, b Process) int { return cmp.Or(cmp.Compare(a.Start, b.Start), a.PID-b.PID) }
