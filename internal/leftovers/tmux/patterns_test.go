package tmux_test

import (
	"testing"

	"github.com/janitor/janitor/internal/sys/tmuxctl/tmuxtest"
	"github.com/janitor/janitor/report"
)

func TestKnowsTheSessionsOfClaudeWithTmux(t *testing.T) {
	s := patient(t)
	srv := tmuxtest.Start(s, "default")
	dead, busy := srv.Dead("my_app_worktree-fix"), srv.Busy("my_app_worktree-feature")
	others := []string{srv.Dead("worktree-fix").Target, srv.Dead("app_worktree").Target, srv.Dead("app_worktrees-2").Target}
	audit(s, 0).Judges(report.Dead, dead.Target).Judges(report.Live, busy.Target).Judges(report.Foreign, others...)
}
