package proc

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// Connections lists those of this machine, whoever's they are.
func Connections(ctx context.Context) (all []Connection, _ error) {
	const local, remote, state = 3, 4, 5
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	out, err := exec.CommandContext(ctx, "/usr/sbin/netstat", "-anWp", "tcp").Output()
	if err != nil {
		return nil, fmt.Errorf("netstat: %w", err)
	}
	for line := range strings.Lines(string(out)) {
		if f := strings.Fields(line); len(f) > state && f[state] == "ESTABLISHED" {
			all = append(all, Connection{Local: addressOf(f[local]), Remote: addressOf(f[remote])})
		}
	}
	return all, nil
}

// addressOf reads one whose port follows a dot.
func addressOf(text string) netip.AddrPort {
	dot := strings.LastIndexByte(text, '.')
	address, _ := netip.ParseAddr(text[:max(dot, 0)])
	port, _ := strconv.ParseUint(text[dot+1:], 10, 16)
	return netip.AddrPortFrom(address, uint16(port))
}

// TrafficOf fails: no container is a process of this machine.
func TrafficOf(int) (Traffic, error) { return Traffic{}, errors.ErrUnsupported }
