package bench

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
)

// BenchmarkScopeCheck checks 10,000 changed files against 1,000 patterns. The
// target is twice the time of the git commands that only list those files.
func BenchmarkScopeCheck(b *testing.B) {
	const files, patterns = 10_000, 1_000
	for _, c := range []struct {
		name string
		// Of the files, one in every strayEvery is out of scope, and committed are committed.
		strayEvery, committed int
	}{{"mixed", 100, files / 2}, {"committed", 100, files}, {"all-stray", 1, files / 2}} {
		b.Run(c.name, func(b *testing.B) {
			r := testenv.New(b).Repo("repo")
			// Each sort of pattern has a directory that only it covers.
			sorts := []string{`"src/d%d/main.go"`, `"src/d%d/**"`, `"src/d%d/f*.e[0-9]*"`, `"**/*.e%d"`}
			entries := make([]string, patterns)
			for i := range entries {
				entries[i] = fmt.Sprintf(sorts[i%len(sorts)], i)
			}
			r.Commit(".egg-state/contracts/1.json", `{"current_phase": "implement", "phases": [{"id": "phase-1", "status": "in_progress",
				"tasks": [{"id": "task-1-1", "files_affected": [`+strings.Join(entries, ",")+`]}]}]}`)
			r.Git("checkout", "--quiet", "-b", "task")
			for i := range files {
				name := fmt.Sprintf("src/d%d/f%d.e%[1]d", i%patterns, i)
				if i%c.strayEvery == 0 {
					name = fmt.Sprintf("other/d%d/f%d.txt", i%patterns, i)
				}
				r.Age(1e10, r.Write(name, "x")) // Git reads a file again if it is as new as the index.
				switch i + 1 {
				case c.committed:
					r.Git("add", "--all")
					r.Git("commit", "--quiet", "-m", "work")
				case (c.committed + files) / 2:
					r.Git("add", "--all")
				}
			}
			counts := func(text string, want int) func(string) {
				return func(stdout string) {
					if got := strings.Count(stdout, text); got != want {
						b.Errorf("got %d files, want %d", got, want)
					}
				}
			}
			race(b, 15, contender{
				name: "janitor", status: 1, check: counts(`"out-of-scope"`, files/c.strayEvery),
				command: func() *exec.Cmd { return r.Command("janitor", "scope", "check", "--format", "json") },
			}, contender{
				name: "git", check: counts("\x00", files),
				command: func() *exec.Cmd {
					return r.Command("sh", "-c", `git diff -z --name-only --no-renames main...HEAD &&
						git --no-optional-locks status -z --no-renames --untracked-files=all`)
				},
			})
		})
	}
}
