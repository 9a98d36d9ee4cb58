package state_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/cli"
	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/reaper"
	"github.com/janitor/janitor/report"
)

func TestMain(m *testing.M) { testenv.Main(m, cli.Main) }

const (
	old     = 30 * 24 * time.Hour
	session = "0b1c2d3e-0000-4000-8000-0123456789ab"
	// gonePID is above any that Linux or macOS gives.
	gonePID = 99999999
	hex40   = "0123456789abcdef0123456789abcdef01234567"
)

type machine struct{ *testenv.Sandbox }

func newMachine(t *testing.T) machine {
	t.Parallel()
	return machine{testenv.New(t)}
}

// file makes an old file, under the home unless its path is absolute.
func (m machine) file(path, content string) string {
	if !filepath.IsAbs(path) {
		path = m.Home + "/" + path
	}
	m.Age(old, m.Write(path, content))
	return path
}

// tree makes an old directory with one file.
func (m machine) tree(dir, name, content string) string {
	dir = strings.TrimSuffix(m.file(dir+"/"+name, content), "/"+name)
	m.Must(filepath.WalkDir(dir, func(path string, _ os.DirEntry, err error) error {
		m.Age(old, path)
		return err
	}))
	return dir
}

func (m machine) scratchpad(name, content string) string {
	return m.tree(fmt.Sprintf("%s/claude-%d/-src-app/%s", m.Tmp, os.Geteuid(), session), name, content)
}

func (m machine) record(pid int) string {
	id, _ := proc.Identify(pid)
	return m.file(fmt.Sprintf(".claude/sessions/%d.json", pid), fmt.Sprintf(`{"pid":%d,"sessionId":%q,"procStart":"%d"}`, pid, session, id.Start))
}

func (m machine) lock(path string) *os.File {
	f, err := os.Open(path)
	m.Must(err)
	m.Must(unix.Flock(int(f.Fd()), unix.LOCK_EX))
	m.T.Cleanup(func() { _ = f.Close() })
	return f
}

func (m machine) audit() testenv.Report {
	return m.Report(0, "audit", "state", "--all")
}

func (m machine) reap() testenv.Report { return m.Report(0, "reap", "state") }

func TestEveryShapeGoesAndComesBack(t *testing.T) {
	m := newMachine(t)
	m.Sandbox = m.With("XDG_RUNTIME_DIR=" + m.Path("run"))
	socket := m.Path(fmt.Sprintf("run/cc-socks/%d.sock", gonePID))
	m.Must(os.MkdirAll(filepath.Dir(socket), 0o700))
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	m.Must(err)
	m.Must(unix.Bind(fd, &unix.SockaddrUnix{Name: socket}))
	m.Must(unix.Close(fd))
	m.Age(old, socket)
	transcript := m.file(".claude/projects/-src-app/"+session+".jsonl", strings.Repeat("t", 50<<10))
	pad := m.scratchpad("tasks/b1.output", "")
	m.Must(os.Symlink(transcript, pad+"/tasks/a1.output"))
	m.scratchpad("scratchpad/notes", "notes")
	dead := map[string][]string{
		"claude": {
			pad, socket, m.record(gonePID), m.file(".claude/debug/"+session+".txt", "log"), m.tree(".claude/session-env/"+session, "hook.sh", ""),
			m.file(fmt.Sprintf(".claude/sessions/%d.%s.key", gonePID, strings.Repeat("ab", 32)), ""),
			m.file(".claude/shell-snapshots/snapshot-bash-1764912682391-b73mnr.sh", ""),
			m.file(".cache/claude-cli-nodejs/-src-app/mcp-logs-my-server/2026-09-08T21-26-12-256Z.jsonl", ""),
		},
		"codex": {m.file(".codex/shell_snapshots/"+session+".1798211589533000000.sh", ""), m.tree(".codex/tmp/arg0-linux/codex-arg0Ab12Cd", ".lock", "")},
		"gemini": {
			m.tree(m.Tmp+"/gemini-shell-Ab12Cd", "pgrep.tmp", ""),
			m.file(fmt.Sprintf(".gemini/tmp/background-processes/background-%d.log", gonePID), ""),
		},
		"opencode": {m.file(m.Tmp+"/.0123456789abcdef-00000000.so", ""), m.file(m.Tmp+"/.bun-1000-0123456789abcdef.node", "")},
	}
	own := []string{
		m.Home + "/.claude/projects", m.file(".claude/settings.json", "{}"), m.file(".claude.json", "{}"), m.file(".codex/state_5.sqlite-wal", "x"),
		m.tree(".gemini/tmp/app/chats", "a.json", "x"), m.file(".local/share/opencode/opencode.db", "x"),
	}
	others := []string{
		transcript, m.file(".claude/projects/-src-app/memory/MEMORY.md", "x"), m.file(".claude/debug/notes.txt", ""),
		m.file(".claude/debug/"+session+".txt.bak", ""), m.tree(m.Tmp+"/gemini-shell-Ab12Cde", "x", ""), m.file(m.Tmp+"/.0123456789abcdef-0000000.so", ""),
		m.file(".codex/thread-writer-locks/"+session+".lock", ""), m.file(m.Tmp+"/gemini-shell-IsFile", ""), m.Tmp + "/gemini-shell-IsLink",
	}
	m.Must(os.Symlink(m.Home+"/.claude/projects", m.Tmp+"/gemini-shell-IsLink"))
	m.Age(old, m.Tmp+"/gemini-shell-IsLink")
	before := m.Snapshot(pad)

	r := m.audit().Judges(report.Foreign, own...)
	for _, path := range own {
		if f := r.Of(path); f.Rule != "own" || f.Size == 0 || f.Owner == "" {
			t.Errorf("got %+v", f)
		}
		m.Janitor("reap", "--force", path).Exits(1)
	}
	m.Janitor("reap").Exits(0)
	m.Stays(pad)
	r = m.reap()
	for agent, paths := range dead {
		r.Did(report.Reaped, paths...)
		if m.Gone(paths...); r.Of(paths[0]).Owner != agent {
			t.Errorf("the owner of %s is %q", paths[0], r.Of(paths[0]).Owner)
		}
	}
	m.Stays(append(own, others...)...)
	m.Janitor("undo").Exits(0)
	m.SameTree(before, m.Snapshot(pad))
	m.reap()
	for _, paths := range dead {
		m.Stays(paths...)
	}
}

func TestALiveOwnerKeepsItAtAnyAge(t *testing.T) {
	m := newMachine(t)
	client := m.Sleeper()
	thread, helper := m.lock(m.file(".codex/thread-writer-locks/"+session+".lock", "")), m.tree(".codex/tmp/arg0-linux/codex-arg0Ab12Cd", ".lock", "")
	held := m.lock(helper + "/.lock")
	snapshot := m.Write(m.Home+"/.claude/shell-snapshots/snapshot-zsh-osaxeqngqpva.sh", "")
	paths := []string{
		m.scratchpad("scratchpad/notes", ""), m.record(client.Cmd.Process.Pid), m.file(".claude/debug/"+session+".txt", ""), helper,
		m.file(".codex/shell_snapshots/"+session+".1798211589533000000.sh", ""), snapshot,
		m.file(".gemini/tmp/background-processes/background-"+client.PID()+".log", ""),
	}
	if r := m.audit().Judges(report.Live, paths...); !strings.Contains(r.Of(helper).Reason, "holds its .lock") {
		t.Errorf("the reason is %q", r.Of(helper).Reason)
	}
	force := append([]string{"reap", "--force"}, paths...)
	m.Janitor(force...).Exits(1)
	m.Stays(paths...)
	client.KillGroup()
	m.Must(thread.Close())
	m.Must(held.Close())
	m.Eventually("all has gone", func() bool { return m.Janitor("reap", "state", "--idle", "1s").Status == 0 && !m.Exists(snapshot) })
	m.Gone(paths...)
}

func TestTheClock(t *testing.T) {
	m := newMachine(t)
	log, pad := m.file(".claude/debug/"+session+".txt", ""), m.scratchpad("scratchpad/deep/notes", "")
	m.Age(48*time.Hour, log)
	m.Age(time.Minute, pad+"/scratchpad/deep/notes")
	m.audit().Judges(report.Live, log, pad)
	m.With("JANITOR_STATE_TTL=1d").Report(0, "reap", "state", "--dry-run").Did(report.WouldReap, log)
	m.Report(0, "reap", "state", "--idle", "1d").Did(report.Reaped, log)
	m.Stays(pad)
	m.Report(0, "reap", "--force", pad).Did(report.Reaped, pad)
}

func TestARecordStaysWhileAnOrphanRuns(t *testing.T) {
	m := newMachine(t)
	record := m.record(gonePID)
	for _, mark := range []string{fmt.Sprint("CLAUDE_PID=", gonePID), "CLAUDE_CODE_SESSION_ID=" + session} {
		orphan := m.With(mark).Sleeper()
		m.Eventually("the orphan is seen", func() bool {
			return strings.Contains(m.audit().Of(record).Reason, "evidence about process "+orphan.PID())
		})
		m.Janitor("reap", "--force", record).Exits(1)
		orphan.KillGroup()
	}
	m.reap().Did(report.Reaped, record)
}

func TestShadowRepositories(t *testing.T) {
	m := newMachine(t)
	project := func(name string) string { return filepath.Dir(m.Write("src/"+name+"/x", "")) }
	there, deleted := project("there"), project("deleted")
	m.Must(os.Mkdir(m.Path("mnt"), 0o755))
	shadow := func(name, dir string) string {
		return m.tree(".local/share/opencode/snapshot/"+name+"/"+hex40, "config", "[core]\n\tworktree = "+dir+"\n")
	}
	live, dead := shadow("global", there), shadow(hex40, deleted)
	const pack = "/objects/pack/tmp_pack_Ab12Cd"
	m.tree(live, pack[1:], strings.Repeat("p", 1<<20))
	m.tree(dead, pack[1:], "p")
	history := m.tree(".gemini/history/deleted", ".project_root", deleted)
	held := []string{
		m.tree(".gemini/history/unmounted", ".project_root", m.Path("mnt/app")), m.tree(".gemini/history/lost", ".project_root", m.Path("no/app")),
		m.tree(".gemini/history/nameless", "x", ""), m.tree(".codex/tmp/arg0/codex-arg0Ab12Cd", "x", ""),
	}
	time.Sleep(20 * time.Millisecond) // File times are coarse.
	m.Must(os.RemoveAll(deleted))

	if r := m.audit().Judges(report.Live, live).Judges(report.Held, held...); r.Of(live).Size >= 1<<20 || r.Of(live+pack).Size != 1<<20 {
		t.Errorf("the pack is not counted once: %+v", r.Findings)
	}
	m.reap().Did(report.Reaped, live+pack)
	m.Stays(dead, history)
	m.Age(old, dead+"/objects/pack") // It has just lost its pack.
	m.missedAgo(8 * 24 * time.Hour)
	m.reap().Did(report.Reaped, dead, history)
	m.Stays(append(held, live)...)
	m.Report(0, "reap", "--force", held[0]).Did(report.Reaped, held[0])
}

func TestAWorktreeInScratchHoldsItAndCountsOnce(t *testing.T) {
	m := newMachine(t)
	repo := m.Repo("app")
	pad := m.scratchpad("scratchpad/notes", "")
	repo.Git("worktree", "add", "-q", pad+"/scratchpad/try")
	m.scratchpad("scratchpad/try/big", strings.Repeat("x", 1<<20))
	m.Sandbox = m.In(repo.Dir)
	if f := m.Report(0, "audit", "state", "worktrees", "--all").Judges(report.Held, pad).Of(pad); f.Size >= 1<<20 {
		t.Errorf("its size is %d", f.Size)
	}
}

func TestTaskOutputsCountOnce(t *testing.T) {
	m := newMachine(t)
	pad := m.scratchpad("tasks/b1.output", strings.Repeat("x", 1<<20))
	for _, config := range []string{"", "state.reap = true\npresets.reap = [\"claude-code\"]\n"} {
		m.Config(config)
		var total int64
		for _, f := range m.Report(0, "audit", "state", "shapes", "--all").Findings {
			total += f.Size
		}
		if total < 1<<20 || total >= 2<<20 {
			t.Errorf("with %q the sizes add up to %d", config, total)
		}
	}
	m.Report(0, "reap").Did(report.Reaped, pad)
}

func TestTaskOutputsOfARunningSessionStay(t *testing.T) {
	m := newMachine(t)
	pad := m.scratchpad("tasks/b1.output", "x")
	m.Config("presets.reap = [\"claude-code\"]\n")
	client := m.Sleeper()
	m.Write(m.Home+"/.claude/sessions/"+client.PID()+".json", `{"sessionId":"`+filepath.Base(pad)+`"}`)
	m.Report(0, "audit", "shapes", "--all").Judges(report.Live, pad+"/tasks/b1.output")
	client.KillGroup()
	m.Report(0, "reap").Did(report.Reaped, pad+"/tasks/b1.output")
	m.Stays(pad)
}

func TestScratchInMemoryIsFreed(t *testing.T) {
	m := newMachine(t)
	m.Tmp = m.Mount("memory", "8m")
	m.Sandbox = m.With("JANITOR_TEMP_DIRS=" + m.Tmp)
	content := strings.Repeat("x", 2<<20)
	pad, library := m.scratchpad("scratchpad/big", content), m.file(m.Tmp+"/.0123456789abcdef-00000000.so", content)
	m.reap().Did(report.Reaped, pad, library)
	if left, err := dirtree.Measure(t.Context(), m.Tmp, dirtree.Options{}); err != nil || left.Size > 0 {
		t.Errorf("%d bytes are still in memory: %v", left.Size, err)
	}
	if m.Janitor("undo").Exits(0); m.Read(pad+"/scratchpad/big") != content || m.Read(library) != content {
		t.Error("they are not as they were")
	}
}

func TestAllLibrariesGoButTheMappedOne(t *testing.T) {
	m := machine{testenv.New(t)} // Alone, so that no other test's child has the mapping between fork and exec.
	var paths []string
	for i := range 500 {
		paths = append(paths, m.file(fmt.Sprintf("%s/.%016x-00000000.so", m.Tmp, i), "x"))
	}
	f, err := os.Open(paths[0])
	m.Must(err)
	memory, err := unix.Mmap(int(f.Fd()), 0, 1, unix.PROT_READ, unix.MAP_SHARED)
	m.Must(err)
	m.Must(f.Close())
	m.reap()
	m.Stays(paths[0])
	m.Gone(paths[1:]...)
	m.Must(unix.Munmap(memory))
}

func TestWhatRevivesAfterTheScanStays(t *testing.T) {
	for name, revive := range map[string]func(m machine, pad string){
		"resumed": func(m machine, _ string) { m.record(m.Sleeper().Cmd.Process.Pid) },
		"entered": func(m machine, pad string) { m.In(pad).Sleeper() },
		"written": func(m machine, _ string) { m.scratchpad("scratchpad/more", "") },
	} {
		t.Run(name, func(t *testing.T) {
			m := machine{testenv.New(t)}
			m.Enter()
			pad, other := m.scratchpad("scratchpad/notes", ""), m.tree(m.Tmp+"/gemini-shell-Ab12Cd", "x", "")
			plan, err := reaper.NewPlan(t.Context(), reaper.Options{}, "state")
			m.Must(err)
			revive(m, pad)
			_, err = plan.Apply(t.Context(), reaper.ApplyOptions{})
			m.Must(err)
			m.Stays(pad)
			m.Gone(other)
		})
	}
}

func TestScratchInUseIsLive(t *testing.T) {
	m := newMachine(t)
	pad := m.scratchpad("scratchpad/notes", "")
	m.In(pad + "/scratchpad").Sleeper()
	m.audit().Judges(report.Live, pad)
}
