package e2e

import (
	"testing"

	"github.com/janitor/janitor/report"
)

func TestAnOrphanAndItsWorktreeGoTogether(t *testing.T) {
	onMachine(t, func(m machine) {
		r := m.With("JANITOR_WORKTREES_IDLE=1ms").Repo("app")
		orphaned, busy := r.Path(".claude/worktrees/orphaned"), r.Path(".claude/worktrees/busy")
		r.Git("worktree", "add", "--quiet", orphaned)
		r.Git("worktree", "add", "--quiet", busy)
		orphan := machine{m.In(orphaned), m.task}.orphan("claude", claudeServer+"sleep 3600"+overSocket)
		machine{m.In(busy), m.task}.start("claude", claudeServer+"sleep 3600"+overSocket)

		r.Janitor("reap", "worktrees").Exits(0)
		r.Stays(orphaned)
		r.Report(0, "reap", "processes", "worktrees").Did(report.Reaped, orphaned)
		r.Stays(busy)
		if r.Gone(orphaned); !orphan.Ended() {
			t.Error("the orphan still runs")
		}
	})
}

func TestADeadAgentsRecordGoesAfterItsOrphans(t *testing.T) {
	onMachine(t, func(m machine) {
		orphan := m.start("claude", claudeServer+"sleep 3600"+overSocket)
		orphan.record(claudeSession, "")
		record := m.Home + "/.claude/sessions/" + orphan.killAgent().agent.PID() + ".json"
		m.Age(2*week, record)

		m.Janitor("reap", "state").Exits(0)
		m.Stays(record)
		m.Report(0, "reap", "processes", "state").Did(report.Reaped, orphan.target(), record)
		m.Gone(record)
	})
}
