package proc

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// lsofFile is one line of Apple's lsof. The address is the kernel's, of a pipe or a socket.
type lsofFile struct {
	fd, access, kind, address, protocol, name, state string
	// waiting counts the connections that a TCP listener has not accepted yet.
	waiting int
}

// lsofFiles sorts the lines of `lsof -F pfatdPnT0 -Tfs` by pid.
func lsofFiles(out string) map[int][]lsofFile {
	files, pid := map[int][]lsofFile{}, 0
	var f lsofFile
	into := map[byte]*string{'f': &f.fd, 'a': &f.access, 't': &f.kind, 'd': &f.address, 'P': &f.protocol, 'n': &f.name}
	for line := range strings.SplitSeq(out, "\x00\n") {
		f = lsofFile{}
		for field := range strings.SplitSeq(line, "\x00") {
			if state, ok := strings.CutPrefix(field, "TST="); ok {
				f.state = state
			} else if _, rest, ok := strings.Cut(field, ",QLEN="); ok && strings.HasPrefix(field, "TSO=") {
				length, _, _ := strings.Cut(rest, ",")
				f.waiting, _ = strconv.Atoi(length)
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

// path is the file's path, or "" if it has none.
func (f lsofFile) path() string {
	if !strings.HasPrefix(f.name, "/") {
		return ""
	}
	// lsof writes a control character as ^A, and leaves a real caret as it is.
	path := unescapeLsof(f.name, false)
	if strings.Contains(path, "^") && !fsx.Exists(path) && fsx.Exists(unescapeLsof(f.name, true)) {
		return unescapeLsof(f.name, true)
	}
	return path
}

// unescapeLsof undoes the C escapes that lsof writes for bytes outside ASCII.
func unescapeLsof(s string, carets bool) string {
	var b strings.Builder
	for s != "" {
		switch value, multibyte, rest, err := strconv.UnquoteChar(s, 0); {
		case s[0] == '\\' && err == nil && !multibyte:
			b.WriteByte(byte(value))
			s = rest
		case carets && s[0] == '^' && len(s) > 1 && s[1] > '@' && s[1] <= '_':
			b.WriteByte(s[1] - '@')
			s = s[2:]
		default:
			b.WriteByte(s[0])
			s = s[1:]
		}
	}
	return b.String()
}

// failed reports whether the name is an error, which is where lsof puts one. A descriptor that has just been closed is none.
func (f lsofFile) failed() bool {
	what, why, _ := strings.Cut(f.name, ": ")
	if strings.HasPrefix(f.name, "/") || why == "FD unavailable" || why == "process unavailable" {
		return false
	}
	return f.name == "no more information" || strings.HasSuffix(what, " info error") || why != "" && slices.Contains([]string{"vnode", "socket", "pipe"}, what)
}

// gapIn says why these are not all that a process has open, if they are not.
func gapIn(files []lsofFile) error {
	if len(files) == 0 {
		return errors.New("lsof does not list it")
	}
	if i := slices.IndexFunc(files, lsofFile.failed); i >= 0 {
		return fmt.Errorf("lsof says %q", files[i].name)
	}
	return nil
}

func useOfLsof(files []lsofFile) Use {
	u := Use{Hidden: gapIn(files) != nil}
	for _, f := range files {
		switch path := f.path(); {
		case path == "":
		case f.fd == "cwd":
			u.Dir = path
		case f.fd == "0" || f.fd == "1" || f.fd == "2" || f.fd == "txt": // The last is the program, and whatever else is mapped.
			u.Files, u.Given = append(u.Files, path), append(u.Given, path)
		default:
			u.Files = append(u.Files, path)
		}
	}
	return u
}

func dirOfLsof(files []lsofFile) Dir {
	for _, f := range files {
		if path := f.path(); f.fd == "cwd" && path != "" {
			return Dir{path, !fsx.Exists(path)}
		}
	}
	return Dir{}
}

func insideOfLsof(files []lsofFile) (in Inside) {
	streams, program := map[string]*Stream{"0": &in.In, "1": &in.Out, "2": &in.Err}, ""
	for _, f := range files {
		if stream := streams[f.fd]; stream != nil {
			*stream = f.stream()
		}
		switch {
		case f.fd == "txt":
			if program == "" {
				program = f.name
			}
			in.Window = in.Window || strings.Contains(f.name, "/SystemAppearance.bundle/") || strings.Contains(f.name, "/AppKit.framework/")
		case f.kind == "FIFO":
			in.FIFO = true
		case f.kind == "REG" && (f.access == "w" || f.access == "u"):
			if info, err := os.Stat(f.path()); err == nil {
				in.Writes = append(in.Writes, Written{f.path(), info.Size(), info.ModTime()})
			}
		case f.protocol == "TCP":
			local, remote, _ := strings.Cut(f.name, "->")
			in.sockets = append(in.sockets, tcpSocket(local, remote, lastNumber(local), lastNumber(remote), f.state == "LISTEN", f.state == "ESTABLISHED"))
			if f.state == "LISTEN" && f.waiting > 0 {
				in.sockets = append(in.sockets, tcpSocket(local, "waiting", lastNumber(local), 0, false, true))
			}
		case f.protocol == "UDP" && !strings.Contains(f.name, "->"):
			in.sockets = append(in.sockets, socket{id: f.address, name: "udp " + f.name, listens: true})
		case f.kind != "unix" || f.name == "->(none)" || f.name == "no address":
		case !strings.HasPrefix(f.name, "->0x"): // It was bound to this name, which may be relative.
			in.sockets = append(in.sockets, socket{id: f.address, name: f.name, listens: true, orAccepted: true})
		case streams[f.fd] == nil:
			// lsof does not say what the other end is called, so it may be a server's.
			in.sockets = append(in.sockets, socket{id: f.address, peer: f.name[len("->"):], peerName: f.name})
		}
	}
	// Every framework build of Python runs as Python.app.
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
		s.File = f.path()
	}
	s.HungUp = f.name == "(revoked)"
	return s
}

func lastNumber(address string) int {
	n, _ := strconv.Atoi(address[strings.LastIndexByte(address, ':')+1:])
	return n
}
