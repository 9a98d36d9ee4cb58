package scope_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
)

// onDisks is a repository on a small file system, or with linked a worktree of it on another.
func onDisks(t *testing.T, linked bool) *world {
	s := testenv.New(t)
	s.Mount("disk", "8m")
	w := &world{Repo: s.Repo("disk/repo")}
	if linked {
		w.Git("worktree", "add", "--quiet", s.Mount("other", "8m")+"/tree")
		w.Repo = s.OpenRepo("other/tree")
	}
	return w
}

// fill leaves so many pages free on a disk, and returns a function that frees the rest.
func (w *world) fill(disk string, pages int) (free func()) {
	var fs syscall.Statfs_t
	w.Must(syscall.Statfs(disk, &fs))
	filler := w.Write(disk+"/filler", strings.Repeat("x", max(int(fs.Bavail)-pages, 0)*int(fs.Bsize)))
	return func() { w.Must(os.Remove(filler)) }
}

func pick[T any](random *rand.Rand, among ...T) T { return among[random.IntN(len(among))] }

// scramble commits some files, and then does what an agent might, in scope (below in/) and out of it.
func (w *world) scramble(random *rand.Rand) {
	names := []string{"a", "b", "d/a", "d/b", "d/e/a", "f/a"}
	text := func() string { return fmt.Sprintf("seq %d %d", random.IntN(100), random.IntN(4000)) }
	script := []string{`put() { mkdir -p "${1%/*}"; rm -rf "$1"; }`, "echo '*.log' >.gitignore"}
	for _, name := range names {
		script = append(script, fmt.Sprintf("put in/%s; %s >in/%[1]s; put out/%[1]s; %[3]s >out/%[1]s", name, text(), text()))
	}
	script = append(script, "git add -A; git commit -qm base", pick(random, "", "", "", "git sparse-checkout set in out/d", "git update-index --split-index"))
	names = append(names, "d", "a/x", "new", "n/e/w", "'x y'", "d/z.log")
	for range 25 {
		script = append(script, "p="+pick(random, "in/", "out/", "out/")+pick(random, names...), pick(random,
			`put "$p"; `+text()+` >"$p"`, text()+` >>"$p"`, `put "$p"; `+text()+` >"$p"; git add -A "$p"`, `rm -rf "$p"`, `git rm -rqf "$p"`,
			`git add -A "$p"`, `put "$p"; echo >"$p"; git add -N "$p"`, `git rm -q --cached "$p"`, `git mv "$p" "$p.moved"`,
			`chmod `+pick(random, "700", "755", "750")+` "$p"`, `put "$p"; ln -s nowhere "$p"`, `mkdir -p -m 700 "$p.empty"`,
			`git update-index --assume-unchanged "$p"`, `git init -q --bare --template= "$p.git"`))
	}
	script = append(script, "echo secret >>.gitignore; echo key | tee in/secret out/secret; echo last >in/last; true")
	w.T.Log(strings.Join(script, "\n"))
	w.Run("sh", "-c", strings.Join(script, "\n")).Exits(0)
	w.Script(w.CommonDir+"/hooks/pre-commit", pick(random, "", "git add -A --sparse"))
}

// mishap runs janitor in a way that may stop it halfway, and reports whether it did.
type mishap func(w *world, random *rand.Rand, args ...string) bool

func killAtAGit(w *world, random *rand.Rand, args ...string) bool {
	count := w.Write(w.Tmp+"/count", "")
	moment := 1 + random.IntN(map[string]int{"scope": 60, "undo": 14}[args[0]])
	return w.withGit(fmt.Sprintf(`[ -z "$INNER" ] && export INNER=1 && echo >>%s && [ $(wc -l <%[1]s) = %d ] && { %s; kill -9 $PPID; exit 1; }`,
		count, moment, pick(random, "true", `"$git" "$@"`))).Janitor(args...).Status == -1
}

// killAtASystemCall goes by strace's count, which is for each thread, so a seed does not fix the moment.
func killAtASystemCall(w *world, random *rand.Rand, args ...string) bool {
	if err := w.Command("strace", "-o", os.DevNull, "true").Run(); err != nil {
		w.T.Skipf("this test needs a working strace: %v", err)
	}
	calls := pick(random, "renameat2", "renameat2", "renameat2", "?renameat", "unlinkat", "mkdirat", "fsync", "utimensat")
	inject := fmt.Sprintf("inject=%s:signal=KILL:when=%d", calls, 1+random.IntN(8))
	return w.Run("strace", slices.Concat([]string{"-f", "-b", "execve", "-o", os.DevNull, "-e", "trace=" + calls, "-e", inject, "janitor"}, args)...).Status == -1
}

func fullDisk(w *world, random *rand.Rand, args ...string) bool {
	disk := w.Root + "/disk"
	if w.Exists(w.Root+"/other") && random.IntN(2) == 0 {
		defer w.fill(w.Root+"/other", random.IntN(3))()
	} else {
		defer w.fill(disk, random.IntN(map[string]int{"scope": 45, "undo": 3}[args[0]]))()
	}
	return w.Janitor(args...).Status == 3
}

// TestCommitAndUndoSurviveMishaps stops a commit of a random work tree, and then its undo. `make soak` runs more.
func TestCommitAndUndoSurviveMishaps(t *testing.T) {
	t.Parallel()
	seeds, err := strconv.Atoi(cmp.Or(os.Getenv("SOAK_COMMITS"), "8"))
	if err != nil {
		t.Fatal(err)
	}
	for name, suffer := range map[string]mishap{"git": killAtAGit, "system call": killAtASystemCall, "full disk": fullDisk} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var ran, commits, undos atomic.Int64
			for seed := range seeds {
				t.Run(strconv.Itoa(seed), func(t *testing.T) {
					random := rand.New(rand.NewPCG(uint64(seed), uint64(len(name))))
					w := onDisks(t, seed%3 == 2)
					w.scramble(random)
					before, base := w.state(), w.Git("rev-parse", "HEAD")
					stop := func(count *atomic.Int64, args ...string) {
						if suffer(w, random, args...) {
							count.Add(1)
						}
						w.isWhole(before, base)
						// A kill may strand git's lock, and janitor then says to remove it.
						_ = os.Remove(w.Git("rev-parse", "--path-format=absolute", "--git-path", "index.lock"))
					}
					stop(&commits, "scope", "commit", "--allow", "in", "-m", "save")
					stop(&undos, "undo")
					w.recovers(before, base)

					// With nothing in its way, the same commit goes through or is refused whole.
					if r := w.save("--allow", "in"); r.Status != 0 {
						r.Exits(3).Says("back as HEAD has it", "every file is in its place")
					} else if left := w.Git("diff", "--name-only", "HEAD", "--", "in/last", ".gitignore"); left != "" {
						t.Errorf("left uncommitted: %s", left)
					}
					w.recovers(before, base)
					ran.Add(1)
				})
			}
			if t.Logf("of %d, %d commits and %d undos were stopped", ran.Load(), commits.Load(), undos.Load()); ran.Load() >= 8 && commits.Load() == 0 {
				t.Error("no mishap happened")
			}
		})
	}
}

// isWhole fails the test if a file is neither as it was nor as the base has it.
func (w *world) isWhole(before state, base string) {
	w.T.Helper()
	for name, now := range w.state() {
		if _, content, _ := strings.Cut(now, " "); now[0] == '-' && now != before[name] && !strings.Contains(name, ".janitor-") &&
			content != w.Run("git", "show", base+":"+name).Stdout {
			w.T.Errorf("%s has %d bytes that are neither the work nor HEAD's", name, len(content))
		}
	}
}

// recovers undoes what is left to undo, and checks the work tree and the history.
func (w *world) recovers(before state, base string) {
	w.T.Helper()
	if r := w.Janitor("undo"); r.Status != 0 {
		r.Exits(1).Says("nothing to undo")
	}
	if w.Git("rev-parse", "HEAD") == base {
		w.isBack(before)
		return
	}
	w.isBack(before, "in")
	for name := range strings.Lines(w.Git("log", "--format=", "--name-only", "--no-renames", base+"..")) {
		if name = strings.TrimSpace(name); !strings.HasPrefix(name, "in/") || name == "in/secret" || strings.Contains(name, ".git/") && before["index "+name] == "" {
			w.T.Errorf("%s was committed", name)
		}
	}
	w.Git("fsck", "--no-dangling")
}
