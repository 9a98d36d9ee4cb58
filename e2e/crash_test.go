package e2e

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/testenv"
)

// crasher kills a command at a random moment of its work.
type crasher struct {
	project
	random *rand.Rand
	// killed says that the command had not ended by itself.
	killed bool
}

// timed runs janitor to its end, to learn how long the same work takes on this machine now.
func (c *crasher) timed(args ...string) (testenv.Result, time.Duration) {
	start := time.Now()
	return c.Janitor(args...).Exits(0), time.Since(start)
}

// crash sends SIGKILL within span, to janitor alone or to its whole process group.
// It returns a function that waits for any child that was left running.
func (c *crasher) crash(span time.Duration, args ...string) (awaitOrphans func()) {
	// Every descendant inherits this pipe, so its end is the end of them all.
	ended, alive, err := os.Pipe()
	c.Must(err)
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	c.Must(err)
	defer null.Close()
	cmd := c.Command("janitor", args...)
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = null, null, append(make([]*os.File, 20), alive)
	p := c.Start(cmd)
	c.Must(alive.Close())
	time.Sleep(time.Duration(c.random.Float64() * float64(span)))
	if c.random.IntN(2) == 0 {
		p.KillGroup()
	}
	p.Signal(syscall.SIGKILL)
	c.killed = p.Wait().Status == -1
	return func() {
		defer ended.Close()
		_, err := io.Copy(io.Discard, ended)
		c.Must(err)
	}
}

// leftovers is dead things of every sort that a sweep treats differently.
type leftovers struct {
	runs    []testenv.Run
	orphans []string
}

func (c *crasher) leak() (l leftovers) {
	owner := c.Sleeper()
	l.runs = []testenv.Run{begin(c.Sandbox, "--owner-pid", owner.PID()), c.ShellRun("1-Dead00", old), c.ShellRun("2-Dead00", old)}
	owner.KillGroup()
	for i := range 100 {
		l.orphans = append(l.orphans, c.Write(fmt.Sprintf("%s/cross-review-pr%d.Orphan", c.Tmp, i), fmt.Sprint(i)))
	}
	c.Age(old, l.orphans...)
	if c.random.IntN(2) == 0 {
		c.Git("pack-refs", "--all")
	}
	return l
}

// age makes what an undo has restored dead again.
func (c *crasher) age(l leftovers) {
	c.Age(old, l.orphans...)
	for _, run := range l.runs {
		c.Age(old, run.Marker, run.Diff)
	}
}

// undoAll undoes until nothing is left to undo.
func (c *crasher) undoAll() {
	for undos := 0; ; undos++ {
		result := c.Janitor("undo")
		if result.Status == 1 && strings.Contains(result.Stderr, "nothing to undo") {
			break
		}
		if result.Exits(0); undos > 3 {
			c.T.Fatal("undo does not come to an end")
		}
	}
}

// restores checks that, after the harshest gc, undo alone brings everything back for good.
func (c *crasher) restores(l leftovers) {
	gc(c.Repo)
	c.undoAll()
	c.Janitor("reap").Exits(0).Prints("Nothing to do")
	c.Whole(l.runs...)
	for i, path := range l.orphans {
		if got := c.Read(path); got != fmt.Sprint(i) {
			c.T.Errorf("%s came back as %q", path, got)
		}
	}
}

func (c *crasher) duringReap() {
	l := c.leak()
	_, span := c.timed("reap")
	c.Janitor("undo").Exits(0)
	c.age(l)
	awaitOrphans := c.crash(span, "reap")
	c.Janitor("reap").Exits(0) // At once: a git that is still running must not be in the way.
	awaitOrphans()
	c.Reaped(l.runs...)
	c.Gone(l.orphans...)
	c.restores(l)
}

func (c *crasher) duringUndo() {
	l := c.leak()
	_, span := c.timed("reap")
	awaitOrphans := c.crash(span, "undo")
	c.Janitor("reap").Exits(0)
	awaitOrphans()
	c.restores(l)
}

func (c *crasher) duringBegin(live testenv.Run) {
	l := c.leak()
	owner := c.Sleeper()
	args := []string{"run", "begin", "--pr", "7", "--format", "json", "--owner-pid", owner.PID()}
	result, span := c.timed(args...)
	c.Janitor("run", "end", parseRun(c.Sandbox, result).Key).Exits(0)
	c.Janitor("undo").Exits(0)
	c.age(l)
	c.crash(span, args...)()
	owner.KillGroup()
	// Killed between its creation and its first line, a marker is empty, and lives by its mtime.
	all, _ := filepath.Glob(c.CommonDir + "/cr-runs/7-*")
	for _, marker := range all {
		if marker != live.Marker && c.Read(marker) == "" {
			c.Age(old, marker)
		}
	}
	c.Janitor("reap").Exits(0)
	markers, _ := filepath.Glob(c.CommonDir + "/cr-runs/*")
	diffs, _ := filepath.Glob(c.Tmp + "/cross-review-*")
	if refs := c.Refs("refs/cr"); len(markers) != 1 || len(diffs) != 1 || len(refs) != 2 {
		c.T.Errorf("more than the live run is left: %v %v %v", markers, diffs, refs)
	}
	c.restores(l)
}

func TestKill9(t *testing.T) {
	var killed atomic.Int32
	rounds := seeds(t, "SOAK_CRASHES", 18)
	t.Cleanup(func() {
		if t.Logf("%d of %d commands were killed before they ended", killed.Load(), len(rounds)); killed.Load() == 0 {
			t.Error("the test proved nothing")
		}
	})
	for _, seed := range rounds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			c := &crasher{project: newProject(t), random: rand.New(rand.NewPCG(seed, 0))}
			live := begin(c.Sandbox)
			[]func(){c.duringReap, c.duringUndo, func() { c.duringBegin(live) }}[seed%3]()
			c.Whole(live)
			fsck(c.Repo)
			if c.killed {
				killed.Add(1)
			}
		})
	}
}

// TestKill9AtEachGitCommand leaves nothing to chance at the steps that matter most.
func TestKill9AtEachGitCommand(t *testing.T) {
	for _, verb := range []string{"cat-file", "hash-object", "update-ref"} {
		t.Run(verb, func(t *testing.T) {
			c := &crasher{project: newProject(t), random: rand.New(rand.NewPCG(1, 0))}
			l := c.leak()
			// The git that janitor leaves behind goes on, and is slow about it.
			wrapGit(c.Sandbox, `case "$*" in *`+verb+`*) exec >/dev/null 2>&1; kill -9 $PPID; sleep 0.2;; esac`).Janitor("reap").Exits(-1)
			c.Janitor("reap").Exits(0)
			c.Reaped(l.runs...)
			c.restores(l)
			fsck(c.Repo)
		})
	}
}
