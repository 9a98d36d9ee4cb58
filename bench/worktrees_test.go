package bench

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
)

// BenchmarkWorktrees audits 100 worktrees, each with 200 tracked and 100 ignored
// files and a commit of its own. All are idle and clean, which is janitor's
// worst case: it can skip no check.
func BenchmarkWorktrees(b *testing.B) {
	const count = 100
	r := testenv.New(b).Repo("app")
	for i := range 200 {
		r.Write(fmt.Sprintf("src/%d/%d.go", i%10, i), fmt.Sprintln("package", i))
	}
	r.Git("add", "src")
	r.Commit(".gitignore", ".claude/\nnode_modules/\n")
	for i := range count {
		dir := fmt.Sprint(".claude/worktrees/w", i)
		r.Git("worktree", "add", "--quiet", dir)
		r.OpenRepo(dir).Commit("work", dir)
		for j := range 100 {
			r.Write(fmt.Sprintf("%s/node_modules/%d/%d.js", dir, j%10, j), "x")
		}
	}
	// Each index is fresh and younger than its files, so that no git has to read one.
	r.Run("sh", "-ec", `find .claude -exec touch -t 202001010000 {} +
		for w in .claude/worktrees/*; do git -C "$w" update-index --refresh; done
		find .git/worktrees -exec touch -t 202001020000 {} +`).Exits(0)

	has := func(text string) func(string) {
		return func(stdout string) {
			if n := strings.Count(stdout, text); n != count {
				b.Errorf("got %q %d times, want %d", text, n, count)
			}
		}
	}
	race(b, 9, contender{
		name: "janitor", check: has("idle for"),
		command: func() *exec.Cmd { return r.Command("janitor", "audit", "worktrees", "--format", "json") },
	}, contender{
		name: "shell", check: has(".claude/worktrees/"),
		command: func() *exec.Cmd {
			return r.Command("sh", "-ec", `for w in .claude/worktrees/*; do git -C "$w" status --porcelain; du -sk "$w"; done`)
		},
	})
	dead := 0
	for _, f := range r.Report(0, "audit", "worktrees").Findings {
		if f.Verdict == "dead" {
			dead++
		}
	}
	if dead != count {
		b.Errorf("%d worktrees are dead, want %d", dead, count)
	}
}

// grove is a repository in which worktrees are planted anew for each run.
type grove struct {
	*testenv.Repo
	count, built int
}

func newGrove(b *testing.B, count, tracked, built int) grove {
	return groveIn(testenv.New(b).Repo("app"), count, tracked, built)
}

func groveIn(r *testenv.Repo, count, tracked, built int) grove {
	for i := range tracked {
		r.Write(fmt.Sprintf("src/%d/%d.js", i/20, i), strings.Repeat(fmt.Sprintln("line", i), 200))
	}
	r.Write("package.json", "{}")
	r.Git("add", ".")
	r.Commit(".gitignore", ".claude/\nnode_modules/\n")
	r.Git("gc", "--quiet")
	return grove{r, count, built}
}

func (g grove) plant() {
	g.Janitor("trash", "empty")
	for i := range g.count {
		dir := fmt.Sprint(".claude/worktrees/w", i)
		if !g.Exists(dir) {
			g.Git("worktree", "add", "--quiet", "--detach", dir)
		}
		for j := range g.built {
			name := fmt.Sprint(j, ".js")
			if j%20 == 0 {
				name = "package.json"
			}
			g.Write(fmt.Sprintf("%s/node_modules/p%d/%s", dir, j/20, name), "{}")
		}
		if g.built > 0 {
			g.RecordInstall(dir)
		}
	}
	// Each index is fresh and younger than its files, as after a week without a change.
	g.Run("sh", "-ec", `find .claude -exec touch -t 202001010000 {} +
		for w in .claude/worktrees/*; do git -C "$w" update-index --refresh; done
		find .git/worktrees -exec touch -t 202001020000 {} +`).Exits(0)
}

func (g grove) has(count int) func() {
	return func() {
		if left, _ := filepath.Glob(g.Path(".claude/worktrees/*/package.json")); len(left) != count {
			g.T.Errorf("there are %d worktrees, want %d", len(left), count)
		}
	}
}

// Ten worktrees, each with 1,000 tracked files and 5,000 in node_modules, which npm has recorded. Only janitor's can come back.
func BenchmarkReapWorktrees(b *testing.B) {
	g := newGrove(b, 10, 1000, 5000)
	freed := func() {
		g.has(0)()
		if left := g.Run("find", ".", "-name", "*.js", "-not", "-path", "./src/*").Exits(0).Stdout; left != "" {
			b.Errorf("their disk is not freed: %.200s", left)
		}
	}
	race(b, 3, given(g.plant, freed, janitor(g.Sandbox, "janitor", "10 reaped", "reap", "worktrees"), contender{
		name: "git", check: func(string) {},
		command: func() *exec.Cmd {
			return g.Command("sh", "-ec", `for w in .claude/worktrees/*; do git worktree remove --force "$w"; done`)
		},
	})...)
}

func BenchmarkGrowthReapWorktrees(b *testing.B) {
	growth(b, 3, 200, func(name string, size int) contender {
		g := newGrove(b, size, 20, 20)
		return given(g.plant, g.has(0), janitor(g.Sandbox, name, fmt.Sprint(size, " reaped"), "reap", "worktrees"))[0]
	})
}

func BenchmarkGrowthUndoWorktrees(b *testing.B) {
	growth(b, 3, 200, func(name string, size int) contender {
		g := newGrove(b, size, 20, 0)
		g.plant()
		prepare := func() { g.Janitor("reap", "worktrees", "--idle", "1ms").Exits(0) }
		return given(prepare, g.has(size), janitor(g.Sandbox, name, fmt.Sprint("Restored ", size), "undo"))[0]
	})
}
