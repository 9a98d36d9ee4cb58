package worktrees_test

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

// grower makes one random repository and worktree.
type grower struct {
	project
	*rand.Rand
	files []string
	// hadAgain is the paths that a reap deletes for good, and keys those that are work.
	hadAgain, keys []string
}

func pick[T any](g *grower, from ...T) T { return from[g.IntN(len(from))] }

func (g *grower) name() string {
	odd := "\xff\xfe"
	if runtime.GOOS == "darwin" {
		odd = "\u00ff" // APFS refuses a name that is not UTF-8.
	}
	return pick(g, "a", "b", "src", "with space", "new\nline", odd, "é", "-dash", "*?[", `back\slash`, `"quote`, ":colon", strings.Repeat("n", 240))
}

func (g *grower) content() string {
	return pick(g, "", "lf\n", "crlf\r\n", "mixed\r\nends\n", "$Id$\n", "public\nSECRET\n", "\x00binary", strings.Repeat("big\n", 30000)) + pick(g, "", strconv.Itoa(g.Int()))
}

func (g *grower) plant() {
	for i := range 4 + g.IntN(12) {
		path := fmt.Sprint(g.name(), i, pick(g, ".txt", ".conf", ".id", ""))
		for range g.IntN(3) {
			path = g.name() + "/" + path
		}
		g.files = append(g.files, path)
		g.Must(os.Chmod(g.Write(path, g.content()), pick[fs.FileMode](g, 0o644, 0o755)))
	}
	g.Must(os.Symlink(g.name(), g.Path("link")))
	g.Write(".gitattributes", pick(g, "", "* text=auto\n", "*.txt eol=crlf\n")+"*.conf filter=strip\n*.id ident\n")
	for _, setting := range [][]string{
		{"core.ignorecase", "true", "false"}, {"core.filemode", "true", "false"}, {"core.autocrlf", "true", "input", "false"}, {"core.symlinks", "true", "false"},
		{"core.splitIndex", "true", "false"}, {"filter.strip.clean", "cat", "sed /SECRET/d"}, {"filter.strip.smudge", "cat", "sed s/public/SECRET/"},
	} {
		g.Git("config", setting[0], pick(g, setting[1:]...))
	}
	g.Write("web/package.json", "{}")
	g.Write(".git/info/exclude", "dist/\n")
	g.Git("add", ".")
	g.Git("commit", "-qm", "plant")
}

// tend changes a worktree, mostly in ways that git may not see. What cannot be done to a file is left undone.
func (g *grower) tend(w *testenv.Repo) {
	file := w.Path(pick(g, g.files...))
	text, _ := os.ReadFile(file)
	_ = pick(g,
		func() error { return os.Chmod(file, pick[fs.FileMode](g, 0o600, 0o444, 0o775, 0o644|fs.ModeSetgid)) },
		func() error {
			return os.Chmod(filepath.Dir(file), pick[fs.FileMode](g, 0o700, 0o555, 0o755|fs.ModeSticky))
		},
		func() error { return os.WriteFile(file, append(text, "SECRET\n"...), 0o644) },
		func() error { return os.WriteFile(file, []byte(strings.ReplaceAll(string(text), "\r\n", "\n")), 0o644) },
		func() error { return os.WriteFile(w.Path("readme"), []byte(g.content()), 0o644) },
		func() error { return os.MkdirAll(filepath.Dir(file)+"/empty/"+g.name(), 0o750) },
		func() error { return os.Link(file, w.Write("node_modules/x", g.content())+strconv.Itoa(g.Int())) },
		func() error { return syscall.Mkfifo(filepath.Dir(file)+"/fifo", 0o600) },
		func() error { return os.Symlink("nowhere", w.Write("logs/x", g.content())+".link") },
		func() error { w.WriteDeep(".", g.content()); return nil },
		func() error { return w.Command("git", "add", "--update").Run() },
		func() error { return w.Command("git", "commit", "-qam", "tend").Run() },
		func() error { return w.Command("git", "sparse-checkout", "set", "src", "a").Run() },
	)()
}

// build installs packages, and then does to the build directories what people do.
func (g *grower) build(w *testenv.Repo) {
	const modules = "web/node_modules"
	w.Write("web/package.json", "{}") // A sparse checkout may have left it out.
	for _, name := range []string{"untouched", "other"} {
		w.Install("web", name, g.content())
	}
	var byHand []string
	for range g.IntN(4) {
		byHand = append(byHand, w.Write(pick(g, modules+"/other/index.js", modules+"/other/"+g.name(), modules+"/"+g.name(), "web/dist/"+g.name()), g.content()))
	}
	if g.IntN(4) == 0 {
		g.keys = append(g.keys, w.Write(pick(g, modules, modules+"/other", "web/dist")+pick(g, "/.env.production", "/deploy.key"), "only here"))
	}
	byHand = append(byHand, g.keys...)
	touched := func(dir string) bool {
		return slices.ContainsFunc(byHand, func(file string) bool { return fsx.Within(file, w.Path(dir)) })
	}
	g.hadAgain = slices.DeleteFunc([]string{modules, modules + "/.package-lock.json", modules + "/untouched", modules + "/other"}, touched)
	if g.IntN(3) == 0 {
		g.Must(os.Chmod(w.Path(modules, pick(g, "untouched", "untouched", ".")), 0o555))
	}
	g.idle(month, w)
	g.Age(month-time.Hour, byHand...)
}

// work returns the planted files of which neither the commit nor a new checkout has the text, and the keys.
func (g *grower) work(w *testenv.Repo) []string {
	plain := func(text string) string {
		return regexp.MustCompile(`\r|\$Id[^$]*\$`).ReplaceAllString(text, "")
	}
	return append(slices.DeleteFunc(append([]string{"readme"}, g.files...), func(name string) bool {
		have, err := os.ReadFile(w.Path(name))
		return err != nil || slices.ContainsFunc([]string{"blob", "--filters"}, func(how string) bool {
			back, err := w.Command("git", "cat-file", how, "HEAD:"+name).Output()
			return err == nil && plain(string(back)) == plain(string(have))
		})
	}), g.keys...)
}

// take reaps the worktree, by force if it is held.
func (g *grower) take(w *testenv.Repo) (held bool) {
	work, before := g.work(w), g.exactly(w)
	held = g.reap(0).Of(w.Dir).Verdict == report.Held
	if held {
		g.SameTree(before, g.exactly(w))
		g.Janitor("reap", "--force", w.Dir).Exits(0)
	} else if len(work) > 0 {
		g.T.Errorf("it was not held for %q", work)
	}
	g.Gone(w.Dir)
	return held
}

// TestRandomTreesComeBackExactly forces what is held, so that every tree is put to the test. TREE_SEEDS sets their number.
func TestRandomTreesComeBackExactly(t *testing.T) {
	seeds, err := strconv.ParseUint(cmp.Or(os.Getenv("TREE_SEEDS"), "12"), 10, 32)
	if err != nil {
		t.Fatal(err)
	}
	var dead atomic.Uint64
	t.Cleanup(func() {
		if t.Logf("%d of %d trees were dead, and the rest held", dead.Load(), seeds); dead.Load() == 0 {
			t.Error("the test proved nothing of a plain reap")
		}
	})
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			g := &grower{Rand: rand.New(rand.NewPCG(seed, 0))}
			g.project = newProject(t, pick(g, "--object-format=sha1", "--object-format=sha256"))
			g.plant()
			w := g.add("a")
			for range g.IntN(6) {
				g.tend(w)
			}
			g.Run("chmod", "u+w", w.Dir).Exits(0) // Or not even --force takes it.
			g.build(w)
			before := g.exactly(w)
			maps.DeleteFunc(before, func(name, _ string) bool {
				return slices.ContainsFunc(g.hadAgain, func(dir string) bool { return fsx.Within("/"+name, "/"+dir) })
			})
			held := g.take(w)
			if held {
				g.expire()
			}
			g.Git("gc", "--quiet", "--prune=now")
			config := g.Read(".git/config")
			g.Git("config", "filter.strip.smudge", "false")
			g.Git("config", "filter.strip.required", "true")
			g.Janitor("undo").Exits(0)
			g.Write(".git/config", config)
			g.SameTree(before, g.exactly(w))
			g.tidy(w)
			if !held {
				dead.Add(1)
				g.Janitor("reap", "worktrees", "--idle", "1ms").Exits(0)
				g.expire()
				g.Gone(w.Dir)
				g.Janitor("undo").Exits(1)
			}
		})
	}
}

// Root never notices a read-only directory.
func TestRandomTreesAsAPlainUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the other tests run as a plain user already")
	}
	t.Parallel()
	const nobody = 65534
	dir, err := os.MkdirTemp("/tmp", "janitor-plain-")
	s := testenv.New(t)
	s.Must(err)
	defer func() { s.Must(os.RemoveAll(dir)) }()
	self, err := os.Executable()
	s.Must(cmp.Or(err, os.Chown(dir, nobody, nobody)))
	s.Run("install", "-m", "755", self, dir+"/worktrees.test").Exits(0)
	cmd := exec.Command(dir+"/worktrees.test", "-test.run", "^TestRandomTreesComeBackExactly$")
	cmd.Dir, cmd.Env = dir, []string{"PATH=/usr/local/bin:/usr/bin:/bin", "HOME=" + dir, "TMPDIR=" + dir, "TREE_SEEDS=" + os.Getenv("TREE_SEEDS")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, out)
	}
}
