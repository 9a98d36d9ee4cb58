package e2e

import (
	"os"
	"testing"
)

func TestAHookThatSleepsDoesNotHoldUpAReview(t *testing.T) {
	p := newProject(t)
	dead := p.ShellRun("1-Dead00", old)
	hook := p.Script(".git/hooks/reference-transaction", "sleep 3600")
	result := p.Janitor("run", "begin", "--pr", "7", "--format", "json").Says("git update-ref: stopped at its deadline of 3s")
	run := parseRun(p.Sandbox, result)
	p.Whole(run)
	p.Stays(dead.Marker)

	p.Must(os.Remove(hook))
	p.Janitor("reap").Exits(0)
	p.Reaped(dead)
	p.Whole(run)
	fsck(p.Repo)
}
