package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
)

// janitor is a contender that must print a text.
func janitor(s *testenv.Sandbox, name, prints string, args ...string) contender {
	return contender{
		name:    name,
		command: func() *exec.Cmd { return s.Command("janitor", args...) },
		check: func(stdout string) {
			if !strings.Contains(stdout, prints) {
				s.T.Errorf("want %q in:\n%.1000s", prints, stdout)
			}
		},
	}
}

// rival is a contender whose output says nothing.
func rival(s *testenv.Sandbox, name, program string, args ...string) contender {
	return contender{name: name, command: func() *exec.Cmd { return s.Command(program, args...) }, check: func(string) {}}
}

// given has the contenders start from the same work and end with the same check.
func given(prepare, check func(), contenders ...contender) []contender {
	for i, c := range contenders {
		contenders[i].prepare = func() {
			prepare()
			syscall.Sync() // Or the run would pay for writing out its own preparation.
		}
		contenders[i].check = func(stdout string) {
			c.check(stdout)
			check()
		}
	}
	return contenders
}

func shellReaper(s *testenv.Sandbox) contender {
	script, err := filepath.Abs("shell-reaper.sh")
	s.Must(err)
	return rival(s, "shell", script)
}

func BenchmarkNothingToReap(b *testing.B) {
	for _, runs := range []int{0, 3} {
		b.Run(fmt.Sprintf("live-runs=%d", runs), func(b *testing.B) {
			r := testenv.New(b).Repo("repo")
			var live []testenv.Run
			for i := range runs {
				live = append(live, r.ShellRun(fmt.Sprint(i, "-Live00"), 0))
			}
			got := race(b, 301, janitor(r.Sandbox, "janitor", "Nothing to do", "reap"), shellReaper(r.Sandbox))
			if 3*got[0].time > 2*got[1].time {
				b.Errorf("over the budget: it took %v, and the shell reaper %v", got[0].time, got[1].time)
			}
			r.Whole(live...)
		})
	}
}

// idleHook answers an event of a session that has no run, beside one that has.
func idleHook(r *testenv.Repo, name, program string) contender {
	r.With("CLAUDE_CODE_SESSION_ID=other").Run(program, "run", "begin", "--pr", "7", "--no-fetch").Exits(0)
	event, err := os.Open(r.Write("../event.json", fmt.Sprintf(`{"hook_event_name":"PreToolUse","session_id":"a","cwd":%q}`, r.Dir)))
	r.Must(err)
	r.T.Cleanup(func() { _ = event.Close() })
	return contender{
		name: name,
		command: func() *exec.Cmd {
			_, err := event.Seek(0, 0)
			r.Must(err)
			cmd := r.Command(program, "hook")
			cmd.Stdin = event
			return cmd
		},
		check: func(stdout string) {
			if read, _ := event.Seek(0, 1); read == 0 || stdout != "" {
				r.T.Errorf("the hook read %d bytes and printed %q", read, stdout)
			}
		},
	}
}

func BenchmarkHook(b *testing.B) {
	r := testenv.New(b).Repo("repo")
	got := race(b, 1001, idleHook(r, "janitor", "janitor"), rival(r.Sandbox, "one-rev-parse", "git", "rev-parse", "--git-common-dir"))
	if got[0].time > 3*got[1].time {
		b.Errorf("over the budget: it took %v, and one git rev-parse %v", got[0].time, got[1].time)
	}
}

// deadRefs lays out refs that have no marker, on a hundred commits, beside one live run.
type deadRefs struct {
	*testenv.Repo
	live    testenv.Run
	count   int
	packed  bool
	commits []string
}

func newDeadRefs(b *testing.B, count int, packed bool) deadRefs {
	r := testenv.New(b).Repo("repo")
	d := deadRefs{Repo: r, live: r.ShellRun("1-Live00", 0), count: count, packed: packed}
	for i := range 100 {
		d.commits = append(d.commits, r.Git("commit-tree", "-m", fmt.Sprint(i), "HEAD^{tree}"))
	}
	return d
}

func (d deadRefs) each(visit func(name, oid string)) {
	for i := range d.count {
		visit(fmt.Sprintf("refs/cr/pr%07d-ABC123", i), d.commits[i%len(d.commits)])
	}
}

func (d deadRefs) prepare() {
	d.Janitor("trash", "empty").Exits(0)
	if !d.packed {
		d.each(func(name, oid string) { d.Must(os.WriteFile(d.CommonDir+"/"+name, []byte(oid+"\n"), 0o644)) })
		return
	}
	var packed strings.Builder
	packed.WriteString("# pack-refs with: peeled fully-peeled sorted \n")
	d.each(func(name, oid string) { packed.WriteString(oid + " " + name + "\n") })
	d.Write(d.CommonDir+"/packed-refs", packed.String())
}

func (d deadRefs) check() {
	if left := len(d.Refs("refs/cr")); left != 2 {
		d.T.Errorf("%d refs are left", left)
	}
	d.Whole(d.live)
}

func (d deadRefs) janitor(name string) contender {
	return janitor(d.Sandbox, name, fmt.Sprintf("%d reaped, 4 live", d.count), "reap")
}

func BenchmarkRefsBesideShell(b *testing.B) {
	d := newDeadRefs(b, 1000, true)
	race(b, 7, given(d.prepare, d.check, d.janitor("janitor"), shellReaper(d.Sandbox))...)
}

func BenchmarkRefsBesideGit(b *testing.B) {
	for _, packed := range []bool{true, false} {
		b.Run(fmt.Sprint("packed=", packed), func(b *testing.B) {
			d := newDeadRefs(b, 10000, packed)
			var script strings.Builder
			d.each(func(name, oid string) { script.WriteString("delete " + name + " " + oid + "\n") })
			bare := rival(d.Sandbox, "git", "git")
			bare.command = func() *exec.Cmd {
				cmd := d.Command("git", "update-ref", "--stdin")
				cmd.Stdin = strings.NewReader(script.String())
				return cmd
			}
			race(b, 9, given(d.prepare, d.check, d.janitor("janitor"), bare)...)
		})
	}
}
