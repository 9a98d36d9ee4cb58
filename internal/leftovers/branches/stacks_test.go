package branches_test

import (
	"strings"
	"testing"

	"github.com/janitor/janitor/report"
)

func TestABranchThatAnotherIsStackedOnStays(t *testing.T) {
	p := newProject(t)
	tracked, town, graphite, base := p.finished("claude/tracked"), p.finished("claude/town"), p.finished("claude/graphite"), p.finished("claude/base")
	lower, upper, namesake := p.finished("claude/lower"), p.finished("claude/upper"), p.finished("claude/namesake")
	p.work("mine")
	p.work("pushed")
	p.Git("branch", "--quiet", "--set-upstream-to", short(tracked), "mine")
	p.Git("config", "git-town-branch.mine.parent", short(town))
	p.Git("config", "branch.mine.gh-merge-base", short(base))
	blob := p.Feed(`{"parentBranchName":"claude/graphite"}`, "git", "hash-object", "-w", "--stdin").Exits(0).Stdout
	p.Git("update-ref", "refs/branch-metadata/mine", strings.TrimSpace(blob))
	// None of these holds anything: the child goes too, is gone, or tracks a remote's branch.
	p.Git("branch", "--quiet", "--set-upstream-to", short(lower), short(upper))
	p.Git("config", "git-town-branch.deleted.parent", short(namesake))
	p.Git("config", "branch.pushed.remote", "origin")
	p.Git("config", "branch.pushed.merge", namesake)

	r := p.today.Report(0, "audit", "branches", "--all").Judges(report.Live, tracked, town, graphite, base)
	says(t, r.Of(tracked).Reason, "the branch mine tracks it")
	says(t, r.Of(town).Reason, "the branch mine names it as its parent")
	p.today.Report(0, "reap", "branches").Did(report.Reaped, lower, upper, namesake)
	p.has(true, tracked, town, graphite, base)
}

func TestATopicThatIsCheckedOutIsNoTrunk(t *testing.T) {
	for _, trunk := range []string{"develop", "stable"} {
		t.Run(trunk, func(t *testing.T) {
			p := newProject(t)
			done, open := p.finished("claude/done"), p.work("claude/open")
			p.Git("switch", "--quiet", "--create", "topic", short(open))
			p.Git("branch", "--move", "main", trunk)
			if trunk == "develop" {
				p.Git("reflog", "expire", "--expire=all", "--all")
				p.Age(month, p.CommonDir+"/"+done, p.CommonDir+"/"+open)
			}
			r := p.today.Report(0, "reap", "branches").Did(report.Reaped, done)
			says(t, r.Of(done).Reason, "into "+trunk)
			p.has(true, open)
		})
	}
}

func TestAPersonsBranchInAnAgentsWorktreeStays(t *testing.T) {
	p := newProject(t)
	release, agents := p.finished("release-1.2"), p.finished("claude/fix")
	dirs := []string{p.worktree(release), p.worktree(agents)}
	p.today.Report(0, "reap", "worktrees", "branches").Did(report.Reaped, dirs[0], dirs[1], agents)
	p.today.Report(0, "reap", "branches")
	p.has(true, release)
}
