package proc

import (
	"encoding/binary"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// network is the TCP and unix sockets of our network namespace.
type network struct {
	namespace string
	byInode   map[string]listed
	// waiting has, by the listener's name, the connections that it has not accepted yet.
	waiting map[string][]socket
}

type listed struct {
	socket
	// lost says that the other end of a unix socket has been closed.
	lost bool
}

// The states of a socket, as in <net/tcp_states.h>.
const (
	stateEstablished = 1
	stateListen      = 10
)

func readNetwork() (*network, error) {
	n := &network{byInode: map[string]listed{}, waiting: map[string][]socket{}}
	n.namespace, _ = os.Readlink("/proc/self/ns/net") // A kernel without namespaces has no such link for any process.
	for _, name := range [...]string{"tcp", "tcp6"} {
		table, err := readFile("/proc/self/net/" + name)
		if err != nil && !fsx.Missing(err) {
			return nil, err
		}
		n.addTCP(string(table))
	}
	if err := n.addUnix(); err != nil {
		return nil, fmt.Errorf("cannot list the unix sockets: %w", err)
	}
	return n, nil
}

func (n *network) addTCP(table string) {
	const local, remote, state, inode = 1, 2, 3, 9
	// An IPv6 listener sees an IPv4 client under a mapped address.
	plain := func(address string) string { return strings.TrimPrefix(address, "0000000000000000FFFF0000") }
	portOf := func(address string) int {
		port, _ := strconv.ParseUint(address[strings.IndexByte(address, ':')+1:], 16, 16)
		return int(port)
	}
	for line := range strings.Lines(table) {
		f := strings.Fields(line)
		if len(f) <= inode {
			continue
		}
		code, _ := strconv.ParseUint(f[state], 16, 8)
		s := tcpSocket(plain(f[local]), plain(f[remote]), portOf(f[local]), portOf(f[remote]), code == stateListen, code == stateEstablished)
		if f[inode] != "0" {
			n.byInode[f[inode]] = listed{socket: s}
		} else if s.peer != "" {
			n.waiting[s.name] = append(n.waiting[s.name], s)
		}
	}
}

// From <linux/unix_diag.h>. /proc/net/unix does not show peers.
const (
	showName, showPeer                = 1, 4
	attrName, attrPeer, attrShutdown  = 0, 2, 6
	diagRequestSize, diagResponseSize = 24, 16
	bothWays                          = 3
)

func (n *network) addUnix() error {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(fd) }()
	request, order := make([]byte, unix.NLMSG_HDRLEN+diagRequestSize), binary.NativeEndian
	order.PutUint32(request, uint32(len(request)))
	order.PutUint16(request[4:], unix.SOCK_DIAG_BY_FAMILY)
	order.PutUint16(request[6:], unix.NLM_F_REQUEST|unix.NLM_F_DUMP)
	body := request[unix.NLMSG_HDRLEN:]
	body[0] = unix.AF_UNIX
	order.PutUint32(body[4:], 1<<stateEstablished|1<<stateListen)
	order.PutUint32(body[12:], showName|showPeer)
	if _, err := unix.Write(fd, request); err != nil {
		return err
	}
	for buf := make([]byte, 64<<10); ; {
		size, err := unix.Read(fd, buf)
		if err != nil {
			return err
		}
		messages, err := syscall.ParseNetlinkMessage(buf[:size])
		if err != nil {
			return err
		}
		for _, m := range messages {
			if m.Header.Type == unix.NLMSG_DONE || m.Header.Type == unix.NLMSG_ERROR {
				n.namePeers()
				return netlinkError(m.Data)
			} else if len(m.Data) >= diagResponseSize {
				s := parseUnix(m.Data)
				n.byInode[s.id] = s
			}
		}
	}
}

func netlinkError(data []byte) error {
	if len(data) < 4 || binary.NativeEndian.Uint32(data) == 0 {
		return nil
	}
	return unix.Errno(-int32(binary.NativeEndian.Uint32(data)))
}

func parseUnix(data []byte) (s listed) {
	order := binary.NativeEndian
	inode := func(b []byte) string { return strconv.FormatUint(uint64(order.Uint32(b)), 10) }
	s.id, s.listens = inode(data[4:]), data[2] == stateListen
	shut := false
	for rest := data[diagResponseSize:]; len(rest) > unix.SizeofRtAttr; {
		size := int(order.Uint16(rest))
		if size <= unix.SizeofRtAttr || size > len(rest) {
			break
		}
		switch attr, value := order.Uint16(rest[2:]), rest[unix.SizeofRtAttr:size]; {
		case attr == attrName:
			s.name = strings.Trim(string(value), "\x00")
		case attr == attrPeer && len(value) == 4 && order.Uint32(value) != 0:
			s.peer = inode(value)
		case attr == attrShutdown:
			shut = value[0] == bothWays
		}
		rest = rest[min((size+3)&^3, len(rest)):]
	}
	// A connection that is not accepted yet has no peer either, but is not shut.
	s.lost = s.peer == "" && shut
	return s
}

func (n *network) namePeers() {
	for inode, s := range n.byInode {
		if s.port == 0 && s.peer != "" {
			s.peerName = n.byInode[s.peer].name
			n.byInode[inode] = s
		}
	}
}
