package proc

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"net/netip"
	"os"
	"strconv"
	"strings"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// Connections lists those of this machine, whoever's they are.
func Connections(context.Context) ([]Connection, error) { return connectionsOf(os.Getpid()) }

// TrafficOf reads the network namespace of a process, which anyone may.
func TrafficOf(pid int) (t Traffic, _ error) {
	snmp, err := readFile(procPath(pid, "net/snmp"))
	if err != nil {
		return t, err
	}
	var names []string
	counts := map[string]int64{}
	for line := range strings.Lines(string(snmp)) {
		switch {
		case !strings.HasPrefix(line, "Tcp:"):
		case names == nil:
			names = strings.Fields(line)
		default:
			for i, value := range strings.Fields(line) {
				counts[names[min(i, len(names)-1)]], _ = strconv.ParseInt(value, 10, 64)
			}
		}
	}
	t.Surplus = counts["PassiveOpens"] - counts["ActiveOpens"] + counts["AttemptFails"]
	// Each list of sockets walks the table of the whole machine, which takes milliseconds.
	if counts["CurrEstab"] > 0 {
		t.Connections, err = connectionsOf(pid)
	}
	return t, err
}

func connectionsOf(pid int) (all []Connection, _ error) {
	const local, remote, state = 1, 2, 3
	listening := map[uint16]bool{}
	for _, name := range [...]string{"net/tcp", "net/tcp6"} {
		table, err := readFile(procPath(pid, name))
		if err != nil && !fsx.Missing(err) {
			return nil, err
		}
		for line := range strings.Lines(string(table)) {
			f := strings.Fields(line)
			if len(f) <= state {
				continue
			}
			switch code, _ := strconv.ParseUint(f[state], 16, 8); code {
			case stateListen:
				listening[addressOf(f[local]).Port()] = true
			case stateEstablished:
				all = append(all, Connection{Local: addressOf(f[local]), Remote: addressOf(f[remote])})
			}
		}
	}
	for i := range all {
		all[i].Accepted = listening[all[i].Local.Port()]
	}
	return all, nil
}

// addressOf reads one as the kernel prints it: in words of four bytes, each as a number.
func addressOf(text string) netip.AddrPort {
	host, digits, _ := strings.Cut(text, ":")
	raw, _ := hex.DecodeString(host)
	for i := 0; i+4 <= len(raw); i += 4 {
		binary.NativeEndian.PutUint32(raw[i:], binary.BigEndian.Uint32(raw[i:]))
	}
	address, _ := netip.AddrFromSlice(raw)
	port, _ := strconv.ParseUint(digits, 16, 16)
	return netip.AddrPortFrom(address.Unmap(), uint16(port))
}
