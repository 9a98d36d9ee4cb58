package bench

import (
	"fmt"
	"os/exec"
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
