package worktrees_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

const mebibyte = 1 << 20

// newBuilt is a project that builds with npm and cargo.
func newBuilt(t *testing.T) project {
	p := newProject(t)
	p.Write("package.json", "{}")
	p.Write("Cargo.toml", "")
	p.Write(".gitignore", ".claude/\n.env\nnode_modules/\ntarget/\ndist/\nbuild/\ncoverage/\ntest-results/\n*.log\n")
	p.Git("add", ".")
	p.Git("commit", "-qm", "builds")
	return p
}

func (p project) installed(name string) (w *testenv.Repo, modules string) {
	w = p.add(name)
	return w, w.Install(".", "big", strings.Repeat("x", mebibyte))
}

// expire lets all the trash expire that can.
func (p project) expire() {
	p.With("JANITOR_TRASH_TTL=1ms").Janitor("reap").Exits(0)
	p.Git("gc", "--quiet", "--prune=now")
}

func TestKeysInBuildsAreWork(t *testing.T) {
	p := newBuilt(t)
	p.Write(".env", "KEY=1")
	p.Commit("src/test.key", "tracked")
	p.Config("[worktrees]\ndisposable = ['dev.pem']\n")
	var keys, held []string
	var all []*testenv.Repo
	for i, name := range []string{"target/deploy/app-keypair.json", "dist/.env.production", "deploy/target/.env", "coverage/.env"} {
		w := p.add(fmt.Sprint("w", i))
		keys, held, all = append(keys, w.Write(name, "only here")), append(held, w.Dir), append(all, w)
	}
	copies, _ := p.installed("copies")
	for name, text := range map[string]string{"dist/.env": "KEY=1", "dist/test.key": "tracked", "dist/dev.pem": "named", "node_modules/big/test.key": "a fixture"} {
		copies.Write(name, text)
	}
	p.idle(month, append(all, copies)...)

	r := p.Report(0, "clean", "--yes").Did(report.Reaped, copies.Dir).Judges(report.Held, held...)
	p.says(r, all[0].Path("target"), report.Held, "app-keypair.json")
	p.says(r, all[2].Dir, report.Held, "deploy/target/.env")
	p.expire()
	p.Stays(keys...)

	for i, forced := range []string{all[0].Path("target"), all[1].Dir} {
		p.Janitor("reap", "--force", forced).Exits(0)
		p.Gone(keys[i])
		p.expire()
		p.Janitor("undo").Exits(0)
		p.Stays(keys[i])
	}
}

func TestHandMadeFilesInBuildsComeBack(t *testing.T) {
	p := newBuilt(t)
	dead, _ := p.installed("dead")
	held, modules := p.installed("held")
	held.Write("work", "unsaved")
	for _, w := range []*testenv.Repo{dead, held} {
		w.Install(".", "patched", "patched by hand")
		w.Write("build/notes.md", "by hand")
		p.idle(month, w)
		p.Age(month/2, w.Path("node_modules/patched/index.js"))
	}
	r := p.Report(0, "clean", "--yes").Did(report.Reaped, dead.Dir, modules, held.Path("build"))
	p.Gone(dead.Dir, modules, held.Path("build"))
	if f, notes := r.Of(modules), r.Of(held.Path("build")); f.Final || !f.PartlyFinal || notes.Final || notes.PartlyFinal || r.Effect.Disk < 2*mebibyte || r.Effect.Trash >= mebibyte {
		t.Errorf("got %+v and %+v, with %+v", f, notes, r.Effect)
	}

	held.Install(".", "newer", "")
	p.Janitor("undo").Exits(3).Prints("something else is there now").Says(dead.Path("node_modules") + " was deleted")
	p.Must(os.RemoveAll(modules))
	p.Janitor("undo").Exits(0).Says(modules+" was deleted", "npm install")
	for _, w := range []*testenv.Repo{dead, held} {
		if w.Read("node_modules/patched/index.js")+w.Read("build/notes.md") != "patched by handby hand" {
			t.Errorf("%s has changed", w.Dir)
		}
		p.Stays(w.Path("node_modules/patched/package.json"))
		p.Gone(w.Path("node_modules/big"), w.Path("node_modules/.package-lock.json"))
	}
}

func TestABuildWaitsInTheTrashForItsWorktree(t *testing.T) {
	p := newBuilt(t)
	w := p.add("a")
	notes := w.Write("build/notes.md", "by hand")
	p.idle(month, w)
	p.Janitor("reap", "builds").Exits(0)
	p.reap(0).Did(report.Reaped, w.Dir)
	p.Janitor("undo", "1").Exits(3).Prints("its worktree is gone")
	p.Janitor("undo", "2").Exits(0)
	p.Janitor("undo", "1").Exits(0)
	p.Stays(notes)

	p.idle(month, w)
	p.Report(0, "reap", "builds", "--no-trash").Did(report.Reaped, w.Path("build"))
	p.Gone(notes)
	p.tidy(w)
}

func TestAnUntouchedInstallIsFreedAndFinal(t *testing.T) {
	for _, command := range []string{"clean --yes", "reap worktrees"} {
		t.Run(command, func(t *testing.T) {
			p := newBuilt(t)
			p.Config("builds.idle = '60d'")
			w, modules := p.installed("a")
			for _, name := range []string{".venv/pyvenv.cfg", ".venv/lib/python3.12/site-packages/a.py", "target/debug/.fingerprint/a-0123456789abcdef/bin-a", "target/debug/deps/a-0123456789abcdef"} {
				w.Write(name, "x")
			}
			w.Write(".venv/.gitignore", "*\n")
			w.Write(".venv/lib/python3.12/site-packages/a-1.dist-info/RECORD", "a.py,,1\na-1.dist-info/RECORD,,\n")
			plain := p.add("plain")
			p.idle(month, w, plain)
			r := p.Report(0, append(strings.Fields(command), "--dry-run")...)
			if f := r.Of(w.Dir); f.Final || !f.PartlyFinal || !strings.Contains(f.Reason, ".venv, node_modules, target") || r.Of(plain.Dir).PartlyFinal {
				t.Errorf("got %+v", f)
			}
			if command == "clean --yes" && !r.Of(modules).Final {
				t.Errorf("got %+v", r.Of(modules))
			}
			p.Janitor(strings.Fields(command)...).Exits(0).Prints("Freed 1.", "Cannot be undone: builds.")
			if kib := p.kibIn(".git/janitor/trash"); kib > 200 {
				t.Errorf("the trash has %d KiB", kib)
			}
			p.Janitor("undo").Exits(0).Says(modules+" was deleted, which cannot be undone", "npm install", "pip install", "cargo build")
			p.Gone(modules, w.Path(".venv"), w.Path("target"))
		})
	}
}

func TestBuildsThatAreSwitchedOffGoToTheTrashWhole(t *testing.T) {
	p := newBuilt(t)
	p.Config("builds.reap = false")
	w, modules := p.installed("a")
	p.idle(month, w)
	before := p.exactly(w)
	r := p.Report(0, "clean", "--yes").Did(report.Reaped, w.Dir, modules)
	if r.Of(modules).Final || r.Of(w.Dir).PartlyFinal || len(r.Effect.Final) > 0 || r.Effect.Trash < mebibyte {
		t.Errorf("got %+v, with %+v", r.Of(modules), r.Effect)
	}
	p.Janitor("undo").Exits(0)
	p.SameTree(before, p.exactly(w))
}

func TestReportsAndLogsDoNotHold(t *testing.T) {
	p := newBuilt(t)
	w, untracked, mirror := p.add("a"), p.add("untracked"), p.add("mirror")
	for _, name := range []string{"coverage/index.html", "test-results/a/trace.zip", "dev.log", "logs/app.log"} {
		w.Write(name, "x")
	}
	untracked.Write("htmlcov/index.html", "git does not ignore it")
	mirror.Repo("coverage/mirror.git", "--bare")
	p.idle(month, w, untracked, mirror)
	before := p.exactly(w)
	p.reap(0).Did(report.Reaped, w.Dir).Judges(report.Held, untracked.Dir, mirror.Dir)
	p.Janitor("undo").Exits(0)
	p.SameTree(before, p.exactly(w))
}

func TestWhatGitHidesIsWork(t *testing.T) {
	p := newProject(t)
	const object, rot13 = "a large file\n", "tr a-z n-za-m"
	oid := fmt.Sprintf("%x", sha256.Sum256([]byte(object)))
	for name, command := range map[string]string{
		"strip.clean": "sed /output/d", "cipher.clean": rot13, "cipher.smudge": rot13,
		"lfs.clean": `cat >/dev/null; printf 'version https://git-lfs.github.com/spec/v1\noid sha256:` + oid + `\nsize 13\n'`,
	} {
		p.Git("config", "filter."+name, command)
	}
	p.Commit(".gitattributes", "*.ipynb filter=strip\n*.enc filter=cipher\n*.bin filter=lfs\n*.txt text eol=crlf\n")
	for _, name := range []string{"a.ipynb", "a.enc", "a.bin", "a.txt", "notes"} {
		p.Commit(name, "code\n")
	}
	notebook, cased, deep, large, lossless := p.add("notebook"), p.add("cased"), p.add("deep"), p.add("large"), p.add("lossless")
	p.Git("config", "core.ignorecase", "true")
	notebook.Git("add", notebook.Write("a.ipynb", "code\noutput\n"))
	large.Git("add", large.Write("a.bin", object))
	deep.WriteDeep(".", "git cannot reach it")
	lossless.WriteDeep(lossless.Install(".", "a", ""), "in a build")
	cased.Write("NOTES", "git takes it for another")
	p.idle(month, notebook, cased, deep, large, lossless)

	r := p.reap(0).Did(report.Reaped, lossless.Dir)
	p.says(r, notebook.Dir, report.Held, "1 filtered file (a.ipynb)")
	p.says(r, large.Dir, report.Held, "1 filtered file (a.bin)")
	p.says(r, deep.Dir, report.Held, "too deep")
	if !slices.Contains(strings.Fields(cased.Read("notes")), "another") { // The file system tells the two apart.
		p.says(r, cased.Dir, report.Held, "NOTES")
	}
	p.Write(p.CommonDir+"/lfs/objects/"+oid[:2]+"/"+oid[2:4]+"/"+oid, object)
	p.reap(0).Did(report.Reaped, large.Dir)
}

func TestAFilterOfTheUsersOwnHidesWorkToo(t *testing.T) {
	p := newProject(t)
	p.Git("config", "core.attributesFile", p.Write(p.Home+"/attributes", "README filter=strip\n"))
	p.Git("config", "filter.strip.clean", "sed /output/d")
	w, dead := p.add("a"), p.add("dead")
	w.Git("add", w.Write("README", w.Read("README")+"output\n"))
	p.idle(month, w, dead)
	p.says(p.reap(0).Did(report.Reaped, dead.Dir), w.Dir, report.Held, "1 filtered file (README)")
}
