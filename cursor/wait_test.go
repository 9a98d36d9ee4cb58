package cursor_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
)

// busScript is a message bus whose cursor is a line number in the file "log".
// Without --since it starts from the tip. It adds the file "late" to the log
// just after it has looked, and hangs where the files "hang-*" say so.
const busScript = `
hang() { if [ -e "hang-$1" ]; then rm "hang-$1"; : >hanging; exec sleep 3600; fi; }
hang before
tip=$(($(wc -l <log))) since=${2:-$tip}
[ "$1" = --since ] || since=$tip
if [ -e late ]; then cat late >>log; rm late; fi
if [ "$since" -ge "$tip" ]; then
  echo "{\"data\": {\"messages\": [], \"cursor\": \"$tip\"}}"
  exit 1
fi
next=$((since + 1))
echo "{\"data\": {\"messages\": [\"$(sed -n "${next}p" log)\"], \"cursor\": \"$next\"}}"
hang after`

func waitFor(command ...string) []string {
	return append([]string{"cursor", "wait", "--for", "A", "--"}, command...)
}

func loopFor(command ...string) []string { return slices.Insert(waitFor(command...), 2, "--loop") }

// lostMessages sends messages at each bad moment, and returns those that were never printed.
func lostMessages(s *testenv.Sandbox) (lost []string) {
	bus, output := s.Script("bus", busScript), ""
	s.Write("log", "")
	send := func(message string) { s.Write("log", s.Read("log")+message+"\n") }
	drain := func() {
		for status := 0; status == 0; {
			r := s.Janitor(waitFor(bus)...)
			output, status = output+r.Stdout, r.Status
		}
	}
	// What a killed waiter printed is not counted: no one may have read it.
	kill := func(when string, meanwhile func(*testenv.Process)) {
		s.Write("hang-"+when, "")
		p := s.Start(s.Command("janitor", waitFor(bus)...))
		s.Eventually("the bus hangs", func() bool { return s.Exists("hanging") || p.Ended() })
		meanwhile(p)
		p.KillGroup()
		_, _ = os.Remove(s.Path("hanging")), os.Remove(s.Path("hang-"+when))
	}
	drain()
	send("between-1")
	send("between-2")
	drain()
	s.Write("late", "during-timeout\n")
	drain()
	drain()
	kill("before", func(*testenv.Process) { send("before-kill") })
	send("after-kill")
	drain()
	send("printed-then-killed")
	kill("after", func(p *testenv.Process) {
		s.Eventually("the reply is printed", func() bool { return p.Stdout.String() != "" })
	})
	drain()
	return slices.DeleteFunc(strings.Fields(s.Read("log")), func(m string) bool { return strings.Count(output, `"`+m+`"`) == 1 })
}

func TestNoMessageIsLost(t *testing.T) {
	s, _, _ := agent(t)
	if lost := lostMessages(s); len(lost) > 0 {
		t.Errorf("lost %q", lost)
	}
}

func TestMessagesAreLostWithoutACursor(t *testing.T) {
	s, _, _ := agent(t)
	if lost := lostMessages(s.With("EGG_AGENT_ROLE")); len(lost) != 6 {
		t.Errorf("lost only %q", lost)
	}
}

func TestWhatIsStored(t *testing.T) {
	s, key, _ := agent(t)
	bus := s.Script("bus", `printf %s "$1"; echo "got $3 $4" >&2; exit "$2"`)
	for _, c := range []struct {
		output     string
		status     int
		want, says string
	}{
		{`{"data":{"cursor":"new"}}`, 0, "new", ""},
		{`{"data":{"cursor":" new "}}`, 1, "new", ""},
		{`{"data":{"cursor":"new"}}`, 2, "old", ""},
		{`{"data":{"cursor":"new"}}`, 3, "old", ""},
		{`{"data":{"cursor":"new"}}`, 42, "old", ""},
		{`{"data":{"cursor":null}}`, 1, "old", ""},
		{`{"data":{"cursor":""}}`, 0, "old", ""},
		{`{"data":{"cursor":null,"since_id_stale":true}}`, 1, "", ""},
		{`{"data":{"cursor":"new","since_id_stale":true}}`, 0, "new", ""},
		{`{"data":{"cursor":7}}`, 0, "old", "not a string"},
		{`{"data":{"cursor":"a\nb"}}`, 0, "old", "corrupt"},
		{"1 message matched", 0, "old", "--json"},
	} {
		s.Must(key.Set("old"))
		r := s.Janitor(waitFor(bus, c.output, fmt.Sprint(c.status))...).Exits(c.status).Says("got --since old", c.says)
		if got, _ := key.Get(); got != c.want || r.Stdout != c.output {
			t.Errorf("stored %q, want %q, after %s", got, c.want, r)
		}
	}
}

func TestArguments(t *testing.T) {
	s, key, path := agent(t)
	passes := func(s *testenv.Sandbox, want, says string, args ...string) {
		t.Helper()
		if r := s.Janitor(waitFor(append([]string{"echo"}, args...)...)...).Exits(0).Says(says); r.Stdout != want+"\n" {
			t.Errorf("want the arguments %q in %s", want, r)
		}
	}
	s.Must(key.Set("old"))
	passes(s, "x --since old", "", "x")
	passes(s, "--since mine", "", "--since", "mine")
	passes(s, "--since=mine", "", "--since=mine")
	passes(s.With("EGG_AGENT_ROLE=a/b"), "x", "no cursor", "x")
	passes(s.With("EGG_AGENT_ROLE"), "x", "no cursor", "x")
	s.Write(path, "\xff")
	passes(s, "x", "corrupt", "x")
	s.Janitor(loopFor("./absent")...).Exits(127).Says("absent")
	s.Feed("typed", "janitor", waitFor("cat")...).Exits(0).Prints("typed")
}

func TestLoop(t *testing.T) {
	s, key, _ := agent(t)
	bus := s.Script("bus", `echo "[$*]" >>calls; n=$(($(wc -l <calls)))
echo "{\"data\":{\"cursor\":\"c$n\"}}"
exit "$(echo "$STATUSES" | cut -c $n)"`)
	loop := func(s *testenv.Sandbox, statuses string, status int, want string) {
		t.Helper()
		s.Write("calls", "")
		s.With("STATUSES=" + statuses).Janitor(loopFor(bus)...).Exits(status)
		if got := strings.ReplaceAll(s.Read("calls"), "\n", ""); got != want {
			t.Errorf("%s: called with %s, want %s", statuses, got, want)
		}
	}
	loop(s, "1210", 0, "[][--since c1][--since c1][--since c3]")
	loop(s, "23", 3, "[--since c4][--since c4]")
	holds(t, key, "c4")
	loop(s.With("EGG_WAIT_CURSOR_DIR="+bus), "10", 0, "[][--since c1]") // No file can be written.
}

func TestSignals(t *testing.T) {
	s, _, _ := agent(t)
	for _, c := range []struct {
		script string
		status []int
	}{
		{`trap 'exit 7' TERM; echo ready; while :; do sleep 0.05; done`, []int{7}},
		{`trap 'exit 1' TERM; echo ready; while :; do sleep 0.05; done`, []int{1}},
		{`echo ready; exec sleep 3600`, []int{143}},
		{`echo ready; exit 2`, []int{143, 2}}, // in the back-off, or as the poll ends
	} {
		p := s.Start(s.Command("janitor", loopFor("sh", "-c", c.script)...))
		s.Eventually("the command runs", func() bool { return p.Stdout.String() != "" })
		p.Signal(syscall.SIGTERM)
		if r := p.Wait(); !slices.Contains(c.status, r.Status) {
			t.Errorf("want %v from %s", c.status, r)
		}
	}
}

func TestUndeliveredOutputMovesNoCursor(t *testing.T) {
	s, key, _ := agent(t)
	s.Must(key.Set("old"))
	closed, pipe, err := os.Pipe()
	s.Must(err)
	defer pipe.Close()
	readOnly, err := os.Open(s.Write("file", ""))
	s.Must(err)
	defer readOnly.Close()
	s.Must(closed.Close())
	for _, stdout := range []*os.File{pipe, readOnly} {
		// It writes until it is told that no one reads, and then claims a timeout.
		cmd := s.Command("janitor", waitFor("sh", "-c", `trap '' PIPE; while echo '{"data":{"cursor":"new"}}'; do :; done; exit 1`)...)
		cmd.Stdout = stdout
		if r := s.Start(cmd).Wait(); r.Status == 0 || r.Status == 1 {
			t.Errorf("want a failure from %s", r)
		}
		holds(t, key, "old")
	}
}

func TestLargeOutputAndABackgroundProcess(t *testing.T) {
	s, key, _ := agent(t)
	reply := s.Write("reply", `{"data":{"messages":["`+strings.Repeat("x", 3<<20)+`"],"cursor":"new"}}`)
	// The background process holds the pipe until the sandbox is removed.
	r := s.Janitor(waitFor("sh", "-c", `cat "$0"; while [ -e "$0" ]; do sleep 0.1; done 2>&- &`, reply)...).Exits(0)
	if holds(t, key, "new"); r.Stdout != s.Read(reply) {
		t.Errorf("passed on %d bytes", len(r.Stdout))
	}
}
