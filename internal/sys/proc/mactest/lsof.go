package mactest

import (
	"context"
	"errors"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/internal/testenv"
)

// lsof also asks Linux's for inodes and for the ends of sockets, of which Apple's addresses are made.
func lsof(ctx context.Context, args []string) (string, error) {
	program, err := exec.LookPath("lsof")
	if err != nil {
		return "", err
	}
	out, err := proc.RunTool(ctx, program, append(args[:slices.Index(args, "-Tfs")], "-F", "i0", "-Tqs", "-E")...)
	var apple strings.Builder
	pid := 0
	for line := range strings.SplitSeq(out, "\x00\n") {
		f := map[string]string{}
		for field := range strings.SplitSeq(line, "\x00") {
			if length, ok := strings.CutPrefix(field, "TQR="); ok {
				f["TSO="] = "ACCEPTCONN,PQLEN=0,QLEN=" + length // For a listener, that is what Linux means by it.
			} else if field != "" && (field[0] != 'T' || strings.HasPrefix(field, "TST=")) {
				f[field[:1]] = field[1:]
			}
		}
		if f["p"] != "" {
			pid, _ = strconv.Atoi(f["p"])
		} else if !translate(pid, f) {
			continue
		}
		for _, letter := range []string{"p", "f", "a", "t", "d", "P", "n", "T", "TSO="} {
			if value, has := f[letter]; has {
				apple.WriteString(letter + value + "\x00")
			}
		}
		apple.WriteString("\n")
	}
	return apple.String(), err
}

// translate reports whether Apple's would have the line at all.
func translate(pid int, f map[string]string) bool {
	name := f["n"]
	switch {
	case f["f"] == "" || f["f"] == "rtd" || f["f"] == "NOFD" || f["t"] == "unknown":
		return false
	case f["t"] == "FIFO" && strings.HasPrefix(name, "pipe"):
		other := map[string]string{"r": "w", "w": "r"}[f["a"]]
		f["t"], f["d"], f["n"] = "PIPE", "0x"+f["i"]+f["a"], "->0x"+f["i"]+other
		if lost(path(pid, "fd/"+f["f"]), f["a"] == "r") {
			f["n"] = ""
		}
	case f["t"] == "unix":
		bound, _, _ := strings.Cut(name, "type=")
		f["d"], f["n"] = "0x"+f["i"], "->(none)"
		if peer := regexp.MustCompile(`->INO=([1-9]\d*)`).FindStringSubmatch(name); bound != "" {
			f["n"] = strings.TrimSpace(bound)
		} else if peer != nil {
			f["n"] = "->0x" + peer[1]
		}
	case f["P"] != "":
		f["n"], _, _ = strings.Cut(name, " ")
	case strings.HasPrefix(name, "/dev/pts/") && strings.Contains(name, "(deleted)"):
		f["t"], f["n"] = "", "(revoked)"
	case strings.HasPrefix(name, "/dev/pts/"):
		f["n"] = "/dev/ttys000"
	default:
		f["n"] = testenv.Respelled(strings.TrimSuffix(name, " (deleted)"))
	}
	if f["f"] == "mem" {
		f["f"] = "txt"
	}
	return true
}

func lost(pipe string, reads bool) bool {
	mode := unix.O_WRONLY
	if reads {
		mode = unix.O_RDONLY
	}
	fd, err := unix.Open(pipe, mode|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer func() { _ = unix.Close(fd) }()
	asked := []unix.PollFd{{Fd: int32(fd)}}
	for _, err = unix.Poll(asked, 0); errors.Is(err, unix.EINTR); {
		_, err = unix.Poll(asked, 0)
	}
	return asked[0].Revents&(unix.POLLHUP|unix.POLLERR) != 0
}
