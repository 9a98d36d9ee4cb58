package proc

import (
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// This file reads what macOS's lsof and ps print. It builds everywhere, so that it is tested everywhere.

// lsofFile is one line of lsof's. The address is the kernel's, of a pipe or a socket.
type lsofFile struct{ fd, access, kind, address, protocol, name, state string }

// lsofFiles sorts the lines of `lsof -F pfatdPnT0` by pid.
func lsofFiles(out string) map[int][]lsofFile {
	files, pid := map[int][]lsofFile{}, 0
	for line := range strings.SplitSeq(out, "\x00\n") {
		var f lsofFile
		into := map[byte]*string{'f': &f.fd, 'a': &f.access, 't': &f.kind, 'd': &f.address, 'P': &f.protocol, 'n': &f.name}
		for field := range strings.SplitSeq(line, "\x00") {
			if state, ok := strings.CutPrefix(field, "TST="); ok {
				f.state = state
			} else if number, ok := strings.CutPrefix(field, "p"); ok {
				pid, _ = strconv.Atoi(number)
			} else if field != "" && into[field[0]] != nil {
				*into[field[0]] = field[1:]
			}
		}
		if f.fd != "" {
			files[pid] = append(files[pid], f)
		}
	}
	return files
}

func dirOfLsof(files []lsofFile) Dir {
	for _, f := range files {
		// lsof escapes odd bytes with a backslash, and such a name cannot be looked up.
		if f.fd == "cwd" && strings.HasPrefix(f.name, "/") {
			_, err := fsx.Lstat(f.name)
			return Dir{f.name, fsx.Missing(err) && !strings.ContainsAny(f.name, `\^`)}
		}
	}
	return Dir{}
}

func insideOfLsof(files []lsofFile) (in Inside) {
	streams := map[string]*Stream{"0": &in.In, "1": &in.Out, "2": &in.Err}
	bound, program := map[string]string{}, ""
	for _, f := range files {
		in.FIFO = in.FIFO || f.kind == "FIFO"
		if f.kind == "REG" && (f.access == "w" || f.access == "u") {
			if info, err := os.Stat(unescapeLsof(f.name)); err == nil {
				in.Writes = append(in.Writes, Written{unescapeLsof(f.name), info.Size(), info.ModTime()})
			}
		}
		switch {
		case streams[f.fd] != nil:
			*streams[f.fd] = f.stream()
		case f.fd == "txt" && program == "":
			program = f.name
		case f.protocol == "TCP":
			local, remote, _ := strings.Cut(f.name, "->")
			in.sockets = append(in.sockets, tcpSocket(local, remote, lastNumber(local), lastNumber(remote), f.state == "LISTEN", f.state == "ESTABLISHED"))
		case f.protocol == "UDP" && !strings.Contains(f.name, "->"):
			in.sockets = append(in.sockets, socket{id: f.address, name: "udp " + f.name, listens: true})
		case f.kind == "unix" && strings.HasPrefix(f.name, "->0x"):
			// lsof does not say what the other end is called, so it may be a server's.
			in.sockets = append(in.sockets, socket{id: f.address, peer: f.name[len("->"):], peerName: f.name})
		case f.kind == "unix" && strings.HasPrefix(f.name, "/"):
			// A listener and what it has accepted look alike, and show no peer: a second one counts as a client's.
			s := socket{id: f.address, name: f.name, listens: true}
			if first, seen := bound[f.name]; seen && first != f.address {
				s.peer = "unseen"
			}
			in.sockets, bound[f.name] = append(in.sockets, s), f.address
		}
	}
	// Every framework build of Python runs as Python.app, with or without a window.
	in.App = strings.Contains(program, ".app/Contents/MacOS/") && !strings.Contains(program, "/Python.app/")
	return in
}

func (f lsofFile) stream() (s Stream) {
	switch f.kind {
	case "PIPE":
		s.Channel, s.Peer, s.Lost = f.address, strings.TrimPrefix(f.name, "->"), f.name == ""
	case "unix":
		s.Channel, s.Peer, s.Socket, s.Lost = f.address, strings.TrimPrefix(f.name, "->"), true, f.name == "->(none)"
	case "CHR":
		s.Terminal = strings.HasPrefix(f.name, "/dev/tty")
	case "REG":
		s.File = unescapeLsof(f.name)
	}
	s.HungUp = f.name == "(revoked)"
	return s
}

func lastNumber(address string) int {
	n, _ := strconv.Atoi(address[strings.LastIndexByte(address, ':')+1:])
	return n
}

// usageOfPS reads lines of `ps -o pid=,rss=,time=`, where the time is minutes:seconds.hundredths.
func usageOfPS(out string) map[int]Usage {
	all := map[int]Usage{}
	for line := range strings.Lines(out) {
		if f := strings.Fields(line); len(f) == 3 {
			pid, _ := strconv.Atoi(f[0])
			kib, _ := strconv.ParseUint(f[1], 10, 40)
			if cpu, err := time.ParseDuration(strings.Replace(f[2], ":", "m", 1) + "s"); err == nil {
				all[pid] = Usage{Memory: int64(kib) << 10, CPU: cpu}
			}
		}
	}
	return all
}
