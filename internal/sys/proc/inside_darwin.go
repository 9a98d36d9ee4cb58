package proc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// askAbout runs lsof or ps on some processes. Both end with 1 if one of those has ended.
func askAbout(ctx context.Context, processes []Process, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	pids := make([]string, len(processes))
	for i, p := range processes {
		pids[i] = strconv.Itoa(p.PID)
	}
	cmd := exec.CommandContext(ctx, program, append(args, "-p", strings.Join(pids, ","))...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = "/", []string{"LC_ALL=C"}, time.Second
	out, err := cmd.Output()
	if err != nil && cmd.ProcessState.ExitCode() != 1 {
		return "", fmt.Errorf("%s: %w", program, err)
	}
	return string(out), nil
}

func askLsof(ctx context.Context, processes []Process, args ...string) (map[int][]lsofFile, error) {
	out, err := askAbout(ctx, processes, "/usr/sbin/lsof", append(args, "-n", "-P", "-l", "-w", "-F", "pfatdPnT0")...)
	return lsofFiles(out), err
}

func readDirs(ctx context.Context, processes []Process) []Dir {
	files, _ := askLsof(ctx, processes, "-a", "-d", "cwd") // Then none has a path.
	dirs := make([]Dir, len(processes))
	for i, p := range processes {
		dirs[i] = dirOfLsof(files[p.PID])
	}
	return dirs
}

func readOutputs(ctx context.Context, processes []Process) []string {
	files, _ := askLsof(ctx, processes, "-a", "-d", "1") // Then none has a path.
	paths := make([]string, len(processes))
	for i, p := range processes {
		paths[i] = insideOfLsof(files[p.PID]).Out.File
	}
	return paths
}

func inspect(ctx context.Context, processes []Process) []Inside {
	files, err := askLsof(ctx, processes)
	all := make([]Inside, len(processes))
	for i, p := range processes {
		if len(files[p.PID]) > 0 {
			all[i] = insideOfLsof(files[p.PID])
		} else if !p.Ended() {
			all[i].Unreadable = fmt.Errorf("cannot tell what process %d has open: %w", p.PID, cmp.Or(err, errors.New("lsof does not list it")))
		}
	}
	return all
}

func measure(ctx context.Context, processes []Process) ([]Usage, error) {
	out, err := askAbout(ctx, processes, "/bin/ps", "-S", "-o", "pid=", "-o", "rss=", "-o", "time=")
	byPID, all := usageOfPS(out), make([]Usage, len(processes))
	for i, p := range processes {
		var listed bool
		if all[i], listed = byPID[p.PID]; !listed && err == nil && !p.Ended() {
			err = fmt.Errorf("ps does not list process %d", p.PID)
		}
	}
	return all, err
}
