package proc

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Dir is a working directory.
type Dir struct {
	Path    string
	Deleted bool
}

// Stream is what a standard descriptor leads to. For a device such as /dev/null, nothing is set.
type Stream struct {
	Terminal bool
	// File is the path of a regular file, and Changed its last change.
	File    string
	Changed time.Time
	// Channel names a pipe or a unix socket, and Lost says that no process has its other end.
	Channel string
	Lost    bool
}

// Inside is what one process has open. It is the zero value for one that has ended.
type Inside struct {
	In, Out, Err Stream
	// Unreadable is why the rest is not known.
	Unreadable error

	sockets []socket
	// app says that its program is in a macOS application.
	app bool
}

// socket is a TCP socket or a unix one.
type socket struct {
	// id and peer name its two ends. The peer is empty unless it is connected.
	id, peer string
	// name is its own address, which one that was accepted shares with its listener: a path, or a colon and the port.
	name, peerName string
	port           int
	listens        bool
}

// Inspect reads what the processes have open, in their order.
func Inspect(ctx context.Context, processes []Process) []Inside {
	if len(processes) == 0 {
		return nil
	}
	return inspect(ctx, processes)
}

// Dirs reads the processes' working directories, in their order. One that cannot be read has no path.
func Dirs(ctx context.Context, processes []Process) []Dir {
	if len(processes) == 0 {
		return nil
	}
	return readDirs(ctx, processes)
}

// Usage is what a process costs.
type Usage struct {
	// Memory is in bytes.
	Memory int64
	// CPU is all that it has used so far.
	CPU time.Duration
}

// Measure reads the usage of processes, in their order. It is zero for one that
// has ended. With proportional, which is slow, memory that several share counts
// for each by its share, where the system gives that.
func Measure(ctx context.Context, processes []Process, proportional bool) ([]Usage, error) {
	if len(processes) == 0 {
		return nil, nil
	}
	return measure(ctx, processes, proportional)
}

// Contact is how a group of processes is connected with the rest of the world.
type Contact struct {
	// Ports is the TCP ports that they listen on, in order.
	Ports []int
	// Client says that something outside the group is connected to one of their listeners.
	Client bool
	// Window says that one is connected to a display outside the group.
	Window bool
}

// ContactOf joins what the processes of a group have open.
func ContactOf(group []Inside) (c Contact) {
	var all []socket
	for _, in := range group {
		all, c.Window = append(all, in.sockets...), c.Window || in.app
	}
	within, listening := map[string]bool{}, map[string]bool{}
	for _, s := range all {
		if within[s.id] = true; s.listens && s.name != "" {
			if listening[s.name] = true; s.port != 0 {
				c.Ports = append(c.Ports, s.port)
			}
		}
	}
	for _, s := range all {
		if s.peer != "" && !within[s.peer] {
			c.Client, c.Window = c.Client || listening[s.name], c.Window || isDisplay(s.peerName)
		}
	}
	slices.Sort(c.Ports)
	c.Ports = slices.Compact(c.Ports)
	return c
}

// display matches the socket of a Wayland compositor, and the ports from which ssh forwards X.
var display = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(wayland-\d+|:60[0-6]\d)$`) })

func isDisplay(name string) bool {
	return name != "" && (strings.Contains(name, "/.X11-unix/X") || display().MatchString(filepath.Base(name)))
}

func tcpSocket(local, remote string, port, remotePort int, listens, connected bool) socket {
	s := socket{id: local + ">" + remote, name: ":" + strconv.Itoa(port), port: port, listens: listens}
	if connected {
		s.peer, s.peerName = remote+">"+local, ":"+strconv.Itoa(remotePort)
	}
	return s
}
