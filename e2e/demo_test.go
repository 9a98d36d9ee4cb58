package e2e

import (
	"path/filepath"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
)

func TestTheDemoCleansItsOwnMachineAndNoOther(t *testing.T) {
	testenv.Isolated(t, func(s *testenv.Sandbox) {
		demo, err := filepath.Abs("../packaging/demo")
		s.Must(err)
		r := s.Repo(s.Home + "/app")
		tree, run := agedWorktree(r, ".claude/worktrees/a", 2*week), r.ShellRun("7-Ab12Cd", old)
		before := s.Snapshot(s.Root)

		r.Run(demo+"/demo.sh", "janitor").Exits(0).Prints("in 3 repositories", "squashed into main", "6 reaped (47.", "state: 2, worktrees: 1", "11 reaped", "Freed 86.", "Not committed yet.", "Restored 7 items")
		r.Run("sh", demo+"/tour.sh").Exits(2).Says("make demo")
		r.In(s.Home).Run("sh", demo+"/mess.sh").Exits(2).Says("make demo")
		s.SameTree(before, s.Snapshot(s.Root))
		r.Report(0, "clean", "--dry-run").Judges("dead", tree, run.Marker)
	})
}
