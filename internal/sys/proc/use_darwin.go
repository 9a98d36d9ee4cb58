package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// lsofPatience bounds lsof, which a dead network disk can hang.
const lsofPatience = time.Minute

// readUses asks lsof, because without cgo there is no libproc.
func readUses(ctx context.Context, detail Detail) ([]Use, error) {
	ctx, cancel := context.WithTimeout(ctx, lsofPatience)
	defer cancel()
	args := []string{"-n", "-P", "-l", "-w", "+c", "0", "-F", "pRcfn0"}
	if detail == DirsOnly {
		args = append(args, "-d", "cwd")
	}
	cmd := exec.CommandContext(ctx, "/usr/sbin/lsof", args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = "/", []string{"LC_ALL=C"}, time.Second
	out, err := cmd.Output()
	// lsof ends with 1 for any file that it could not describe.
	if err != nil && cmd.ProcessState.ExitCode() != 1 {
		return nil, fmt.Errorf("lsof: %w", err)
	}
	uses := parseLsof(string(out))
	if !slices.ContainsFunc(uses, func(u Use) bool { return u.PID == os.Getpid() && u.Dir != "" }) {
		return nil, errors.New("lsof does not even list janitor itself; a sandbox may forbid it")
	}
	return uses, nil
}

func readUseWords(pid int) ([]byte, error) {
	const countSize = 4 // The number of arguments comes first, and then the program's path.
	data, err := unix.SysctlRaw("kern.procargs2", pid)
	_, words, _ := bytes.Cut(data[min(countSize, len(data)):], []byte{0})
	return words, err
}

// Binds returns nothing: macOS has no bind mounts.
func Binds([]Use) ([]Bind, error) { return nil, nil }
