package worktrees_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

func (p project) link(target, path string) string {
	p.T.Helper()
	p.Must(os.MkdirAll(filepath.Dir(path), 0o755))
	p.Must(os.Symlink(target, path))
	return path
}

func (p project) with(s *testenv.Sandbox) project {
	return project{&testenv.Repo{Sandbox: s, CommonDir: p.CommonDir}}
}

// built makes an idle worktree with a build directory.
func (p project) built(name string) string {
	w := p.add(name, "--detach")
	w.Write("node_modules/left-pad/index.js", "x")
	p.idle(month, w)
	return w.Dir
}

func TestWhatPointsIntoAWorktreeKeepsItAndItsBuilds(t *testing.T) {
	p := newProject(t)
	p.Commit("package.json", "{}")
	p = p.with(p.WithManagers())
	p = p.with(p.With("PATH=" + p.Root + "/tools:" + p.Getenv("PATH")))
	stranger := p.Repo.Repo(p.Home + "/src/never-seen")
	// Each plants a pointer, and returns what the reason must name.
	pointers := map[string]func(dir string) string{
		"link": func(dir string) string { return p.link(dir+"/node_modules", p.Path("packages/web/node_modules")) },
		"relative": func(string) string {
			return p.link("../../.claude/worktrees/relative", p.Path("node_modules/@app/lib"))
		},
		"stranger": func(dir string) string { return p.link(dir, stranger.Path("vendor")) },
		"pth": func(dir string) string {
			p.Write(".venv/pyvenv.cfg", "")
			return p.Write(".venv/lib/python3.12/site-packages/_app.pth", "\ufeff"+dir+"/src\r\n")
		},
		"hook": func(dir string) string {
			return p.Script(p.CommonDir+"/hooks/pre-push", "exec '"+dir+"/node_modules/.bin/lefthook'")
		},
		"hook-link": func(dir string) string { return p.link(dir+"/check", p.CommonDir+"/hooks/pre-rebase") },
		"hooks-path": func(dir string) string {
			stranger.Git("config", "core.hooksPath", dir+"/.husky")
			return "core.hooksPath"
		},
		"lender": func(dir string) string {
			stranger.Write(stranger.CommonDir+"/objects/info/alternates", dir+"/node_modules\n")
			return stranger.Dir + " borrows objects"
		},
		"path":      func(dir string) string { return p.link(dir+"/cli.js", p.Root+"/tools/app") },
		"local-bin": func(dir string) string { return p.link(dir+"/cli.js", p.Home+"/.local/bin/app") },
		"shell":     func(dir string) string { return p.Write(p.Home+"/.zshrc", "PATH="+dir+"/bin:$PATH\n") },
		"claude": func(dir string) string {
			return p.Write(p.Home+"/.claude.json", `{"mcpServers":{"a":{"args":["`+dir+`/s.js"]}},"projects":{"`+dir+`-not":{"mcpServers":{"b":{"command":"./s"}}}}}`)
		},
		"codex": func(dir string) string {
			return p.Write(p.Home+"/.codex/config.toml", "[mcp_servers.a]\ncommand = '"+dir+"/s'\n[projects.'"+filepath.Dir(dir)+"/claude-not']\n")
		},
		"opencode": func(dir string) string {
			return p.Write("opencode.jsonc", "// mine\n{\"mcp\":{\"a\":{\"command\":[\""+dir+"/s\"]}},}")
		},
		"cron": func(dir string) string {
			p.Write(p.Home+"/crontab", "# @daily "+filepath.Dir(dir)+"/claude-not/run\n@daily cd "+dir+" && make\n")
			return "the crontab"
		},
		"variable": func(dir string) string {
			p.With("PYTHONPATH=/opt:"+dir+"/src", "OLDPWD="+filepath.Dir(dir)+"/claude-not").Sleeper()
			return "in its PYTHONPATH"
		},
	}
	dirs, named := map[string]string{}, map[string]string{}
	for name := range pointers {
		dirs[name] = p.built(name)
	}
	unused := p.built("claude-not")
	for name, plant := range pointers {
		named[name] = plant(dirs[name])
	}
	p.Git("config", "--global", "safe.directory", unused)

	audit := p.audit(0)
	p.Report(0, "reap", "worktrees", "builds").Did(report.Reaped, unused)
	for name, dir := range dirs {
		p.says(audit, dir, report.Live, named[name])
		p.Stays(dir + "/node_modules/left-pad/index.js")
	}
}

func TestAPointerThatGoesHoldsNothing(t *testing.T) {
	p := newProject(t)
	target, pointing, needed, young := p.add("target"), p.add("pointing"), p.add("needed"), p.add("young")
	p.link(target.Dir, pointing.Path("node_modules"))
	p.link(pointing.Dir, target.Path("node_modules"))
	p.link(needed.Dir, young.Path("node_modules"))
	p.idle(month, target, pointing, needed)
	p.says(p.audit(0), needed.Dir, report.Live, young.Path("node_modules"))
	p.reap(0).Did(report.Reaped, target.Dir, pointing.Dir)
	p.Stays(needed.Dir, young.Dir)
}

func TestAPointerThatIsMadeAfterTheScanHolds(t *testing.T) {
	p := newProject(t)
	late, other := p.old("late"), p.old("other")
	p = p.with(p.WithManagers())
	// The scan ends with the search, which calls crontab, and the re-check begins with the heads.
	p.during("cat-file", `if [ -e `+p.Home+`/calls ]; then ln -sfn `+late.Dir+` `+p.Path("vendor")+`; fi`).Janitor("reap", "worktrees")
	p.Stays(late.Dir)
	p.Gone(other.Dir)
}

func TestACrontabThatCannotBeReadIsNotEmpty(t *testing.T) {
	p := newProject(t)
	p = p.with(p.WithManagers())
	young := p.add("young")
	p.audit(0).Judges(report.Live, young.Dir)
	p.Gone(p.Home + "/calls") // Nothing would go, so nothing was searched.

	w, broken := p.old("w"), p.Write(p.Home+"/crontab.broken", "")
	p.says(p.audit(3), w.Dir, report.Unknown, "crontab -l: refused")
	p.Must(os.Remove(broken))
	p.reap(0).Did(report.Reaped, w.Dir)
}

func TestABindMountInAnotherNamespaceUsesAWorktree(t *testing.T) {
	p := newProject(t)
	if p.Command("unshare", "--mount", "true").Run() != nil {
		t.Skip("this test needs the right to make a mount namespace")
	}
	whole, part, unused := p.built("whole one"), p.built("part"), p.built("unused")
	for _, source := range []string{whole, part + "/node_modules/left-pad"} {
		at := filepath.Dir(p.Write(p.Root+"/mnt/"+filepath.Base(source)+"/x", ""))
		user := p.Start(p.With("FROM="+source, "AT="+at).Command("unshare", "--mount", "sh", "-c", `mount --bind "$FROM" "$AT" && echo ready && exec sleep 999`))
		p.Eventually("it is mounted", func() bool { return user.Stdout.String() != "" })
	}
	r := p.audit(0).Judges(report.Dead, unused)
	p.says(r, whole, report.Live, "is mounted at "+p.Root+"/mnt/whole one for process")
	p.says(r, part, report.Live, "is mounted at "+p.Root+"/mnt/left-pad for process")
}

const (
	thread      = "0b1c2d3e-0000-4000-8000-0123456789ab"
	otherThread = "0b1c2d3e-0000-4000-8000-ba9876543210"
)

func (p project) ofCodex(dir, id string) *testenv.Repo {
	w := p.addAt(dir, "--detach")
	p.Write(w.Git("rev-parse", "--absolute-git-dir")+"/codex-thread.json", `{"version":1,"ownerThreadId":"`+id+`"}`)
	p.idle(month, w)
	return w
}

func TestASessionsLastActivityCounts(t *testing.T) {
	p := newProject(t)
	p.Write(p.Home+"/.codex/thread-writer-locks/x", "")
	gemini := p.addAt(".gemini/worktrees/g")
	p.idle(month, gemini)
	p.Write(p.Home+"/.gemini/tmp/g/.project_root", gemini.Dir)
	worked, locked, still := p.old("worked"), p.old("locked"), p.old("worked-2")
	codex, oldCodex := p.ofCodex(p.Home+"/.codex/worktrees/ab12/app", thread), p.ofCodex(p.Home+"/.codex/worktrees/cd34/app", otherThread)
	p.Git("worktree", "lock", "--reason", "claude agent a (pid 99999999 start 5)", locked.Dir)
	p.Write(p.Home+"/.claude/sessions/99999999.json", `{"sessionId":"`+thread+`","procStart":"5"}`)
	folder := func(w *testenv.Repo) string {
		return ".claude/projects/" + regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(w.Dir, "-") + "/" + otherThread + ".jsonl"
	}
	const rollout = ".codex/sessions/2026/01/02/rollout-2026-01-02T03-04-05-"
	for path, age := range map[string]time.Duration{
		folder(worked): time.Hour, ".claude/projects/-elsewhere/" + thread + ".jsonl": time.Hour, rollout + thread + ".jsonl.zst": time.Hour,
		".gemini/tmp/g/chats/session-2026-01-02T03-04-0b1c2d3e.jsonl": time.Hour,
		folder(still): month, rollout + otherThread + ".jsonl": month,
	} {
		p.Age(age, p.Write(p.Home+"/"+path, "{}\n"))
	}
	r := p.audit(0)
	for _, w := range []*testenv.Repo{worked, locked, codex, gemini} {
		p.says(r, w.Dir, report.Live, "its session was active 60m")
	}
	p.reap(0).Did(report.Reaped, still.Dir, oldCodex.Dir)
	p.Stays(worked.Dir, locked.Dir, codex.Dir, gemini.Dir)
}

func TestCodexsOwnSettingsCount(t *testing.T) {
	p := newProject(t)
	moved, usual, claude := p.ofCodex(p.Home+"/trees/ab12/app", thread), p.ofCodex(p.Home+"/.codex/worktrees/cd34/app", thread), p.old("w")
	p.audit(0).Judges(report.Foreign, moved.Dir)
	set := func(cleanup string) {
		p.Write(p.Home+"/.codex/config.toml", "\ufeff[desktop]\r\ngit-worktree-root = '"+p.Home+"/trees'\r\nworktree-auto-cleanup-enabled = "+cleanup+"\r\n")
	}
	set("'no'")
	p.says(p.audit(3), usual.Dir, report.Unknown, "neither true nor false")
	set("false")
	p.says(p.audit(0).Judges(report.Held, usual.Dir), moved.Dir, report.Held, "worktree-auto-cleanup-enabled is false")
	p.reap(0).Did(report.Reaped, claude.Dir)
	p.Stays(moved.Dir, usual.Dir)
	set("true")
	p.says(p.reap(0).Did(report.Reaped, moved.Dir, usual.Dir), moved.Dir, report.Dead, "[codex, ")
}

func TestAKnownToolsPlaceThatIsConfiguredToo(t *testing.T) {
	p := newProject(t)
	p.Config("worktrees.dirs = ['" + p.Path(".loom/worktrees") + "']")
	marked, edited := p.addAt(".loom/worktrees/issue-1"), p.addAt(".loom/worktrees/issue-2")
	marked.Write(".loom-managed", "")
	edited.Write("notes", "")
	p.idle(month, marked, edited)
	p.reap(0).Did(report.Reaped, marked.Dir)
	p.Stays(edited.Dir)
}

func TestAWorktreeThatWasMovedFarKeepsItsEntry(t *testing.T) {
	p := newProject(t)
	moved, deleted := p.old("moved"), p.old("deleted")
	to := filepath.Dir(p.Write(p.Home+"/.hidden/a/b/c/d/e/f/x", "")) + "/kept"
	time.Sleep(20 * time.Millisecond) // File times are coarse.
	p.Must(os.Rename(moved.Dir, to))
	p.Must(os.RemoveAll(deleted.Dir))
	p.Write(to+"/notes", "mine")
	p.says(p.audit(0), to, report.Held, "it was moved from "+moved.Dir)
	p.reap(0).Did(report.Reaped, deleted.Dir)
	if got := p.In(to).Git("status", "--porcelain"); !strings.Contains(got, "notes") {
		t.Errorf("git says %q", got)
	}
}

func TestACommitDoesNotRestOnABranchThatGoes(t *testing.T) {
	p := newProject(t)
	p = p.with(p.With("GIT_COMMITTER_DATE=" + time.Now().Add(-month).Format(time.RFC3339)))
	at := map[string]string{}
	for _, name := range []string{"squashed", "open"} {
		p.Git("switch", "--quiet", "--create", "claude/"+name, "main")
		at[name] = p.Commit(name, "a first try\n")
		p.Commit(name, "done\n")
	}
	p.Git("switch", "--quiet", "main")
	p.Git("merge", "--quiet", "--squash", "claude/squashed")
	p.Git("commit", "--quiet", "-m", "squash")
	lone, safe := p.old("lone", "--detach", at["squashed"]), p.old("safe", "--detach", at["open"])
	p.says(p.audit(0), lone.Dir, report.Held, "only on claude/squashed")
	p.Report(0, "reap", "worktrees", "branches").Did(report.Reaped, safe.Dir, "refs/heads/claude/squashed")
	p.whole(lone, at["squashed"], "HEAD")
}
