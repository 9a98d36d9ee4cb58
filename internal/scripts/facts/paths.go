package facts

import (
	"path"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file judges paths by their names.

// LockName reports whether a path or a variable is named like a lock.
func LockName(text string) bool {
	return NameHas(path.Base(text), "lock", "lockfile", "lockdir", "mutex", "lck")
}

// SharedDir knows the temp directories that all runs and users share. $TMP is not one in a script that gives it a value of its own.
func SharedDir(s *shell.Script, dir string) bool {
	shared := func(dir string) bool {
		return OneOf(strings.TrimRight(dir, "/"), "/tmp", "/var/tmp", "/dev/shm", "/private/tmp", "${TMPDIR}", "${TMP}")
	}
	return shared(dir) && !slices.ContainsFunc(FirstFew(s.Assigns(strings.Trim(dir, "${}/"))), func(a *shell.Assign) bool {
		return a.Value.Text != "" && !shared(a.Stmt.Resolve(a.Value))
	})
}

// OutlivesRun reports whether a spelling names a file that a later run can find.
func OutlivesRun(file string) bool {
	return !strings.Contains(file, OwnMark) && !keptByKernel(file)
}

func keptByKernel(file string) bool {
	return strings.HasPrefix(file, "/proc/") || strings.HasPrefix(file, "/dev/") || strings.HasPrefix(file, "/sys/") ||
		OneOf(path.Base(file), "cgroup.procs", "cgroup.threads")
}
