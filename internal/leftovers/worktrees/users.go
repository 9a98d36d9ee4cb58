package worktrees

import (
	"context"
	"os"
	"slices"

	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/proc"
)

// users is the running processes, at one moment.
type users struct {
	uses []proc.Use
	// byDir has those whose paths mean nothing here, by their working directory.
	byDir map[dirtree.Inode]proc.Use
	err   error
}

// readUsers takes a look of its own.
func readUsers(ctx context.Context) users { return usersOf(proc.Uses(ctx, proc.WithFiles)) }

func usersOf(uses []proc.Use, err error) users {
	u := users{uses: slices.Clone(uses), byDir: map[dirtree.Inode]proc.Use{}, err: err}
	self := os.Getpid()
	for i, use := range u.uses {
		if use.PID == self {
			u.uses[i].Files = nil // This very scan has directories open.
		}
		if use.DirInode.IsDir() {
			u.byDir[dirtree.Inode{Dev: use.DirInode.Dev, Ino: use.DirInode.Ino}] = use
		}
	}
	return u
}

// survey measures the tree at dir, and names a process that is using it, if there is one.
func (u users) survey(ctx context.Context, dir string, progress func(int64)) (_ dirtree.Survey, user string, _ error) {
	for _, use := range u.uses {
		if use.Within(dir) {
			user = use.String()
			break
		}
	}
	survey, err := dirtree.Measure(ctx, dir, dirtree.Options{Progress: progress, Dir: func(inode dirtree.Inode) {
		if use, ok := u.byDir[inode]; ok {
			user = use.String()
		}
	}})
	return survey, user, err
}
