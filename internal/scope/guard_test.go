package scope_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
)

func TestWarnBlockRequestApprove(t *testing.T) {
	eachGuard(t, true, func(t *testing.T, w *world) {
		w.Commit("src/auth/deep/new.py", "1")
		quiet(t, w.push())
		w.Commit("lib/a", "1")
		w.push().Exits(0).Says("warning", "lib/a")
		accepted := w.Commit("tests/x", "1")
		quiet(t, w.push())
		w.Commit("lib/a", "2")
		blocked := w.push().Exits(1).Says("push blocked", "lib/a", "src/auth/*", "tests/**", "Makefile")
		if got := w.server.Git("rev-parse", "task"); got != accepted {
			t.Fatalf("the remote moved to %s", got)
		}

		id := strings.TrimSuffix(w.Run("sh", "-c", offered(blocked)).Exits(0).Stdout, "\n")
		if f := w.guarded.Report(0, "audit", "scope").Of("lib/a"); f.Details["request"] != id {
			t.Errorf("audit shows %+v, want request %q", f, id)
		}
		w.push().Exits(1)
		w.guarded.Janitor("scope", "approve", id).Exits(0)
		quiet(t, w.push())
		w.guarded.Janitor("audit", "scope").Exits(0).Prints("Nothing to do")

		w.Commit("lib/b", "1")
		w.push(strict).Exits(1).Says("lib/b")
		w.Git("reset", "--quiet", "--hard", "HEAD^")
		w.guarded.Janitor("scope", "deny", id).Exits(0)
		w.Commit("lib/a", "3")
		w.push().Exits(1)
	})
}

// offered is the first command in a message that requests access.
func offered(r testenv.Result) string {
	for line := range strings.Lines(r.Stderr) {
		if strings.Contains(line, "scope request") {
			return strings.TrimPrefix(line, "remote:")
		}
	}
	return "false"
}

func TestOfferedCommandWorksForAnyName(t *testing.T) {
	eachGuard(t, true, func(t *testing.T, w *world) {
		for _, name := range append(oddNames, "lib/\u202e") {
			w.Write(name, "1")
			w.commitAll()
			id := w.Run("bash", "-c", offered(w.push(strict).Exits(1))).Exits(0).Stdout
			w.guarded.Janitor("scope", "approve", strings.TrimSpace(id)).Exits(0)
		}
		quiet(t, w.push(strict))
		w.Commit("lib/a", "lib/* was approved as a name")
		w.push(strict).Exits(1)
	})
}

func TestCounters(t *testing.T) {
	eachGuard(t, true, func(t *testing.T, w *world) {
		w.Commit("lib/a", "1")
		w.push(strict).Exits(1).Says("push blocked")
		w.push("EGG_TASK_FILE_WARN_THRESHOLD=0").Exits(1)
		w.Git("push", "--dry-run", "origin", "HEAD")
		w.push("EGG_TASK_FILE_WARN_THRESHOLD=soon").Exits(0).Says("warning")

		// lib/b is refused along with lib/a, and so has had no warning.
		w.Commit("lib/b", "1")
		w.Commit("lib/a", "2")
		w.push("EGG_TASK_FILE_WARN_THRESHOLD=-1").Exits(1).Says("not blocked yet")
		w.Git("reset", "--quiet", "--hard", "HEAD^")
		w.push().Exits(0).Says("warning", "lib/b")
		w.Commit("lib/a", "2")
		w.push("EGG_TASK_FILE_WARN_THRESHOLD=2").Exits(0).Says("warning")
		w.Commit("lib/a", "3")
		w.push("EGG_TASK_FILE_WARN_THRESHOLD=2").Exits(1)

		w.install("--phase", "phase-2")
		w.push().Exits(0).Says("warning", "docs/*")
	})
}

func TestPushRejectedAfterTheGuardUsesNoWarning(t *testing.T) {
	eachGuard(t, true, func(t *testing.T, w *world) {
		veto := w.server.Script("hooks/update", "exit 1")
		w.Commit("lib/a", "1")
		w.push().Exits(1)
		w.Run("rm", veto).Exits(0)
		w.Git("commit", "--quiet", "--amend", "-m", "again")
		w.push().Exits(0).Says("warning")
		w.Commit("lib/a", "2")
		w.push().Exits(1).Says("push blocked")
	})
}

func TestConcurrentPushesShareOneWarning(t *testing.T) {
	eachGuard(t, true, func(t *testing.T, w *world) {
		const n = 5
		for i := range n {
			w.Git("checkout", "--quiet", "-b", fmt.Sprint("b", i), "main")
			w.Commit("lib/a", fmt.Sprint(i))
		}
		var pushes []*testenv.Process
		for i := range n {
			pushes = append(pushes, w.Start(w.Command("git", "push", "origin", fmt.Sprint("b", i))))
		}
		passed := 0
		for _, p := range pushes {
			if r := p.Wait(); r.Status == 0 {
				passed++
			} else {
				r.Says("push blocked")
			}
		}
		if passed != 1 {
			t.Errorf("%d pushes passed, want 1", passed)
		}
	})
}

func TestWhatAPushChanges(t *testing.T) {
	eachGuard(t, true, func(t *testing.T, w *world) {
		w.Git("mv", "lib/a", "src/auth/a")
		w.commitAll()
		w.push(strict).Exits(1).Says("lib/a")
		w.Git("revert", "--no-edit", "HEAD")
		quiet(t, w.push(strict))

		w.upstream("lib/b", "theirs")
		w.Git("merge", "--quiet", "--no-edit", "--strategy=ours", "main")
		w.push(strict).Exits(1).Says("lib/b")
		w.Git("reset", "--quiet", "--hard", "HEAD^")
		w.Git("merge", "--quiet", "--no-edit", "main")
		quiet(t, w.push(strict))

		w.Commit("lib/c", "stray")
		w.push().Exits(0).Says("warning")
		w.upstream("lib/b", "theirs again")
		w.Git("rebase", "--quiet", "main")
		quiet(t, w.push())
		w.Commit("lib/c", "lib/c\n")
		quiet(t, w.push())

		// Deleting the branch passes, and resets nothing.
		quiet(t, w.Run("git", "push", "origin", ":task"))
		w.Commit("lib/c", "stray again")
		w.push().Exits(1).Says("lib/c")
	})
}

func TestChangedContractWidensNothing(t *testing.T) {
	for _, place := range []string{"main", "task"} {
		t.Run("planned on "+place, func(t *testing.T) {
			eachGuard(t, place == "main", func(t *testing.T, w *world) {
				if place == "task" {
					w.Commit(contractFile, sample(t, "contract.json"))
					w.strays(nil)
				}
				start := w.Commit("tests/x", "1")
				quiet(t, w.push(strict))
				for _, change := range [][]string{{"cp", w.Write(w.Tmp+"/wide", wide), contractFile}, {"rm", contractFile},
					{"cp", w.Tmp + "/wide", ".egg-state/contracts/0.json"}} {
					w.Run(change[0], change[1:]...).Exits(0)
					w.commitAll()
					w.push().Exits(1).Says("protected")
					w.Run("git", "push", "origin", "HEAD:refs/heads/new").Exits(1).Says("protected")
					w.Git("reset", "--quiet", "--hard", start)
				}

				// The checkpoint branch takes anything, and vouches for nothing.
				w.Commit(contractFile, wide)
				widened := w.Commit("lib/a", "1")
				quiet(t, w.With(strict).Run("git", "push", "origin", "HEAD:refs/heads/egg/checkpoints/v2"))
				w.push(strict).Exits(1).Says("lib/a", contractFile)
				w.Run("git", "push", "origin", "HEAD:refs/heads/new").Exits(1)
				w.strays([]string{contractFile, "lib/a"})

				// Nor does a commit whose change was undone within its push.
				w.Git("revert", "--no-edit", "HEAD", "HEAD^")
				quiet(t, w.push(strict))
				w.Git("checkout", "--quiet", "-b", "new", widened)
				w.Commit("lib/b", "1")
				w.push(strict).Exits(1).Says("lib/b")

				if place == "task" {
					w.Run("git", "push", "--force", "origin", "main:task").Exits(1).Says(contractFile)
				}
			})
		})
	}
}

func TestContractThatAPushAddsHoldsAtOnce(t *testing.T) {
	eachGuard(t, false, func(t *testing.T, w *world) {
		w.Commit("lib/a", "1")
		w.push(strict).Exits(0).Says("unrestricted")
		w.Commit(contractFile, sample(t, "contract.json"))
		w.Commit("lib/b", "1")
		w.Commit(contractFile, wide)
		w.push(strict).Exits(1).Says("lib/b", contractFile)
	})
}

func TestPlannerMovesTheScope(t *testing.T) {
	eachGuard(t, true, func(t *testing.T, w *world) {
		w.Commit("docs/x", "1")
		w.push(strict).Exits(1)
		w.upstream(contractFile, strings.Replace(sample(t, "contract.json"), "Makefile", "docs/", 1))
		quiet(t, w.push(strict))
		w.Git("merge", "--quiet", "--no-edit", "main")
		quiet(t, w.push(strict))
		w.strays(nil)
	})
}

func TestCorruptContractFailsClosed(t *testing.T) {
	eachGuard(t, true, func(t *testing.T, w *world) {
		w.upstream(contractFile, "{\n  \"current_phase\": implement")
		w.Commit("tests/x", "1")
		w.push().Exits(1).Says(contractFile, "line 2, column 20")
		w.upstream(contractFile, sample(t, "contract.json"))
		quiet(t, w.push())
	})
}

func TestPatternsWithoutAContract(t *testing.T) {
	eachGuard(t, false, func(t *testing.T, w *world) {
		w.install("--allow", "it's/$HOME/*")
		w.Commit("it's/$HOME/x", "1")
		quiet(t, w.push(strict))
		w.Commit("lib/a", "1")
		id := w.Run("sh", "-c", offered(w.push(strict).Exits(1))).Exits(0).Stdout
		w.guarded.Janitor("scope", "approve", strings.TrimSpace(id)).Exits(0)
		quiet(t, w.push(strict))
	})
}

func TestServerTrustsNoOtherBranch(t *testing.T) {
	t.Parallel()
	w := newWorld(t, false)
	w.guarded = w.server
	w.install()
	w.Commit(contractFile, sample(t, "contract.json"))
	quiet(t, w.push(strict))
	w.Git("checkout", "--quiet", "-b", "free", "main")
	w.Commit("lib/a", "1")
	w.push(strict).Exits(0).Says("unrestricted")
	w.Git("checkout", "--quiet", "task")
	w.Git("merge", "--quiet", "--no-edit", "free")
	w.With(strict).Run("git", "push", "--no-verify", "origin", "task").Exits(1).Says("lib/a")
}

func TestClientExcusesOtherBranches(t *testing.T) {
	t.Parallel()
	w := newWorld(t, true)
	w.Git("checkout", "--quiet", "-b", "develop")
	w.Commit("lib/a", "1")
	w.push().Exits(0)
	w.Janitor("scope", "install").Exits(0)
	w.Git("worktree", "add", "--quiet", "../linked", "task")
	w.Repo = w.OpenRepo("../linked")
	w.Commit("tests/x", "1")
	w.Git("merge", "--quiet", "--no-edit", "develop")
	quiet(t, w.push(strict))
	w.Commit("lib/a", "2")
	w.push(strict).Exits(1)
}

func TestFirstPushOfAProject(t *testing.T) {
	eachGuard(t, true, func(t *testing.T, w *world) {
		w.server.Git("update-ref", "-d", "refs/heads/main")
		w.Git("update-ref", "-d", "refs/remotes/origin/main")
		w.Commit("lib/a", "1")
		w.push(strict).Exits(1).Says("has 1 file out of scope", "lib/a")
		quiet(t, w.With(strict).Run("git", "push", "origin", "main"))
	})
}

func TestStoredFormats(t *testing.T) {
	t.Parallel()
	w := newWorld(t, true)
	w.Write(".git/janitor/scope/requests.json", sample(t, "requests.json"))
	w.Write(".git/janitor/scope/warnings.json", sample(t, "warnings.json"))
	w.Script(".git/hooks/pre-push", strings.Replace(strings.TrimPrefix(sample(t, "pre-push"), "#!/bin/sh\n"), "/usr/local/bin", w.Tmp, 1))
	w.Janitor("audit", "scope").Exits(0).Prints("req-b5n2w6zd")
	w.Commit("go.mod", "1")
	quiet(t, w.push())
	w.Commit("lib/a", "1")
	w.Commit("lib/b", "1")
	w.push().Exits(1).Says("has 2 files out of scope")
	for _, name := range []string{"warnings.json", "requests.json"} {
		w.Write(".git/janitor/scope/"+name, `{"version": 2}`)
		w.push().Exits(1).Says(name, "newer janitor")
	}
	w.Janitor("scope", "install", "--remove").Exits(0).Prints("Removed")

	w.Write(".git/janitor/journal/1.jsonl", strings.ReplaceAll(sample(t, "journal.jsonl"), "/project", w.Dir))
	w.Write(".git/janitor/trash/1/1-new", "work\n")
	w.Janitor("undo").Exits(0)
	w.Stays("lib/new")
}
