package e2e

func init() {
	const (
		inuse, worktrees, state, branches = "internal/kind/inuse", "internal/leftovers/worktrees", "internal/leftovers/state", "internal/leftovers/branches"

		pointed = worktrees + " TestWhatPointsInto"
		hidden  = "e2e TestAProcessThatCannotBeRead"
	)
	mutants = append(mutants, []mutant{
		{"uses: a pointer holds", worktrees + "/gather.go", `j.verdict == report.Dead && w.pointers != nil`, `false`, worktrees + " TestAPointerThatGoes"},
		{"uses: a pointer that goes does not", inuse + "/checkouts.go", `l.Path, kind.Checkout(l.Path)`, `l.Path, kind.Checkout("")`, worktrees + " TestAPointerThatGoes"},
		{"uses: a late pointer holds", worktrees + "/gather.go", "w.failed(err)\n\t\tit.UsedBy = append(it.UsedBy, pointers...)", `_, _ = pointers, err`, worktrees + " TestAPointerThatIsMade"},
		{"uses: a hook points", inuse + "/checkouts.go", `f.inHooks(repo.CommonDir+"/hooks", main)`, ``, pointed},
		{"uses: a clone that borrows points", inuse + "/checkouts.go", `from it", lenders...)`, `from it", lenders[:0]...)`, pointed},
		{"uses: an unread crontab is not empty", inuse + "/home.go", `err != nil && !hasNone`, `err != nil && hasNone`, worktrees + " TestACrontab"},
		{"uses: a mount points", inuse + "/running.go", `range binds {`, `range binds[:0] {`, worktrees + " TestABindMount"},
		{"uses: a hidden orphan holds", inuse + "/pointers.go", `append(uses, suspects...)`, `append(uses, suspects[:0]...)`, hidden},
		{"uses: a pointer holds scratch", state + "/judge.go", `inuse.NotePointers(ctx, j.env, it, survey.Newest)`, ``, state + " TestScratchThatIsPointed"},
		{"uses: a session keeps a worktree", "internal/owner/worktree.go", `l.noteWorkIn(&answer, w.Path)`, ``, worktrees + " TestASessionsLast"},
		{"uses: a session keeps scratch", state + "/owner.go", `j.wait(it, "its session was active", answer.Active)`, ``, state + " TestScratchIsAsIdle"},
		{"uses: an agent's settings hold", worktrees + "/gather.go", `w.readChoices()`, ``, worktrees + " TestCodexsOwn"},
		{"uses: the home is searched", worktrees + "/missing.go", `range dirs {`, `range dirs[:0] {`, worktrees + " TestAWorktreeThatWasMovedFar"},
		{"uses: a missing project has time", state + "/owner.go", `j.wait(it, dir+" was first missed", since)`, ``, state + " TestTheLimitRuns"},
		{"uses: an entry is not its worktree", state + "/missed.go", `e.Size > 0 && `, ``, state + " TestAProjectThatASweepTook"},
		{"uses: a proof outlasts the sweep", worktrees + "/reflog.go", `s.findFleeting(ctx, w, detached)`, `_ = detached`, worktrees + " TestACommitDoesNotRest"},
		{"uses: a stack holds", branches + "/gather.go", `, s.readStacks}`, `}`, branches + " TestABranchThatAnother"},
		{"uses: a topic is no trunk", "internal/sys/git/merged/trunks.go", `!logged(own, "branch: Created from")`, `own != ""`, branches + " TestATopic"},
		{"uses: a diff's marker is searched for", "internal/leftovers/runs/diffs.go", `return o.unseen()`, `return claims{}`, "e2e TestAnOldDiffStays"},
	}...)
}
