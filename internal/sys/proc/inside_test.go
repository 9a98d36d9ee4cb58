package proc

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestLsofShowsLostEndsAndClients(t *testing.T) {
	files := lsofFiles(strings.NewReplacer("|", "\x00", "\n", "\x00\n").Replace(`p7
fcwd|tDIR|n/no/such/directory
ftxt|tREG|n/Library/Python.app/Contents/MacOS/Python
f0|tunix|d0xa|n->(none)
f1|tPIPE|d0xb|n
f2|tPIPE|d0xc|n->0xd
f5|tIPv4|PTCP|n*:3000|TST=LISTEN|TQR=0
f6|tIPv4|PTCP|n127.0.0.1:3000->127.0.0.1:5555|TST=ESTABLISHED
p8
ftxt|tREG|n/Applications/Editor.app/Contents/MacOS/Editor
f0|tunix|d0xe|n->0xf
f3|tIPv4|PTCP|n127.0.0.1:5555->127.0.0.1:3000|TST=ESTABLISHED
`))
	server, client := insideOfLsof(files[7]), insideOfLsof(files[8])
	if !server.In.Lost || !server.Out.Lost || server.Err.Lost || client.In.Lost || !dirOfLsof(files[7]).Deleted {
		t.Errorf("read %+v and %+v", server, client)
	}
	if c := ContactOf([]Inside{server}); c.Clients != 1 || server.App || !slices.Equal(c.Ports, []int{3000}) {
		t.Errorf("alone, the server has %+v", c)
	}
	if c := ContactOf([]Inside{server, client}); c.Clients != 0 || !client.App {
		t.Errorf("with its client, the server has %+v", c)
	}
	if u := usageOfPS("  7  2048 61:02.50\n")[7]; u.Memory != 2<<20 || u.CPU != 61*time.Minute+2500*time.Millisecond {
		t.Errorf("the usage is %+v", u)
	}
}
