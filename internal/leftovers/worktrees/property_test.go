package worktrees_test

import (
	"cmp"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

// grower makes one random repository and worktree.
type grower struct {
	project
	*rand.Rand
	files []string
}

func pick[T any](g *grower, from ...T) T { return from[g.IntN(len(from))] }

func (g *grower) name() string {
	return pick(g, "a", "b", "src", "with space", "new\nline", "\xff\xfe", "é", "-dash", "*?[", `back\slash`, `"quote`, ":colon", strings.Repeat("n", 240))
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
			g.idle(month, w)
			before := g.exactly(w)
			if r := g.reap(0); r.Of(w.Dir).Verdict == report.Held {
				g.SameTree(before, g.exactly(w))
				g.Janitor("reap", "--force", w.Dir).Exits(0)
			} else {
				dead.Add(1)
			}
			g.Gone(w.Dir)
			g.Git("gc", "--quiet", "--prune=now")
			g.Git("config", "filter.strip.smudge", "false")
			g.Git("config", "filter.strip.required", "true")
			g.Janitor("undo").Exits(0)
			g.SameTree(before, g.exactly(w))
			g.tidy(w)
		})
	}
}
