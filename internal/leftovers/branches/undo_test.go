package branches_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

// state is all that git knows of a branch.
func (p project) state(ref string) string {
	return p.Git("rev-parse", ref) + "\n" + p.Git("log", "--walk-reflogs", "--date=raw", "--format=%gD %H %T %gn %ge %gs", ref, "--") + "\n" +
		p.Run("git", "config", "--get-regexp", `^branch\.`+short(ref)+`\.`).Stdout
}

// storied makes a finished branch with settings, and a commit that only its reflog has.
func (p project) storied(name string) string {
	ref := p.work(name)
	p.Git("switch", "--quiet", name)
	p.Commit("dropped", "only in the reflog\n")
	p.Git("-c", "user.name=Änother Name", "reset", "--quiet", "--hard", "HEAD~")
	p.Git("switch", "--quiet", "main")
	p.squash(ref)
	for _, s := range [][2]string{{"remote", "."}, {"merge", "refs/heads/main"}, {"merge", "refs/heads/b"}, {"description", "-two \"lines\"\n\xff# here"}} {
		p.Git("config", "--add", "--", "branch."+name+"."+s[0], s[1])
	}
	return ref
}

func (p project) collect() {
	p.Git("reflog", "expire", "--expire=all", "HEAD")
	p.Git("gc", "--quiet", "--prune=now")
}

func TestUndoAfterGC(t *testing.T) {
	eachFormat(t, func(t *testing.T, p project) {
		p.storied("first-name")
		p.Git("branch", "--move", "first-name", "claude/v1.2/Fix")
		const ref = "refs/heads/claude/v1.2/Fix"
		p.Git("config", "branch.claude/v1.remote", "stays")
		before := p.state(ref)
		says(t, before, "Änother Name", "renamed", "refs/heads/b")

		p.today.Report(0, "reap", "branches").Did(report.Reaped, ref)
		if left := p.Git("config", "--get-regexp", `^branch\.`); left != "branch.claude/v1.remote stays" {
			t.Errorf("the config has %q", left)
		}
		p.collect()
		p.today.Janitor("undo").Exits(0)
		if after := p.state(ref); after != before {
			t.Errorf("it was\n%s\nand is\n%s", before, after)
		}
		p.Git("fsck", "--no-dangling")
		p.today.Report(0, "reap", "branches").Judges(report.Held, ref)
	})
}

func TestUndoWithAGitThatCannotWriteReflogs(t *testing.T) {
	t.Parallel()
	p := projectIn(testenv.New(t).WithReftable().Repo("app", "--ref-format=reftable"))
	ref := p.storied("claude/a")
	before := p.state(ref)
	older := p.wrapGit(`case "$*" in *"reflog -h" | *"reflog write"*) exit 129; esac`)
	older.Report(0, "reap", "branches").Did(report.Reaped, ref)
	p.collect()
	older.Janitor("undo").Exits(0)
	if after := p.state(ref); after != before {
		t.Errorf("it was\n%s\nand is\n%s", before, after)
	}
}

func TestUndoNeverOverwritesAndCanBeRepeated(t *testing.T) {
	eachFormat(t, func(t *testing.T, p project) {
		ref := p.storied("claude/a")
		before := p.state(ref)
		p.Report(0, "reap", "branches").Did(report.Reaped, ref)
		p.today.Git("branch", short(ref))
		newer := p.state(ref)
		if p.Janitor("undo").Status == 0 || p.state(ref) != newer {
			t.Errorf("undo has touched a newer branch:\n%s", p.state(ref))
		}
		p.Git("branch", "--delete", short(ref))
		lock := p.Write(p.CommonDir+"/config.lock", "")
		if p.Janitor("undo").Status == 0 {
			t.Error("undo succeeded without the config")
		}
		p.Must(os.Remove(lock))
		p.Git("config", "branch.claude/a.remote", "chosen")
		p.Janitor("undo").Exits(0)
		if after := p.state(ref); after != strings.Replace(before, "remote .", "remote chosen", 1) {
			t.Errorf("it was\n%s\nand is\n%s", before, after)
		}
	})
}

func TestWorktreeAndBranchGoTogether(t *testing.T) {
	eachFormat(t, func(t *testing.T, p project) {
		prefixed, plain, tracked, orphaned, open := p.finished("worktree-a"), p.finished("plain"), p.finished("tracked"), p.finished("orphaned"), p.work("open")
		p.Git("remote", "add", "origin", p.Root+"/nowhere")
		for _, ref := range []string{tracked, orphaned} {
			p.Git("update-ref", "refs/remotes/origin/"+short(ref), ref)
			p.Git("branch", "--quiet", "--set-upstream-to=origin/"+short(ref), short(ref))
		}
		p.Git("update-ref", "-d", "refs/remotes/origin/orphaned")
		dirs := map[string]string{}
		for _, ref := range []string{prefixed, plain, tracked, orphaned, open} {
			dirs[ref] = p.worktree(ref)
		}
		r := p.Report(0, "audit").Judges(report.Dead, prefixed)
		says(t, r.Of(dirs[plain]).Reason, "squash-merged")
		says(t, r.Of(prefixed).Fix+" by "+r.Of(prefixed).Owner, "janitor reap branches worktrees by claude")
		p.Janitor("reap", "branches").Exits(0)
		p.has(true, prefixed, plain, orphaned)

		p.Report(0, "reap", "worktrees", "branches").Did(report.Reaped, prefixed, dirs[prefixed], dirs[plain], dirs[tracked])
		p.has(false, prefixed)
		p.has(true, plain, orphaned, tracked, open) // That an agent had them checked out does not make them its own.
		p.collect()
		p.Janitor("undo").Exits(0)
		for ref, dir := range dirs {
			if status := p.In(dir).Git("status", "--porcelain", "--branch"); !strings.HasPrefix(status, "## "+short(ref)) || strings.Contains(status, "\n") {
				t.Errorf("%s is back with %q", dir, status)
			}
		}
	})
}

func TestPersonsWorktreeTakesNoBranch(t *testing.T) {
	p := newProject(t)
	ref, dir := p.finished("mine"), p.Root+"/mine"
	p.Git("worktree", "add", "--quiet", dir, "mine")
	p.Report(0, "reap", "--force", dir, "branches").Did(report.Reaped, dir)
	p.has(true, ref)
}

func TestLastLookFindsACheckout(t *testing.T) {
	p := newProject(t)
	going, taken := p.finished("claude/going"), p.finished("claude/taken")
	p.worktree(going)
	// The worktrees' remover is the first to change a ref, and by then all has been judged twice.
	racing := p.wrapGit(`case "$*" in *update-ref*) "$real" -C ` + p.Dir + ` switch --quiet claude/taken; esac`)
	racing.Report(0, "reap", "worktrees", "branches").Did(report.Reaped, going).Did(report.Kept, taken)
	p.has(true, taken)
}

func TestForcedWorkOutlivesTheTrash(t *testing.T) {
	p := newProject(t)
	done, open := p.finished("done"), p.work("open")
	before := p.state(open)
	p.Janitor("reap", open).Exits(1)
	p.Report(0, "reap", "--force", open).Did(report.Reaped, open)
	p.Report(0, "reap", "--force", done).Did(report.Reaped, done)
	p.Janitor("trash", "empty").Exits(0)
	p.collect()
	p.Janitor("undo", done).Exits(1)
	p.Janitor("undo", open).Exits(0)
	if after := p.state(open); after != before {
		t.Errorf("it was\n%s\nand is\n%s", before, after)
	}
}

// TestStoredFormat pins what the journal keeps of a branch.
func TestStoredFormat(t *testing.T) {
	p := newProject(t)
	ref := p.finished("claude/a")
	p.Git("config", "branch.claude/a.remote", "origin")
	log, err := json.Marshal(p.Read(p.CommonDir + "/logs/" + ref))
	p.Must(err)
	p.Janitor("reap", "branches").Exits(0)
	journal := p.Run("sh", "-c", "cat .git/janitor/journal/*.jsonl").Exits(0).Stdout
	says(t, journal, `"via":"branch"`, `"data":{"reflog":`+string(log)+`,"config":[{"key":"remote","value":"origin"}]}`)
}
