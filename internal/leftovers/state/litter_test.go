package state_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/report"
)

const (
	day      = 24 * time.Hour
	cacheTag = "Signature: 8a477f597d28d172789f06886806bc55\n"
)

// aged gives all in a tree one age.
func (m machine) aged(age time.Duration, dir string) string {
	m.Must(filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		m.Age(age, path)
		return err
	}))
	return dir
}

func (m machine) link(to, at string) {
	at = m.Path(m.Home, at)
	m.Must(os.MkdirAll(filepath.Dir(at), 0o755))
	m.Must(os.Symlink(to, at))
}

// clone makes a clone that has been idle for a day.
func (m machine) clone(origin, dir string) string {
	m.Git("clone", "-q", "--no-hardlinks", origin, dir)
	return m.aged(day, dir)
}

func TestWhatNobodyReadsAgainGoesWithinADay(t *testing.T) {
	m := newMachine(t)
	origin := m.Repo("origin").Dir
	locked := m.clone(origin, m.Home+"/.codex/.tmp/plugins-clone-Ab12Cd")
	dead := []string{
		m.aged(day, m.file(m.Tmp+"/.0123456789abcdef-00000000.so", "x")), m.aged(day, m.file(m.Tmp+"/.0123456789abcdef-00000000.dylib", "x")),
		m.clone(origin, m.Home+"/.codex/.tmp/marketplaces/.staging/marketplace-upgrade-Ab12Cd"),
		m.clone(origin, m.Home+"/.claude/plugins/cache/temp_git_1776118948424_yi6h5o"),
		m.clone(origin, m.Home+"/.claude/plugins/cache/temp_github_1776118948424_yi6h5"),
		m.clone(origin, m.Home+"/.claude/plugins/cache/temp_subdir_1776118948424_yi6h5o.clone"),
	}
	m.clone(origin, dead[2]+"/submodule")
	m.aged(day, dead[2])
	inUse := m.clone(origin, m.Home+"/.codex/.tmp/marketplaces/.staging/marketplace-upgrade-InUse1")
	staying := []string{
		locked, inUse, m.aged(time.Hour, m.clone(origin, m.Home+"/.claude/plugins/cache/temp_git_1776118948425_young1")),
		m.clone(origin, m.Home+"/.claude/plugins/cache/temp_git_mine"), m.clone(origin, m.Home+"/.codex/.tmp/plugins"),
		m.aged(day, m.file(".claude/debug/"+session+".txt", "")),
	}
	m.In(inUse).Sleeper()
	sync := m.lock(m.file(".codex/.tmp/plugins.sync.lock", ""))
	before := m.Snapshot(dead[2])

	m.With("JANITOR_STATE_SHORT_TTL=2d").Report(0, "audit", "state", "--all").Judges(report.Live, dead...)
	m.reap().Did(report.Reaped, dead...)
	m.Gone(dead...)
	m.Stays(staying...)
	m.Janitor("undo").Exits(0)
	m.SameTree(before, m.Snapshot(dead[2]))
	m.Must(sync.Close())
	m.Eventually("the clone goes once the lock is free", func() bool { m.reap(); return !m.Exists(locked) })
}

func TestOnlyOldVersionsGo(t *testing.T) {
	const target = "-x86_64-unknown-linux-musl"
	for name, c := range map[string]struct {
		dir, program, link string
		// The versions are an old one, one that runs, one that the user has a link to, the linked one, and those that are no older.
		versions []string
	}{
		"claude": {".local/share/claude/versions", "", ".local/bin/claude", []string{"2.1.9", "2.1.8", "2.0.1", "2.1.10", "2.1.100"}},
		"codex": {
			".codex/packages/standalone/releases", "/bin/codex", ".codex/packages/standalone/current",
			[]string{"0.99.0-alpha.3" + target, "0.98.0" + target, "0.97.0" + target, "0.100.0-alpha.1" + target, "0.100.0" + target, "1.0.0" + target},
		},
		"cursor": {
			".local/share/cursor-agent/versions", "/cursor-agent", ".local/bin/cursor-agent",
			[]string{"2026.08.25-3e8eec8", "2026.08.01-3e8eec8", "2025.12.01-3e8eec8", "2026.10.01-e373342", "2026.10.01-0000000", "2026.10.19-6bbf2c4"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			var paths []string
			for _, version := range c.versions {
				path := m.Home + "/" + c.dir + "/" + version
				m.Must(os.MkdirAll(filepath.Dir(path+c.program), 0o755))
				m.Run("cp", "/bin/sh", path+c.program).Exits(0)
				paths = append(paths, m.aged(day, path))
			}
			m.audit().Judges(report.Held, paths...)

			linked := paths[3] + c.program
			if name == "codex" {
				linked = paths[3]
			}
			m.link(linked, c.link)
			m.link(paths[2]+c.program, "bin/pinned")
			running := m.Command(paths[1]+c.program, "-c", "sleep 600; :")
			running.Args[0] = "sh"
			m.Start(running)
			m.reap().Did(report.Reaped, paths[0])
			m.Janitor(append([]string{"reap", "--force"}, paths[1:]...)...).Exits(1)
			m.Stays(paths[1:]...)
			m.Janitor("undo").Exits(0)
			m.Run(paths[0]+c.program, "-c", ":").Exits(0)
		})
	}
}

func TestNoVersionGoesDuringAnInstall(t *testing.T) {
	m := newMachine(t)
	const releases = ".codex/packages/standalone/releases/"
	replaced := m.tree(releases+"0.1.0-aarch64-apple-darwin", "codex", "")
	m.link(m.tree(releases+"0.2.0-aarch64-apple-darwin", "codex", ""), ".codex/packages/standalone/current")
	m.audit().Judges(report.Dead, replaced)
	m.lock(m.file(".codex/packages/standalone/install.lock", ""))
	m.audit().Judges(report.Live, replaced)
}

// caches makes the three tools' caches of a project.
func (m machine) caches(letter, project string) []string {
	bazel := m.Home + "/.cache/bazel/_bazel_me/" + strings.Repeat(letter, 32)
	m.Write(bazel+"/execroot/_main/.git", "")
	m.Write(bazel+"/execroot/_main/bazel-out/app", "x")
	m.Must(os.Chmod(bazel+"/execroot/_main/bazel-out", 0o555))
	plist := "<plist version=\"1.0\">\n<dict>\n\t<key>WorkspacePath</key>\n\t<string>" + strings.ReplaceAll(project, "&", "&amp;") + "/ios/App.xcodeproj</string>\n</dict>\n</plist>\n"
	m.Write(project+"/ios/App.xcodeproj/project.pbxproj", "")
	return []string{
		m.aged(day, m.tree(bazel, "DO_NOT_BUILD_HERE", project)),
		m.aged(day, m.tree("Library/Developer/Xcode/DerivedData/App-"+strings.Repeat(letter, 28), "info.plist", plist)),
		m.aged(day, m.tree(".local/share/virtualenvs/app-"+strings.Repeat(letter, 8), ".project", project)),
	}
}

func TestCachesOfAWorktreeThatIsGone(t *testing.T) {
	m := newMachine(t)
	place, unmounted := m.Path("R&D/.claude/worktrees"), m.Path("mnt/app")
	for _, dir := range []string{place, m.Home + "/.codex/worktrees", unmounted} {
		m.Must(os.MkdirAll(dir, 0o755))
	}
	dead := append(m.caches("a", place+"/gone"), m.caches("b", m.Home+"/.codex/worktrees/0a1f/app")...)
	staying := append(m.caches("c", place+"/there"), m.caches("d", m.Path("src/mine"))...)
	held := m.caches("e", unmounted+"/.claude/worktrees/fix")
	busy := m.caches("f", place+"/busy")
	m.In(busy[0]).Sleeper()
	m.aged(time.Minute, busy[1])
	m.Write(busy[2]+"/src/editable/.git/HEAD", "")
	m.aged(day, busy[2])
	time.Sleep(20 * time.Millisecond) // File times are coarse.
	for _, dir := range []string{place + "/gone", place + "/busy", m.Home + "/.codex/worktrees/0a1f", m.Path("src/mine"), unmounted} {
		m.Must(os.RemoveAll(dir))
	}

	r := m.audit().Judges(report.Held, append(held, busy[2])...).Judges(report.Live, busy[:2]...)
	if len(r.Findings) != len(dead)+len(held)+len(busy) || r.Of(dead[0]).Owner != "claude" || r.Of(dead[3]).Owner != "codex" {
		t.Errorf("got %+v", r.Findings)
	}
	m.reap().Did(report.Reaped, dead...)
	m.Stays(append(append(staying, held...), busy...)...)
	m.Janitor("trash", "empty").Exits(0)
}

func TestClonesAndBuildsInATempDirAreHeld(t *testing.T) {
	m := newMachine(t)
	repo := m.Repo("app")
	repo.Commit("big", strings.Repeat("x", 1<<20))
	held := []string{
		m.clone(repo.Dir, m.Tmp+"/review"), m.clone(repo.Dir, m.Tmp+"/tmp.Ab12Cd/app"),
		m.tree(m.Tmp+"/cargo-target", "CACHEDIR.TAG", cacheTag), m.tree(m.Tmp+"/copy/target", "CACHEDIR.TAG", cacheTag),
	}
	young := m.aged(time.Minute, m.clone(repo.Dir, m.Tmp+"/young"))
	m.tree(m.Tmp+"/untagged", "CACHEDIR.TAG", "mine")
	m.Must(os.Symlink(repo.Dir, m.Tmp+"/link"))
	repo.Git("worktree", "add", "-q", m.Tmp+"/linked")
	m.tree(m.Tmp+"/linked/target", "CACHEDIR.TAG", cacheTag)
	scratch := m.tree(m.Tmp+"/gemini-shell-Ab12Cd", "target/CACHEDIR.TAG", cacheTag)

	r := m.audit().Judges(report.Held, held...).Judges(report.Live, young)
	if len(r.Findings) != len(held)+2 || r.Of(held[0]).Size < 1<<20 {
		t.Errorf("got %+v", r.Findings)
	}
	m.reap().Did(report.Reaped, scratch)
	m.Janitor("reap", "state", "--idle", "1s").Exits(0)
	m.Stays(append(held, young)...)
	m.In(held[1]).Git("worktree", "add", "-q", m.Path("outside"))
	m.aged(day, held[1])
	if f := m.audit().Of(held[1]); !strings.Contains(f.Reason, "linked worktree") || strings.Contains(f.Fix, "--force") {
		t.Errorf("got %+v", f)
	}
	m.Janitor("reap", "--force", held[1]).Exits(1)
	before := m.Snapshot(held[0], ".git")
	m.Report(0, "reap", "--force", held[0]).Did(report.Reaped, held[0])
	m.Janitor("undo").Exits(0)
	m.SameTree(before, m.Snapshot(held[0], ".git"))
	m.In(held[0]).Git("fsck")
}

func TestForceTakesATaskFileOnceItsWriterHasEnded(t *testing.T) {
	m := newMachine(t)
	tasks := fmt.Sprintf("%s/claude-%d/-src-app/%s/tasks", m.Tmp, os.Geteuid(), session)
	runaway, other := m.Write(tasks+"/b1.output", ""), m.Write(tasks+"/b2.output", "x")
	m.record(m.Sleeper().Cmd.Process.Pid)
	writer := m.Start(m.Command("sh", "-c", `exec >>"$0"; echo output; exec sleep 600`, runaway))
	m.Eventually("it writes", func() bool { return m.Read(runaway) != "" })
	m.Janitor("reap", "--force", runaway).Exits(1)
	m.Stays(runaway)
	writer.KillGroup()
	m.Janitor("reap", runaway).Exits(1)
	m.Report(0, "reap", "--force", runaway).Did(report.Reaped, runaway)
	m.Gone(runaway)
	m.Stays(other)
	if m.Janitor("undo").Exits(0); m.Read(runaway) != "output\n" {
		t.Error("it is not as it was")
	}
}
