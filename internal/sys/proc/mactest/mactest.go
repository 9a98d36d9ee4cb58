// Package mactest has Linux behave as macOS does, so that tests can run the code that reads a Mac's
// processes. Only tests import it.
//
// The system's own programs hide their environment. A process is named for the file that a link ends at.
// Real lsof is put into the words of Apple's, and gives each path in a second spelling.
package mactest

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/internal/testenv"
)

// Install has this process read others as on a Mac, if it runs in a test of [testenv.AsOnAMac].
func Install() {
	if testenv.Imitating() {
		proc.ReadAs(proc.Mac{Run: run, List: list, ProcArgs: procArgs, Rusage: rusage})
	}
}

func path(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

func list() (all []proc.Own, _ error) {
	entries, err := os.ReadDir("/proc")
	for _, e := range entries {
		pid, _ := strconv.Atoi(e.Name())
		p, err := proc.Find(pid)
		if err != nil {
			continue
		}
		if program, err := os.Readlink(path(pid, "exe")); err == nil {
			const maxName = 16
			p.Name = fmt.Sprintf("%.*s", maxName, filepath.Base(program))
		}
		status, _ := os.ReadFile(path(pid, "status"))
		all = append(all, proc.Own{Process: p, Stranger: !bytes.Contains(status, fmt.Appendf(nil, "\nUid:\t%d\t", os.Geteuid()))})
	}
	return all, err
}

// restricted stands for the programs that come with macOS. perl and git are as if from Homebrew.
func restricted(program string) bool {
	return slices.Contains([]string{"/bin", "/usr/bin"}, filepath.Dir(program)) && !slices.Contains([]string{"perl", "git", "tmux"}, filepath.Base(program))
}

func procArgs(pid int) ([]byte, error) {
	program, err := os.Readlink(path(pid, "exe"))
	if err != nil {
		return nil, err
	}
	args, _ := os.ReadFile(path(pid, "cmdline"))
	data := binary.NativeEndian.AppendUint32(nil, uint32(bytes.Count(args, []byte{0})))
	data = append(append(data, program+"\x00\x00\x00"...), args...)
	if restricted(program) {
		return data, nil
	}
	env, err := os.ReadFile(path(pid, "environ"))
	return append(data, env...), err
}

func rusage(pid int) (r proc.Rusage, _ error) {
	p, err := proc.Find(pid)
	threads, _ := filepath.Glob(path(pid, "task/*/schedstat"))
	for _, name := range threads {
		text, _ := os.ReadFile(name)
		ran, _, _ := strings.Cut(string(text), " ")
		n, _ := strconv.ParseUint(ran, 10, 64)
		r.User += n
	}
	r.Resident, r.Footprint = uint64(p.Resident), uint64(p.Resident)
	return r, err
}

func run(ctx context.Context, program string, args ...string) (string, error) {
	if filepath.Base(program) == "lsof" {
		return lsof(ctx, args)
	}
	var out strings.Builder
	for word := range strings.SplitSeq(args[len(args)-1], ",") {
		pid, _ := strconv.Atoi(word)
		stat, _ := os.ReadFile(path(pid, "stat"))
		if p, err := proc.Find(pid); err == nil && len(stat) > 0 {
			const userAt, systemAt = 11, 12
			f := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
			user, _ := strconv.Atoi(f[userAt])
			system, _ := strconv.Atoi(f[systemAt])
			ticks := user + system
			fmt.Fprintf(&out, "%5d %6d %3d:%02d.%02d\n", pid, p.Resident>>10, ticks/6000, ticks/100%60, ticks%100)
		}
	}
	return out.String(), nil
}
