package daemon_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/cli"
	"github.com/janitor/janitor/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m, cli.Main) }

const stale = 2 * human.Day

type watcher struct {
	*testenv.Process
	s *testenv.Sandbox
}

// watch starts a watcher whose schedule is a day away, unless the flags say otherwise.
func watch(s *testenv.Sandbox, flags ...string) watcher {
	s.T.Helper()
	s = s.With("JANITOR_WATCH_SCHEDULE=@every 1d")
	w := watcher{s.Start(s.Command("janitor", append([]string{"watch", "--log-format", "json"}, flags...)...)), s}
	s.T.Cleanup(func() {
		if s.T.Failed() {
			s.T.Log(w.Stderr.String())
		}
	})
	w.logs(`"msg":"watching"`)
	return w
}

func (w watcher) logs(text string) {
	w.s.T.Helper()
	w.s.Eventually("the watcher logs "+text, func() bool { return strings.Contains(w.Stderr.String(), text) })
}

// triggers is the cause of each sweep so far.
func (w watcher) triggers() (all []string) {
	for line := range strings.Lines(w.Stderr.String()) {
		var entry struct{ Msg, Trigger string }
		w.s.Must(json.Unmarshal([]byte(line), &entry))
		if entry.Msg == "sweep" {
			all = append(all, entry.Trigger)
		}
	}
	return all
}

func reaps(r *testenv.Repo, run testenv.Run) {
	r.T.Helper()
	r.Eventually("the refs of "+run.Key+" are reaped", func() bool {
		refs := r.Refs("refs/cr")
		return refs[run.HeadRef]+refs[run.BaseRef] == "" && !r.Exists(run.Marker)
	})
}

func newRepo(t *testing.T) *testenv.Repo {
	t.Parallel()
	return testenv.New(t).Repo("repo")
}

func TestSweepsAtStartAndWhenAMarkerGoes(t *testing.T) {
	r := newRepo(t)
	dead, live, doomed := r.ShellRun("1-aaaaaa", stale), r.ShellRun("2-bbbbbb", 0), r.ShellRun("3-cccccc", 0)
	w := watch(r.Sandbox)
	r.Reaped(dead)
	r.Must(os.Remove(doomed.Marker))
	reaps(r, doomed)
	r.Whole(live)
	w.Signal(syscall.SIGTERM)
	w.Wait().Exits(0).Says(`"msg":"stopped"`, `"target":"`+dead.HeadRef+`"`, `"undo":1`)
}

func TestNoticesEachPlace(t *testing.T) {
	r := newRepo(t)
	cursors := r.Path(r.Root, "not", "yet")
	r.Config("[[shapes]]\nfile = \"mytool-{int}.log\"\nttl = \"1h\"\n")
	w := watch(r.With("EGG_WAIT_CURSOR_DIR=" + cursors))

	r.Git("update-ref", "refs/cr/pr1-aaaaaa", "HEAD")
	r.Eventually("the orphan ref goes", func() bool { return len(r.Refs("refs/cr")) == 0 })

	for _, name := range []string{"cross-review-pr9.zzzzzz", "mytool-1.log"} {
		file := r.Write(r.Path(r.Tmp, name), "text")
		r.Age(stale, file)
		r.Eventually(name+" goes", func() bool { return !r.Exists(file) })
	}

	run := r.ShellRun("2-bbbbbb", 0)
	r.Age(stale, run.Marker)
	reaps(r, run)

	for _, path := range []string{r.Path(cursors, "egg-wait-cursor-p-r-4427b9b8f4d5"), r.Path(r.Getenv("TMUX_TMPDIR"), fmt.Sprint("tmux-", os.Getuid()), "x")} {
		w.Signal(syscall.SIGTERM)
		w.Wait().Exits(0)
		w = watch(r.With("EGG_WAIT_CURSOR_DIR=" + cursors))
		r.Write(path, "")
		w.logs(`"trigger":"change"`)
	}
}

func TestNoticesAnOwnersDeath(t *testing.T) {
	r := newRepo(t)
	owner := r.Sleeper()
	var run testenv.Run
	r.Must(json.Unmarshal([]byte(r.Janitor("run", "begin", "--pr", "1", "--no-fetch", "--owner-pid", owner.PID(), "--format", "json").Exits(0).Stdout), &run))
	w := watch(r.Sandbox)
	r.Stays(run.Marker)
	owner.KillGroup()
	reaps(r, run)
	w.logs(`"trigger":"owner"`)
}

func TestNoticesAReleasedLock(t *testing.T) {
	r := newRepo(t)
	run := r.ShellRun("1-aaaaaa", stale)
	f, err := os.Open(run.Marker)
	r.Must(err)
	defer f.Close()
	r.Must(syscall.Flock(int(f.Fd()), syscall.LOCK_EX))
	w := watch(r.Sandbox)
	r.Whole(run)
	r.Must(syscall.Flock(int(f.Fd()), syscall.LOCK_UN))
	w.logs(`"trigger":"owner"`)
}

func TestSweepsWhenALeaseIsDue(t *testing.T) {
	r := newRepo(t)
	run := r.ShellRun("1-aaaaaa", 0)
	watch(r.With("JANITOR_RUNS_TTL=3s"))
	reaps(r, run)
}

func TestSweepsOnTheSchedule(t *testing.T) {
	watch(newRepo(t).Sandbox, "--schedule", "@every 1s").logs(`"trigger":"schedule"`)
}

func TestOwnWritesAndNoiseDoNotWakeIt(t *testing.T) {
	r := newRepo(t)
	r.ShellRun("1-aaaaaa", stale)
	live := r.ShellRun("2-bbbbbb", time.Hour)
	cursor := r.Write(r.Path(r.Tmp, "egg-wait-cursor-p-r-4427b9b8f4d5"), "1")
	r.Janitor("run", "begin", "--pr", "3", "--no-fetch", "--owner-pid", r.Sleeper().PID()).Exits(0)
	r.ShellRun("4-dddddd", stale)
	r.Git("pack-refs", "--all") // Then refs/cr comes and goes with each sweep, and live refs have no file.
	// After a slow first sweep, the watcher rests from file events until past the second.
	r.Script(r.CommonDir+"/hooks/reference-transaction", `rm "$0"; sleep 1.2`)
	w := watch(r.Sandbox, "--schedule", "@every 2s", "--metrics", r.Path(r.Tmp, "janitor.prom"))
	r.Eventually("three scheduled sweeps have passed", func() bool {
		r.Age(0, live.Marker)
		r.Write(r.Path(r.Tmp, "unrelated"), "x")
		r.Must(os.Rename(r.Write(cursor+".tmp.7", "2"), cursor))
		return len(w.triggers()) >= 4
	})
	if got := w.triggers()[:4]; !slices.Equal(got, []string{"start", "schedule", "schedule", "schedule"}) {
		t.Errorf("swept for %v", got)
	}
}

func TestAStreamOfEventsCannotStarveIt(t *testing.T) {
	r := newRepo(t)
	run := r.ShellRun("1-aaaaaa", 0)
	watch(r.Sandbox)
	n := 0
	r.Eventually("the refs go", func() bool {
		if n++; n == 20 {
			r.Must(os.Remove(run.Marker))
		}
		r.Write(r.Path(r.CommonDir, "cr-runs", fmt.Sprintf("7-%06d", n)), "")
		return !r.Exists(r.Path(r.CommonDir, run.HeadRef))
	})
}

func TestMarkerDirIsReplaced(t *testing.T) {
	r := newRepo(t)
	watch(r.Sandbox)
	dir := filepath.Join(r.CommonDir, "cr-runs")
	for i, lose := range []func(testenv.Run) error{
		func(testenv.Run) error { return os.RemoveAll(dir) },
		func(run testenv.Run) error { return os.Remove(run.Marker) },
		func(testenv.Run) error { return os.Rename(dir, dir+".old") },
		func(run testenv.Run) error { return os.Remove(run.Marker) },
	} {
		run := r.ShellRun(fmt.Sprint(i, "-aaaaaa"), 0)
		// Once this is gone, the watcher has seen the live run, and only its loss can wake it.
		reaps(r, r.ShellRun(fmt.Sprint(i, "-bbbbbb"), stale))
		r.Whole(run)
		r.Must(lose(run))
		reaps(r, run)
	}
}

func TestEventQueueOverflows(t *testing.T) {
	limit, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	queue, _ := strconv.Atoi(strings.TrimSpace(string(limit)))
	if err != nil || queue > 1<<17 {
		t.Skipf("this test needs inotify with a modest queue, and %s has none", runtime.GOOS)
	}
	r := newRepo(t)
	run := r.ShellRun("1-aaaaaa", 0)
	noise := []string{r.Write(r.Path(r.Tmp, "a"), ""), r.Write(r.Path(r.Tmp, "b"), "")}
	w := watch(r.Sandbox)
	w.Signal(syscall.SIGSTOP)
	r.Eventually("the watcher stands still", func() bool { return strings.Contains(r.Read("/proc/"+w.PID()+"/stat"), ") T ") })
	for i := range 2 * queue {
		r.Must(os.Chmod(noise[i%2], 0o600))
	}
	r.Must(os.Remove(run.Marker))
	w.Signal(syscall.SIGCONT)
	reaps(r, run)
	w.logs("file events were lost")
}

func TestWatchesRepositoriesSeenLater(t *testing.T) {
	first := newRepo(t)
	watch(first.In(first.Root))
	run := first.ShellRun("1-aaaaaa", 0)
	dead := first.ShellRun("2-aaaaaa", stale)
	first.Janitor("audit", "refs").Exits(0)
	reaps(first, dead)
	first.Must(os.Remove(run.Marker))
	reaps(first, run)
}

func TestWithDirsWatchesOnlyThose(t *testing.T) {
	r := newRepo(t)
	other := r.Repo(r.Path(r.Root, "other"))
	mine, theirs := r.ShellRun("1-aaaaaa", stale), other.ShellRun("2-bbbbbb", stale)
	other.Janitor("audit", "refs").Exits(0)
	watch(other.Sandbox, "-C", r.Dir)
	r.Reaped(mine)
	other.Stays(theirs.Marker)
}

func TestDryRunOnlyReports(t *testing.T) {
	r := newRepo(t)
	run := r.ShellRun("1-aaaaaa", stale)
	watch(r.Sandbox, "--dry-run").logs(`"would_reap":4`)
	r.Whole(run)
	r.Gone(r.Path(r.CommonDir, "janitor", "last-sweep"))
}

func TestOneWatcherPerUser(t *testing.T) {
	r := newRepo(t)
	w := watch(r.Sandbox)
	r.Janitor("watch").Exits(3).Says("already running")
	w.KillGroup()
	watch(r.Sandbox)
}

func TestReload(t *testing.T) {
	r := newRepo(t)
	r.Config("runs.ttl = \"9d\"\n")
	run := r.ShellRun("1-aaaaaa", stale)
	w := watch(r.Sandbox)

	r.Config("runs.ttl = \"1h\"\nnonsense = 1\n")
	w.Signal(syscall.SIGHUP)
	w.logs("keeping the old settings")
	reaps(r, r.ShellRun("2-bbbbbb", 10*human.Day))
	r.Whole(run)

	r.Config("runs.ttl = \"1h\"\n")
	w.Signal(syscall.SIGHUP)
	reaps(r, run)
}

func TestBadInput(t *testing.T) {
	r := newRepo(t)
	for schedule, reason := range map[string]string{"TZ=UTC": "no times after it", "0 0 30 2 *": "never fires"} {
		r.Janitor("watch", "--schedule", schedule).Exits(2).Says(reason)
		r.Janitor("schedule", "install", "--print", "--with", "cron", "--schedule", schedule).Exits(2).Says(reason)
		r.With("JANITOR_WATCH_SCHEDULE="+schedule).Janitor("watch").Exits(2).Says("JANITOR_WATCH_SCHEDULE", reason)
		file := r.Write("bad.toml", fmt.Sprintf("[watch]\nschedule = %q\n", schedule))
		r.Janitor("watch", "--config", file).Exits(2).Says(file+":2: watch.schedule", reason)
	}
	r.Janitor("watch", "--schedule", "").Exits(2).Says("empty")
	r.Janitor("watch", "--metrics", "no/such.prom").Exits(2).Says("create it first")
	r.Janitor("watch", "-C", r.Tmp).Exits(2).Says("not in a git repository")
}
