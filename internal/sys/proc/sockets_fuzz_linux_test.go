package proc

import (
	"slices"
	"strings"
	"testing"
)

// FuzzSockets gives the same bytes to each reader of what a process has open.
func FuzzSockets(f *testing.F) {
	f.Add(" 0: 0100007F:1F90 00000000:0000 0A 0:0 0:0 0 1000 0 4242 1\n")
	f.Add("\x01\x01\x0a\x00\x07\x00\x00\x00cookie00\x07\x00\x00\x00/s\x00\x00\x08\x00\x02\x00\x09\x00\x00\x00\x05\x00\x06\x00\x03")
	f.Add("p7\x00\nf0\x00tPIPE\x00d0x1\x00n\x00\nf5\x00PTCP\x00n*:80->a:1\x00TST=LISTEN\x00\nf6\x00tunix\x00n/s\x00\n")
	f.Add("7 1024 1:02.50\n")
	f.Fuzz(func(t *testing.T, text string) {
		n := &network{byInode: map[string]listed{}, waiting: map[string][]socket{}}
		if n.addTCP(text); len(n.byInode) > strings.Count(text, "\n")+1 {
			t.Errorf("more sockets than lines: %v", n.byInode)
		}
		if len(text) >= diagResponseSize {
			if s := parseUnix([]byte(text)); !strings.Contains(text, s.name) || s.lost && s.peer != "" {
				t.Errorf("got %+v", s)
			}
		}
		for _, files := range lsofFiles(text) {
			// A regular file would be looked up on the disk.
			files = slices.DeleteFunc(files, func(f lsofFile) bool { return f.kind == "REG" })
			if in := insideOfLsof(files); len(in.sockets) > 2*len(files) {
				t.Errorf("got %+v of %+v", in, files)
			}
		}
		for pid, usage := range usageOfPS(text) {
			if usage.Memory < 0 {
				t.Errorf("%d has %+v", pid, usage)
			}
		}
	})
}
