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
	// Terminal says that it is a terminal, and HungUp that it was one whose window or connection has closed.
	Terminal, HungUp bool
	// File is the path of a regular file.
	File string
	// Channel names its end of a pipe or a unix socket, and Peer the other. Lost says that no process has that.
	Channel, Peer string
	Socket, Lost  bool
}

// Written is a regular file that is open for writing.
type Written struct {
	Path    string
	Size    int64
	Changed time.Time
}

// Inside is what one process has open. It is the zero value for one that has ended.
type Inside struct {
	In, Out, Err Stream
	Writes       []Written
	// FIFO says that it has a named pipe open, or waits to open one.
	FIFO bool
	// App says that its program is in a macOS application, and Window that it has loaded what macOS draws windows with.
	App, Window bool
	// Unreadable is why the rest is not known.
	Unreadable error

	sockets []socket
}

// socket is a TCP socket or a unix one.
type socket struct {
	// id and peer name its two ends. The peer is empty unless it is connected.
	id, peer string
	// name is its own address, which one that was accepted shares with its listener: a path, or a colon and the port.
	name, peerName string
	port           int
	listens        bool
	// orAccepted says that the system shows a listener and what that has accepted alike.
	orAccepted bool
}

// Inspect reads what the processes have open, in their order.
func Inspect(ctx context.Context, processes []Process) []Inside {
	if len(processes) == 0 {
		return nil
	}
	return system.inspect(ctx, processes)
}

// Dirs reads the processes' working directories, in their order. One that cannot be read has no path.
func Dirs(ctx context.Context, processes []Process) []Dir {
	if len(processes) == 0 {
		return nil
	}
	return system.dirs(ctx, processes)
}

// Outputs reads the paths of the processes' standard outputs, in their order. It is empty for one that has none.
func Outputs(ctx context.Context, processes []Process) []string {
	if len(processes) == 0 {
		return nil
	}
	return system.outputs(ctx, processes)
}

// Usage is what a process costs.
type Usage struct {
	// Memory is in bytes.
	Memory int64
	// CPU is all that it has used so far, with the children that it has waited for.
	CPU time.Duration
	// Ran is its threads' time on a CPU to the nanosecond, so that each context switch shows in it.
	// IO is the bytes and the calls of its reads and writes. Exact says that the system gives both.
	Ran   time.Duration
	IO    int64
	Exact bool
}

// Measure reads the usage of processes, in their order. It is zero for one that
// has ended. Memory that several share counts for each by its share, where the system gives that.
func Measure(ctx context.Context, processes []Process) ([]Usage, error) {
	if len(processes) == 0 {
		return nil, nil
	}
	return system.measure(ctx, processes)
}

// Contact is how a group of processes is connected with the rest of the world.
type Contact struct {
	// Ports is the TCP ports that they listen on, in order.
	Ports []int
	// Listens says that they listen on anything.
	Listens bool
	// Clients counts the connections to their listeners from outside the group.
	Clients int
	// Calls says that one is connected to a listener outside the group.
	Calls bool
	// Displays names the displays outside the group that they are connected to.
	Displays []string
}

// Ends names both ends of each of the process's connections: its own, and the other.
func (in Inside) Ends() (ends, peers []string) {
	for _, s := range in.sockets {
		if s.peer != "" {
			ends, peers = append(ends, s.id), append(peers, s.peer)
		}
	}
	return ends, peers
}

// Listeners names what the process listens on, as [Contact.Displays] does.
func (in Inside) Listeners() (names []string) {
	for _, s := range in.sockets {
		if s.listens {
			names = append(names, s.name)
		}
	}
	return names
}

// ContactOf joins what the processes of a group have open.
func ContactOf(group []Inside) (c Contact) {
	all, listening := map[string]socket{}, map[string]bool{}
	for _, in := range group {
		for _, s := range in.sockets {
			all[s.id] = s
			if s.listens && s.name != "" {
				listening[s.name] = true
			}
		}
	}
	c.Listens = len(listening) > 0
	met := map[string]bool{}
	for _, s := range all {
		_, within := all[s.peer]
		switch {
		case s.orAccepted && met[s.name]: // Only one of a name is the listener, whichever process has it.
			c.Clients++
		case s.orAccepted:
			met[s.name] = true
		case s.listens && s.port != 0:
			c.Ports = append(c.Ports, s.port)
		case s.peer == "" || within:
		case listening[s.name]:
			c.Clients++
		case isDisplay(s.peerName):
			c.Displays = append(c.Displays, s.peerName)
		case s.peerName != "":
			c.Calls = true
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
