package agents

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// Lock is who has locked a worktree with `git worktree lock`.
type Lock int

// The locks.
const (
	NoLock     Lock = iota
	AgentLock       // its reason names an agent's process, and it means nothing once that is gone
	PersonLock      // any other, and one that cannot be read
)

// Worktree returns the owner that a linked worktree names, given its own git
// dir (worktrees/NAME in the common one), and who has locked it. The two are
// apart: a person may lock an agent's worktree.
func (o *Owners) Worktree(gitDir string) (Owner, Lock) {
	owner, lock := o.byLockReason(filepath.Join(gitDir, "locked"))
	for _, a := range All() {
		if a.Life.WorktreeFile != "" {
			owner = liveliest(owner, o.byFile(a, filepath.Join(gitDir, a.Life.WorktreeFile)))
		}
	}
	return owner, lock
}

// liveliest picks the answer that licenses least.
func liveliest(a, b Owner) Owner {
	rank := [...]int{Alive: 3, Unknown: 2, Gone: 1, Unnamed: 0}
	if rank[b.State] > rank[a.State] {
		return b
	}
	return a
}

func (o *Owners) byLockReason(path string) (Owner, Lock) {
	data, err := fsx.ReadFile(path, maxRecord)
	if fsx.Missing(err) {
		return Owner{State: Unnamed}, NoLock
	} else if err != nil {
		return Owner{State: Unknown, Reason: "cannot read its lock: " + err.Error()}, PersonLock
	}
	for _, a := range All() {
		if a.Life.LockReason == "" {
			continue
		}
		if m := regexp.MustCompile(a.Life.LockReason).FindStringSubmatch(strings.TrimSpace(string(data))); m != nil {
			if pid, err := strconv.ParseUint(m[1], 10, 30); err == nil && pid > 0 {
				return o.Process(a, int(pid), m[2]), AgentLock
			}
		}
	}
	return Owner{State: Unnamed}, PersonLock
}

func (o *Owners) byFile(a *Agent, path string) Owner {
	var file struct {
		Version int    `json:"version"`
		Thread  string `json:"ownerThreadId"`
	}
	switch err := readJSON(path, &file); {
	case fsx.Missing(err):
		return Owner{State: Unnamed}
	case err != nil:
		return a.unknown(err)
	case file.Version != 1 || file.Thread == "":
		return a.unknown(fmt.Errorf("%s is in a format that janitor does not know", path))
	}
	return o.Session(a, file.Thread, time.Time{})
}
