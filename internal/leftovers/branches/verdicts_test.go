package branches_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

func TestMergedBranchesAreDead(t *testing.T) {
	eachFormat(t, func(t *testing.T, p project) {
		p.Commit("shared", "1\n2\n3\n4\n5\n")
		byMerge, byRebase, bySquash, inParts := p.work("claude/merge"), p.work("codex/rebase"), p.work("worktree-squash"), p.work("vk/parts")
		p.Git("switch", "--quiet", short(bySquash))
		p.Commit("shared", "1\n2\n3\n4\nfive\n")
		p.Git("switch", "--quiet", "main")
		p.Commit("shared", "0\n1\n2\nthree\n4\n5\n")
		p.Git("merge", "--quiet", "--no-edit", byMerge)
		proofs := map[string][]string{byMerge: {"ancestor of main", p.Git("rev-parse", "HEAD")[:12]}}
		p.Git("cherry-pick", "main.."+byRebase)
		proofs[byRebase] = []string{"rebased", p.Git("rev-parse", "HEAD")[:12]}
		proofs[bySquash] = []string{"squashed into main", p.squash(bySquash)[:12]}
		for _, file := range []string{"shared", fileOf(byMerge), fileOf(byRebase), fileOf(bySquash)} {
			p.Commit(file, "rewritten\n")
		}
		p.Commit(fileOf(inParts), "two\n")
		p.Write("more", "")
		p.Git("add", "more")
		proofs[inParts] = []string{"is the same in main", p.Commit(fileOf(inParts), "one\ntwo\n")[:12]}
		all := slices.Collect(maps.Keys(proofs))

		r := p.Report(0, "audit").Judges(report.Dead, all...)
		for ref, parts := range proofs {
			says(t, r.Of(ref).Reason, parts...)
		}
		if r.Of(byMerge).Owner != "claude" || r.Of(byRebase).Owner != "codex" {
			t.Errorf("the owners are %q and %q", r.Of(byMerge).Owner, r.Of(byRebase).Owner)
		}
		p.Janitor("reap").Exits(0)
		p.has(true, all...)
		p.Config("branches.reap = true\n")
		p.Report(0, "reap").Did(report.Reaped, all...)
		p.has(false, all...)
	})
}

func TestUnmergedBranchesAreHeld(t *testing.T) {
	eachFormat(t, func(t *testing.T, p project) {
		beyond, gone, cancelled, back := p.finished("claude/beyond"), p.work("claude/gone"), p.work("claude/cancelled"), p.work("claude/back")
		p.Git("switch", "--quiet", short(beyond))
		p.Commit("after", "the squash\n")
		p.Git("switch", "--quiet", short(cancelled))
		p.Git("rm", "--quiet", fileOf(cancelled))
		p.Git("commit", "--quiet", "-m", "undo")
		p.Git("switch", "--quiet", short(back))
		p.Commit("second", "file\n")
		p.Git("switch", "--quiet", "main")
		p.squash(back)
		p.Git("switch", "--quiet", short(back))
		p.Git("revert", "--no-edit", "HEAD")
		p.Git("switch", "--quiet", "main")
		p.Git("branch", "claude/unrelated", p.Dangling("unrelated"))
		p.Git("remote", "add", "origin", p.Root+"/nowhere")
		p.Git("config", "branch.claude/gone.remote", "origin")
		p.Git("config", "branch.claude/gone.merge", gone)

		r := p.Report(0, "reap", "branches")
		for ref, count := range map[string]string{beyond: "3 commits", gone: "2 commits", cancelled: "3 commits", back: "4 commits", "refs/heads/claude/unrelated": "1 commit "} {
			says(t, r.Judges(report.Held, ref).Of(ref).Reason, count)
			p.has(true, ref)
		}
	})
}

func TestPeoplesBranchesAreCounted(t *testing.T) {
	eachFormat(t, func(t *testing.T, p project) {
		merged, open := []string{p.finished("fix/one"), p.finished("claudette")}, p.work("open")
		p.Git("branch", "develop")
		p.Git("branch", "release")
		p.Git("update-ref", "refs/remotes/fork/release", "HEAD")
		p.Git("symbolic-ref", "refs/remotes/fork/HEAD", "refs/remotes/fork/release")
		p.Git("update-ref", "refs/remotes/origin/claude/done", "HEAD")
		p.Git("switch", "--quiet", "--detach")
		trunks, remotes := []string{"refs/heads/main", "refs/heads/develop", "refs/heads/release"}, p.Refs("refs/remotes")

		p.Report(0, "audit", "branches", "--all").Judges(report.Foreign, slices.Concat(merged, trunks, []string{open})...)
		r := p.Report(0, "audit", "branches")
		if says(t, r.Findings[0].Reason+r.Findings[0].Fix, "2 branches", `branches.patterns = ["*"]`); len(r.Findings) != 1 {
			t.Errorf("got %+v", r.Findings)
		}
		p.Janitor("reap", "branches").Exits(0)
		p.has(true, merged...)

		p.Config(`branches.patterns = ["*"]`)
		p.Report(0, "reap", "branches").Did(report.Reaped, merged...).Judges(report.Held, open)
		p.Janitor(append([]string{"reap", "--force"}, trunks...)...).Exits(1)
		if p.has(true, trunks...); !maps.Equal(remotes, p.Refs("refs/remotes")) {
			t.Error("a remote's branch has changed")
		}
	})
}

func TestPatterns(t *testing.T) {
	p := newProject(t)
	in, out := p.finished("bot/a/b"), p.finished("robot/a")
	p.Write(".janitor.toml", `branches.patterns = ["*"]`)
	p.Config(`branches.patterns = ["refs/heads/bot/[!x]*"]`)
	p.Report(0, "audit", "branches", "--all").Judges(report.Dead, in).Judges(report.Foreign, out)
	p.Config(`branches.patterns = ["bot/["]`)
	p.Janitor("audit").Exits(2).Says("branches.patterns", "bot/[")
}

func TestBranchesInUseStay(t *testing.T) {
	eachFormat(t, func(t *testing.T, p project) {
		here, there, rebasing, stacked, bisecting, aliased := p.finished("claude/here"), p.finished("claude/there"), p.finished("claude/rebasing"),
			"refs/heads/claude/stacked", p.finished("claude/bisecting"), p.finished("claude/aliased")
		p.Git("branch", short(stacked), rebasing+"~")
		p.Git("symbolic-ref", "refs/heads/claude/alias", aliased)
		p.Git("worktree", "add", "--quiet", p.Root+"/there", short(there))
		rebase := []string{"-c", "rebase.updateRefs=true", "-c", "sequence.editor=echo break >", "rebase", "--interactive", "HEAD~2"}
		dir := p.worktree(rebasing)
		p.In(dir).Git(rebase...)
		// Git drops from this list what the todo list no longer names.
		p.Write(p.CommonDir+"/worktrees/rebasing/rebase-merge/update-refs", stacked+"\n"+p.Git("rev-parse", stacked)+"\n")
		p.In(p.worktree(bisecting)).Git("bisect", "start", "HEAD", "HEAD~2")
		p.Git("switch", "--quiet", short(here))
		all := []string{here, there, rebasing, stacked, bisecting, aliased}

		r := p.Report(0, "audit", "branches", "--all").Judges(report.Live, all...).Judges(report.Foreign, "refs/heads/claude/alias")
		says(t, r.Of(rebasing).Reason, "a rebase", dir)
		p.Janitor(append([]string{"reap", "--force", "refs/heads/claude/alias"}, all...)...).Exits(1)
		p.has(true, all...)
	})
}

func TestAgeIsTheReflogs(t *testing.T) {
	eachFormat(t, func(t *testing.T, p project) {
		const young, unlogged, old, expired = "refs/heads/claude/young", "refs/heads/claude/unlogged", "refs/heads/claude/old", "refs/heads/claude/expired"
		p.Commit("a", "a month ago\n")
		p.today.Git("branch", short(young))
		p.today.Git("-c", "core.logAllRefUpdates=false", "branch", short(unlogged))
		p.Git("branch", short(old))
		p.Git("branch", short(expired))
		p.Git("reflog", "expire", "--expire=all", expired)
		p.Git("pack-refs", "--all")
		p.Report(0, "audit", "branches", "--all").Judges(report.Live, young, unlogged).Judges(report.Dead, old, expired)
		p.Janitor("reap", "branches", "--idle", "60d").Exits(0)
		p.has(true, old)
		p.Report(0, "reap", "--force", young).Did(report.Reaped, young)
		p.Config(`branches.idle = "60d"`)
		p.Report(0, "audit", "branches", "--all").Judges(report.Live, old)
		p.Report(0, "reap", "branches", "--idle", "1d").Did(report.Reaped, old, expired)
		p.has(true, unlogged)
	})
}

func TestDamageIsUnknown(t *testing.T) {
	p := newProject(t)
	garbled, missing, sound := p.finished("claude/garbled"), p.finished("claude/missing"), p.finished("claude/sound")
	p.Write(p.CommonDir+"/logs/"+garbled, "not a reflog\n")
	p.Write(p.CommonDir+"/"+missing, strings.Repeat("1", 40)+"\n")
	p.Report(3, "reap", "--force", garbled, missing).Judges(report.Unknown, garbled, missing)
	p.Report(3, "reap", "branches").Did(report.Reaped, sound)
	p.Stays(p.CommonDir+"/"+garbled, p.CommonDir+"/"+missing)
}

func TestUnreadableWorktreeIsUnknown(t *testing.T) {
	p := newProject(t)
	ref := p.finished("claude/a")
	p.Must(os.MkdirAll(p.CommonDir+"/rebase-merge/head-name", 0o755))
	p.Report(3, "reap", "branches").Judges(report.Unknown, ref)
	p.has(true, ref)
}

func TestPartialCloneFetchesNothing(t *testing.T) {
	for _, filter := range []string{"blob:none", "tree:0"} {
		t.Run(filter, func(t *testing.T) {
			p := newProject(t)
			p.Commit("shared", "1\n2\n3\n")
			exact, drifted := p.finished("claude/exact"), p.work("claude/drifted")
			p.Git("switch", "--quiet", short(drifted))
			p.Commit("shared", "1\n2\n3\n4\n")
			p.Git("switch", "--quiet", "main")
			p.Commit("shared", "0\n1\n2\n3\n")
			p.squash(drifted)
			p.Commit("shared", "")
			p.Git("config", "uploadpack.allowFilter", "true")
			p.Git("clone", "--quiet", "--filter="+filter, "file://"+p.Dir, p.Root+"/clone")
			c := p.OpenRepo(p.Root + "/clone")
			for _, ref := range []string{exact, drifted} {
				c.Git("branch", short(ref), "origin/"+short(ref))
			}
			c.Git("branch", "claude/ancestor", "main~")
			before := c.Git("count-objects", "-v")

			r := c.Report(0, "audit").Judges(report.Dead, "refs/heads/claude/ancestor").Judges(report.Held, drifted)
			if says(t, r.Of(drifted).Reason, "partial clone"); filter == "blob:none" {
				r.Judges(report.Dead, exact)
			}
			c.Janitor("reap", "branches").Exits(0)
			packs := func(counts string) string { return counts[strings.Index(counts, "in-pack"):] }
			if after := c.Git("count-objects", "-v"); packs(after) != packs(before) {
				t.Errorf("the clone had\n%s\nand has\n%s", before, after)
			}
		})
	}
}

func TestProcessesDoNotGrowWithBranches(t *testing.T) {
	testenv.EachFormat(t, func(t *testing.T, r *testenv.Repo) {
		p := projectIn(r)
		counting := p.wrapGit("echo >>" + p.Root + "/calls")
		counting.Janitor("audit", "branches").Exits(0)
		count := func(from, to int) int {
			for i := from; i < to; i++ {
				p.finished(fmt.Sprint("claude/done", i))
				p.work(fmt.Sprint("claude/open", i))
			}
			p.Write(p.Root+"/calls", "")
			if found := counting.Report(0, "audit", "branches").Findings; len(found) != 2*to {
				t.Errorf("got %d findings", len(found))
			}
			return len(p.Read(p.Root + "/calls"))
		}
		if few, many := count(0, 1), count(1, 6); few != many || few == 0 {
			t.Errorf("2 branches took %d processes, and 12 took %d", few, many)
		}
	})
}
