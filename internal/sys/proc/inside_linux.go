package proc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/sys/fsx"
)

func (procfs) dirs(_ context.Context, processes []Process) []Dir {
	dirs := make([]Dir, len(processes))
	parallel.Batches(len(dirs), func(i int) {
		dirs[i].Path, _ = os.Readlink(procPath(processes[i].PID, "cwd"))
		if path, marked := strings.CutSuffix(dirs[i].Path, " (deleted)"); marked {
			// A directory may really have such a name.
			if _, err := fsx.Lstat(dirs[i].Path); fsx.Missing(err) {
				dirs[i] = Dir{path, true}
			}
		}
	})
	return dirs
}

func (procfs) outputs(_ context.Context, processes []Process) []string {
	paths := make([]string, len(processes))
	parallel.Batches(len(paths), func(i int) {
		link, _ := os.Readlink(procPath(processes[i].PID, "fd/1"))
		paths[i] = strings.TrimSuffix(link, " (deleted)")
	})
	return paths
}

func (procfs) inspect(_ context.Context, processes []Process) []Inside {
	all, net := make([]Inside, len(processes)), sync.OnceValues(readNetwork)
	// Descriptors first: a socket that is opened meanwhile is then in the tables.
	links := make([]map[int]string, len(processes))
	parallel.Batches(len(all), func(i int) { links[i], all[i].Unreadable = readLinks(processes[i].PID) })
	parallel.Batches(len(all), func(i int) {
		if all[i].Unreadable == nil {
			all[i].Unreadable = all[i].fill(processes[i], links[i], net)
		}
		if err := all[i].Unreadable; err != nil {
			if all[i] = (Inside{}); !processes[i].Ended() {
				all[i].Unreadable = fmt.Errorf("cannot tell what process %d has open: %w", processes[i].PID, err)
			}
		}
	})
	return all
}

// readLinks returns where each descriptor leads.
func readLinks(pid int) (map[int]string, error) {
	dir := procPath(pid, "fd/")
	names, err := fsx.Names(dir)
	links := make(map[int]string, len(names))
	for _, name := range names {
		fd, _ := strconv.Atoi(name)
		if links[fd], err = os.Readlink(dir + name); fsx.Missing(err) {
			err = nil // It has just been closed.
		} else if err != nil {
			break
		}
	}
	return links, err
}

func (in *Inside) fill(p Process, links map[int]string, readNet func() (*network, error)) error {
	streams := [...]*Stream{&in.In, &in.Out, &in.Err}
	for fd, link := range links {
		var stream Stream
		var err error
		if strings.HasPrefix(link, "socket:") {
			stream, err = in.addSocket(p, link, readNet)
		} else if strings.HasPrefix(link, "/") {
			stream = in.addFile(p.PID, fd, link)
		} else if fd < len(streams) && strings.HasPrefix(link, "pipe:") {
			stream = Stream{Channel: link, Peer: link}
			stream.Lost, err = pipeLost(procPath(p.PID, "fd/"+strconv.Itoa(fd)), fd == 0)
		}
		if err != nil {
			return err
		}
		if fd < len(streams) {
			*streams[fd] = stream
		}
	}
	// One that waits for the other end of a FIFO has no descriptor for it yet.
	waitsIn, _ := readFile(procPath(p.PID, "wchan"))
	in.FIFO = in.FIFO || string(waitsIn) == "wait_for_partner" || string(waitsIn) == "fifo_open"
	return nil
}

func (in *Inside) addSocket(p Process, link string, readNet func() (*network, error)) (Stream, error) {
	net, err := readNet()
	if err != nil {
		return Stream{}, err
	}
	inode := strings.Trim(link, "socket:[]")
	s, known := net.byInode[inode]
	if !known {
		// A sandbox's inner processes can be reached only through its outer ones.
		if theirs, _ := os.Readlink(procPath(p.PID, "ns/net")); theirs != net.namespace {
			if _, nested := p.InnerPID(); !nested {
				return Stream{}, errors.New("its sockets are in another network namespace")
			}
		}
		return Stream{}, nil
	}
	if in.sockets = append(in.sockets, s.socket); s.listens {
		in.sockets = append(in.sockets, net.waiting[s.name]...)
	}
	if s.port != 0 {
		return Stream{}, nil
	}
	return Stream{Channel: s.id, Peer: s.peer, Socket: true, Lost: s.lost}, nil
}

func (in *Inside) addFile(pid, fd int, link string) (s Stream) {
	name, deleted := strings.CutSuffix(link, " (deleted)")
	if strings.HasPrefix(name, "/dev/pts/") || strings.HasPrefix(name, "/dev/tty") || name == "/dev/console" {
		return Stream{Terminal: !deleted, HungUp: deleted}
	}
	path := procPath(pid, "fd/"+strconv.Itoa(fd))
	var file, opened unix.Stat_t
	if name == os.DevNull || unix.Stat(path, &file) != nil { // It may just have been closed.
		return s
	}
	switch file.Mode & unix.S_IFMT {
	case unix.S_IFIFO:
		in.FIFO = true
	case unix.S_IFREG:
		s.File = name
		// The link's own mode says how the file was opened.
		if unix.Lstat(path, &opened) == nil && opened.Mode&unix.S_IWUSR != 0 {
			in.Writes = append(in.Writes, Written{name, file.Size, time.Unix(file.Mtim.Unix())})
		}
	}
	return s
}

// pipeLost asks the pipe itself, and so sees the other end whoever has it. It
// opens the same end as the process has, which changes nothing for either side,
// and neither reads nor writes.
func pipeLost(path string, reads bool) (bool, error) {
	mode := unix.O_WRONLY
	if reads {
		mode = unix.O_RDONLY
	}
	fd, err := unix.Open(path, mode|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return false, &os.PathError{Op: "open", Path: path, Err: err}
	}
	defer func() { _ = unix.Close(fd) }()
	for asked := []unix.PollFd{{Fd: int32(fd)}}; ; {
		if _, err := unix.Poll(asked, 0); !errors.Is(err, unix.EINTR) {
			return asked[0].Revents&(unix.POLLHUP|unix.POLLERR) != 0, err
		}
	}
}

func (procfs) measure(_ context.Context, processes []Process) ([]Usage, error) {
	all, errs := make([]Usage, len(processes)), make([]error, len(processes))
	parallel.Batches(len(all), func(i int) {
		p := processes[i]
		_, f, err := statFields(p.PID)
		if err != nil || f[statStart] != strconv.FormatUint(p.Start, 10) {
			if !p.Ended() {
				errs[i] = err
			}
			return
		}
		for _, field := range f[statTimes : statTimes+4] {
			ticks, _ := strconv.Atoi(field)
			all[i].CPU += time.Duration(ticks) * tick
		}
		all[i].Memory = p.Resident
		rollup, _ := readFile(procPath(p.PID, "smaps_rollup")) // Without it, the resident size stands.
		if kib, ok := numberAfter(rollup, "\nPss:"); ok {
			all[i].Memory = kib << 10
		}
		all[i].Ran, all[i].IO, all[i].Exact = readCounters(p.PID)
	})
	return all, errors.Join(errs...)
}

func readCounters(pid int) (ran time.Duration, io int64, exact bool) {
	// This is what clock_getcpuclockid(3) gives: one call covers all threads, also those that have ended.
	const schedClock = 2
	var ts unix.Timespec
	exact = unix.ClockGettime(int32(^pid<<3|schedClock), &ts) == nil
	text, _ := readFile(procPath(pid, "io"))
	for _, label := range [...]string{"rchar:", "wchar:", "syscr:", "syscw:"} {
		n, ok := numberAfter(text, label)
		io, exact = io+n, exact && ok
	}
	return time.Duration(ts.Nano()), io, exact
}

func numberAfter(text []byte, label string) (int64, bool) {
	_, rest, _ := strings.Cut(string(text), label)
	line, _, _ := strings.Cut(rest, "\n")
	n, err := strconv.ParseInt(strings.Trim(line, " kB"), 10, 64)
	return n, err == nil
}
