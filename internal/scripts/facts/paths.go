package facts

import (
	"path"
	"strings"
)

// This file judges paths by their names.

// LockName reports whether a path or a variable is named like a lock.
func LockName(text string) bool {
	return NameHas(path.Base(text), "lock", "lockfile", "lockdir", "mutex", "lck")
}

// SharedDir knows the temp directories that all runs and users share.
func SharedDir(dir string) bool {
	return OneOf(strings.TrimRight(dir, "/"), "/tmp", "/var/tmp", "/dev/shm", "/private/tmp", "${TMPDIR}", "${TMP}")
}

// OutlivesRun reports whether a spelling names a file that a later run can find.
func OutlivesRun(file string) bool {
	return !strings.Contains(file, OwnMark) && !keptByKernel(file)
}

func keptByKernel(file string) bool {
	return strings.HasPrefix(file, "/proc/") || strings.HasPrefix(file, "/dev/") || strings.HasPrefix(file, "/sys/") ||
		OneOf(path.Base(file), "cgroup.procs", "cgroup.threads")
}
