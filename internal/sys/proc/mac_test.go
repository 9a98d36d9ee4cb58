package proc

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/janitor/janitor/internal/testenv"
)

// fields writes a sample as lsof does. The samples are shaped after Apple's dproc.c, dfile.c and dsock.c.
var fields = strings.NewReplacer("|", "\x00", "\n", "\x00\n").Replace

func TestLsofShowsLostEndsAndClients(t *testing.T) {
	files := lsofFiles(fields(`p7
fcwd|a |tDIR|n/no/such/directory
ftxt|a |tREG|n/Library/Python.app/Contents/MacOS/Python
f0|au|tunix|d0xa|n->(none)
f1|a |tPIPE|d0xb|n
f2|a |tPIPE|d0xc|n->0xd
f5|au|tIPv4|d0x1|PTCP|n*:3000|TST=LISTEN|TSO=ACCEPTCONN,PQLEN=0,QLEN=0,QLIM=128|TSS=NBIO
f6|au|tIPv4|d0x2|PTCP|n127.0.0.1:3000->127.0.0.1:5555|TST=ESTABLISHED
p8
ftxt|a |tREG|n/Applications/Editor.app/Contents/MacOS/Editor
f0|au|tunix|d0xe|n->0xf
f1|au|tIPv4|d0x3|PTCP|n127.0.0.1:5555->127.0.0.1:3000|TST=ESTABLISHED
p9
ftxt|a |tREG|n/opt/homebrew/bin/mpv
ftxt|a |tREG|n/System/Library/CoreServices/SystemAppearance.bundle/Contents/Resources/Aqua.car
f3|au|tIPv4|d0x4|PTCP|n*:80|TST=LISTEN|TSO=ACCEPTCONN,PQLEN=0,QLEN=1,QLIM=128
`))
	server, client, player := insideOfLsof(files[7]), insideOfLsof(files[8]), insideOfLsof(files[9])
	if !server.In.Lost || !server.Out.Lost || server.Err.Lost || client.In.Lost || !dirOfLsof(files[7]).Deleted {
		t.Errorf("read %+v and %+v", server, client)
	}
	if c := ContactOf([]Inside{server}); c.Clients != 1 || !slices.Equal(c.Ports, []int{3000}) {
		t.Errorf("alone, the server has %+v", c)
	}
	if c := ContactOf([]Inside{server, client}); c.Clients != 0 {
		t.Errorf("with its client, the server has %+v", c)
	}
	if c := ContactOf([]Inside{player}); c.Clients != 1 {
		t.Errorf("with a client that waits, it has %+v", c)
	}
	if server.App || !client.App || client.Window || player.App || !player.Window {
		t.Errorf("read %+v, %+v and %+v", server, client, player)
	}
}

func TestLsofShowsTheClientsOfAForkingServer(t *testing.T) {
	for _, name := range []string{"/tmp/.s.PGSQL.5432", "db.sock"} {
		files := lsofFiles(fields(strings.ReplaceAll("p1\nf7|tunix|d0xa|nNAME\np2\nf7|tunix|d0xa|nNAME\np3\nf9|tunix|d0xb|nNAME\n", "NAME", name)))
		group := []Inside{insideOfLsof(files[1]), insideOfLsof(files[2]), insideOfLsof(files[3])}
		if idle, busy := ContactOf(group[:2]), ContactOf(group); !idle.Listens || idle.Clients != 0 || busy.Clients != 1 {
			t.Errorf("on %s it has %+v, and with a client %+v", name, idle, busy)
		}
	}
}

func TestLsofEscapesNames(t *testing.T) {
	s := testenv.New(t)
	for escaped, name := range map[string]string{`d\xc3\xa9j\xc3\xa0 vu`: "déjà vu", `a\nb\\x41`: "a\nb\\x41", "a^Ab": "a\x01b", "a^B": "a^B"} {
		path := s.Write(name+"/log", "")
		files := lsofFiles(fields(fmt.Sprintf("p1\nfcwd|tDIR|n%s\nf1|aw|tREG|n%[1]s/log\n", s.Root+"/"+escaped)))[1]
		want := Use{Dir: s.Path(name), Files: []string{path}, Given: []string{path}}
		if u, dir, in := useOfLsof(files), dirOfLsof(files), insideOfLsof(files); !reflect.DeepEqual(u, want) || dir != (Dir{Path: want.Dir}) || len(in.Writes) != 1 {
			t.Errorf("%s gave %#v, %+v and %+v", escaped, u, dir, in)
		}
	}
}

func procArgsOf(program string, count uint32, words string) []byte {
	return append(binary.NativeEndian.AppendUint32(nil, count), program+"\x00\x00\x00"+words...)
}

// macWith has this process, and one other that runs program and of which lsof says lines.
func macWith(other Process, program, lines string) Mac {
	return Mac{
		Run: func(context.Context, string, ...string) (string, error) {
			return fields(fmt.Sprintf("p%d\nfcwd|tDIR|n/\np%d\n%s\n", os.Getpid(), other.PID, lines)), nil
		},
		List:     func() ([]Own, error) { return []Own{{Process: other}}, nil },
		ProcArgs: func(int) ([]byte, error) { return procArgsOf(program, 1, "x\x00"), nil },
	}
}

func sleeper(s *testenv.Sandbox) Process {
	p, err := Find(s.Sleeper().Cmd.Process.Pid)
	s.Must(err)
	return p
}

func TestWhatLsofCannotReadIsNotUnused(t *testing.T) {
	s := testenv.New(t)
	p := sleeper(s)
	for lines, hidden := range map[string]bool{
		"": true,
		"fcwd|a |ncwd!rtd info error: Operation not permitted": true,
		"ftxt|a |nregion info error: Operation not permitted":  true,
		"ferr|a |nFD info error: Operation not permitted":      true,
		"f3|a |nno more information":                           true,
		"f3|a |nvnode: Permission denied":                      true,
		"f3|a |nsocket: Operation not permitted":               true,
		"f1|a |npipe: Operation not permitted":                 true,
		"f3|a |nvnode: FD unavailable":                         false,
		"f0|a |n(revoked)":                                     false,
		"f3|ar|tREG|n/a/FD info error: b":                      false,
	} {
		for program, ours := range map[string]bool{"/opt/homebrew/bin/node": true, "/usr/libexec/trustd": false} {
			m := macWith(p, program, lines)
			uses, err := m.uses(t.Context(), WithFiles, nil)
			s.Must(err)
			if u, in := uses[0], m.inspect(t.Context(), []Process{p})[0]; u.Hidden != hidden || u.Mine != (hidden && ours) || (in.Unreadable != nil) != hidden {
				t.Errorf("%q of %s gave %#v and %v", lines, program, u, in.Unreadable)
			}
		}
	}
}

func TestAnLsofThatListsOnlyUsIsBlind(t *testing.T) {
	probe, err := Plant()
	if err != nil {
		t.Fatal(err)
	}
	defer probe.Close()
	see := func() []error {
		return []error{probe.SeesFile(t.Context()), probe.SeesSocket(t.Context()), SeesParent(t.Context())}
	}
	if err := errors.Join(see()...); err != nil {
		t.Error(err)
	}
	defer func(was reader) { system = was }(system)
	ReadAs(macWith(probe.Process, "/bin/sh", ""))
	if errs := see(); slices.Contains(errs, nil) {
		t.Errorf("the checks gave %v", errs)
	}
}

func TestProcArgs(t *testing.T) {
	for _, c := range []struct {
		count uint32
		words string
		args  []string
		blank bool
	}{
		{3, "sh\x00\x00x\x00HOME=/h\x00MARK=1\x00\x00\x00ptr_munge=\x00", []string{"sh", "", "x"}, false},
		{4, "npm run dev\x00\x00\x00\x00\x00\x00\x00\x00HOME=/h\x00MARK=1\x00", []string{"npm run dev"}, false},
		{2, "sleep\x009\x00", []string{"sleep", "9"}, true},
	} {
		m := macWith(Process{PID: 7}, "", "")
		m.ProcArgs = func(int) ([]byte, error) { return procArgsOf("/bin/x", c.count, c.words), nil }
		args, _ := m.args(7)
		all, _ := m.own(filter{homes: []string{"/h"}, variables: []string{"MARK"}}, func(int) bool { return true })
		if o := all[0]; !slices.Equal(args, c.args) || o.PID != 7 || o.Outside || o.Blank != c.blank || (o.Env["MARK"] == "") != c.blank {
			t.Errorf("%q gave %q and %#v", c.words, args, o)
		}
	}
}

func TestMemoryIsTheFootprintIfTheLayoutHolds(t *testing.T) {
	var r Rusage
	if got := []uintptr{unsafe.Offsetof(r.User), unsafe.Offsetof(r.Footprint), unsafe.Offsetof(r.ChildUser), unsafe.Offsetof(r.Read), unsafe.Sizeof(r)}; !slices.Equal(got, []uintptr{16, 72, 96, 144, 160}) {
		t.Errorf("the layout is %v", got)
	}
	for ours, want := range map[uint64]Usage{10 << 20: {Memory: 5 << 20, Ran: 7}, 1 << 50: {Memory: 2 << 20}, 0: {Memory: 2 << 20}} {
		m := Mac{
			Run: func(context.Context, string, ...string) (string, error) {
				return fmt.Sprintf("%d 10240 0:00.01\n 99999999  2048 61:02.50\n", os.Getpid()), nil
			},
			Rusage: func(pid int) (Rusage, error) {
				if pid == os.Getpid() {
					return Rusage{Resident: ours, Footprint: ours}, nil
				}
				return Rusage{Resident: 2 << 20, Footprint: 5 << 20, ChildUser: 7}, nil
			},
		}
		want.CPU = 61*time.Minute + 2500*time.Millisecond
		if got, err := m.measure(t.Context(), []Process{{PID: 99999999}}); err != nil || got[0] != want {
			t.Errorf("with %d bytes of our own it gave %+v, %v", ours, got, err)
		}
	}
}

func TestAMacIsTheSameMachineUnderAnotherName(t *testing.T) {
	defer func(was func() (Place, error)) { here = was }(here)
	for namespace, want := range map[string]State{"": Gone, "pid:[1]": Elsewhere} {
		here = func() (Place, error) { return Place{Host: "cafe.local", Boot: "b", Namespace: namespace}, nil }
		if got := (Identity{PID: 99999999, Place: Place{Host: "home.local", Boot: "b", Namespace: namespace}}).Check(time.Now()); got != want {
			t.Errorf("in the namespace %q a dead owner is %v", namespace, got)
		}
	}
}

func FuzzMac(f *testing.F) {
	f.Add(fields("p12\nfcwd|n/Users/a/d\\xc3\\xa9^A\nf3|n->0x1f\n"))
	f.Add("\x02\x00\x00\x00/bin/x\x00\x00a\x00\x00A=b")
	f.Fuzz(func(t *testing.T, text string) {
		for _, files := range lsofFiles(text) {
			if u := useOfLsof(files); slices.ContainsFunc(u.Files, func(path string) bool { return !strings.HasPrefix(path, "/") }) {
				t.Errorf("a file is not a path: %q", u.Files)
			}
		}
		if _, args, env, _ := (Mac{ProcArgs: func(int) ([]byte, error) { return []byte(text), nil }}).command(1); len(args)+len(env) > len(text) {
			t.Errorf("got %q and %q", args, env)
		}
	})
}
