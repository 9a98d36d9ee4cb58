package proc

import (
	"os"
	"strconv"
	"strings"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// procfs reads /proc.
type procfs struct{}

var system reader = procfs{}

// private follows the kernel's own test: other ids, a capability that we lack, or a process that has made itself undumpable.
func (procfs) private(pid int) bool {
	theirs, err := readFile(procPath(pid, "status"))
	if err != nil {
		return true // hidepid hides just such processes.
	}
	ours, _ := readFile(procPath(os.Getpid(), "status"))
	line := func(status []byte, label string) string {
		_, rest, _ := strings.Cut(string(status), "\n"+label+":\t")
		value, _, _ := strings.Cut(rest, "\n")
		return value
	}
	has, _ := strconv.ParseUint(line(theirs, "CapPrm"), 16, 64)
	have, _ := strconv.ParseUint(line(ours, "CapEff"), 16, 64)
	info, _ := fsx.Stat(procPath(pid, "status")) // That of an undumpable process is root's.
	return !info.Mine() || has&^have != 0 || line(theirs, "Uid") != line(ours, "Uid") || line(theirs, "Gid") != line(ours, "Gid")
}
