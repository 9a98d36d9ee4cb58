package proc

import (
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"
)

func TestTableFollowsAChild(t *testing.T) {
	cmd := exec.Command("sleep", "600")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	await := func(what string, done func(p Process, listed bool) bool) Process {
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
			table, err := ReadTable(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			if p, listed := table.Get(cmd.Process.Pid); done(p, listed) {
				return p
			}
		}
		t.Fatalf("gave up waiting until the child %s", what)
		return Process{}
	}
	p := await("sleeps", func(p Process, _ bool) bool { return p.Name == "sleep" && p.Asleep && p.Resident > 0 })
	if args, err := p.Args(); p.Parent != os.Getpid() || p.Ended() || !slices.Equal(args, cmd.Args) {
		t.Errorf("got %+v with arguments %q (%v)", p, args, err)
	}

	earlier := p
	earlier.Start--
	if err := earlier.Kill(); err != nil || !earlier.Ended() {
		t.Errorf("an earlier process with this pid should count as ended: %v", err)
	}
	await("still sleeps", func(p Process, _ bool) bool { return p.Asleep })

	if err := p.Kill(); err != nil {
		t.Fatal(err)
	}
	await("is a zombie, and so left out", func(_ Process, listed bool) bool { return !listed && p.Ended() })
}

func TestFamily(t *testing.T) {
	table := NewTable([]Process{
		{PID: 1}, {PID: 10, Parent: 1, Session: 10},
		{PID: 11, Parent: 10, Session: 10}, {PID: 12, Parent: 11, Session: 12}, {PID: 13, Parent: 1, Session: 10},
		{PID: 21, Parent: 1, Session: 20},
	})
	for root, want := range map[int][]int{10: {10, 11, 13, 12}, 11: {11, 12}, 20: {21}, 0: nil, 99: nil} {
		var got []int
		for _, p := range table.Family(root) {
			got = append(got, p.PID)
		}
		if !slices.Equal(got, want) {
			t.Errorf("the family of %d is %v, want %v", root, got, want)
		}
	}
}

func TestAddUsage(t *testing.T) {
	rows := []Process{{PID: 1}, {PID: 2}, {PID: 3}}
	addUsage(rows, "    1  1200 Ss  \n    2     8 R+\n    9    16 S\n")
	if want := []Process{{PID: 1, Asleep: true, Resident: 1200 << 10}, {PID: 2, Resident: 8 << 10}, {PID: 3}}; !slices.Equal(rows, want) {
		t.Errorf("got %#v", rows)
	}
}

func FuzzAddUsage(f *testing.F) {
	f.Add("1 1200 Ss\n")
	f.Add("1 -5 I\n1 99999999999999999999 R")
	f.Fuzz(func(t *testing.T, ps string) {
		rows := []Process{{PID: 1}}
		if addUsage(rows, ps); rows[0].Resident < 0 {
			t.Errorf("got %#v", rows)
		}
	})
}
