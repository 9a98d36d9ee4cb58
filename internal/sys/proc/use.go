package proc

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// Use is what one running process is using. Its paths have no symlinks.
type Use struct {
	PID  int
	Name string
	// Dir is the working directory.
	Dir string
	// DirInode describes that directory if the process has mounts of its own,
	// as in a container: Dir is then a path that may mean nothing here.
	DirInode fsx.Info
	// Files is the program and the open files, if they were asked for.
	Files []string
	// Given is those of them that it did not open itself: the program and the standard streams.
	Given []string
	// Mapped is the files in its memory, which need not be open.
	Mapped []string
	// Parent is the pid of its parent.
	Parent int

	// view is set if it has mounts of its own.
	view *view
	// Hidden says that the system shows only a part, or just the name. A plain user
	// never sees into another's processes, nor into a few of their own, such as
	// ssh-agent. That does not pass with time, so it is not an error.
	Hidden bool
	// Mine says that a hidden process belongs to this user.
	Mine bool
}

// Detail is how much [Uses] reads.
type Detail int

// The details.
const (
	DirsOnly Detail = iota
	WithFiles
)

// Uses lists the running processes, this one too. It cannot see those of other
// hosts, nor from inside a container those outside it. An error means that
// processes cannot be listed here at all.
func Uses(ctx context.Context, detail Detail) ([]Use, error) {
	uses, err := system.uses(ctx, detail, nil)
	if err != nil {
		return nil, fmt.Errorf("cannot tell what running processes are using: %w", err)
	}
	return uses, nil
}

// Within reports whether the process works, or has a file open, in dir or below it.
func (u Use) Within(dir string) bool {
	inside := func(path string) bool { return fsx.Inside(path, dir) }
	return inside(u.Dir) || slices.ContainsFunc(u.Files, inside)
}

func (u Use) String() string { return "process " + strconv.Itoa(u.PID) + " (" + u.Name + ")" }

// Args returns the arguments that the process shows, which may hold secrets.
// There are none if it has ended, or hides them.
func (u Use) Args() []string {
	if args, err := system.args(u.PID); err == nil {
		return args
	}
	return nil
}

// Words returns the arguments and the environment that the process started
// with, as one list. It is empty if the process has ended.
func (u Use) Words() ([]string, error) {
	data, err := system.words(u.PID)
	if err != nil {
		if _, gone := started(u.PID); errors.Is(gone, ErrGone) {
			return nil, nil
		}
		return nil, fmt.Errorf("cannot read the arguments of %s: %w", u, err)
	}
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == 0 }), nil
}

// Variables yields the wanted variables that the process started with. There are none if it has ended, or hides them.
func (u Use) Variables(wanted func(name string) bool) iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		data, _ := system.words(u.PID)
		for word := range strings.SplitSeq(string(data), "\x00") {
			// An argument may look like a variable, and hold a secret before its "=".
			name, value, _ := strings.Cut(word, "=")
			if value != "" && wanted(name) && !strings.ContainsAny(name, " \n") && !yield(name, value) {
				return
			}
		}
	}
}

// Bind is a directory or a file that is mounted at a second place.
type Bind struct {
	// Source is its path here, and At the path of the mount.
	Source, At string
	// PID is a process that has the mount, or 0 if this one has.
	PID int
}

// Binds lists the bind mounts of this process, and of those that may have others.
func Binds(uses []Use) ([]Bind, error) { return system.binds(uses) }
