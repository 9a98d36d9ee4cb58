package e2e

func init() {
	const (
		tree, thin = "internal/kind/remove/tree.go", "internal/kind/remove/thin/"
		worktrees  = "internal/leftovers/worktrees"

		ofTrees     = "internal/kind/remove TestTreeIsSparedAtTheLastMoment"
		ofWorktrees = worktrees + " TestChangeAtTheLastMomentSpares$"
		ofBuilds    = worktrees + " TestChangeAtTheLastMomentSparesABuild"
	)
	mutants = append(mutants, []mutant{
		{"4 a tree that was entered stays", tree, `case len(users) > 0:`, `case len(users) < 0:`, ofTrees},
		{"4 a tree that changed stays", tree, `case FingerprintOf(survey) != judged:`, `case judged == "":`, ofTrees},
		{"4 a tree that was given away stays", tree, `case survey.Mount != "" || survey.Alien != "":`, `case survey.Mount != "":`, ofTrees},
		{"4 a worktree gets a last look", worktrees + "/remove.go", `r.it.Stamp); err != nil {`, `r.it.Stamp); err != nil && ctx == nil {`, ofWorktrees},
		{"4 its entry gets a last look", worktrees + "/remove.go", `return entryUnchanged(ctx, r.entry, r.entryFingerprint)`, `return nil`, worktrees + " TestCommitWhileSetAsideSpares"},
		{"4 a worktree is judged again", worktrees + "/worktrees.go", `s.judgeAgain(ctx, items[i], linked[i])`, `_ = i`, worktrees + " TestRecheck"},
		{"4 a stale entry that changed stays", worktrees + "/stale.go", `entryUnchanged(ctx, l, it.Stamp)`, `ctx.Err()`, ofWorktrees},
		{"4 an entry whose worktree is back stays", worktrees + "/stale.go", `case fsx.Exists(it.Target):`, `case ctx == nil:`, ofWorktrees},
		{"4 a build gets a last look", worktrees + "/builds_remove.go", `return remove.LastLook(ctx, look, aside, it.Target, it.Stamp)`, `return nil`, ofBuilds},
		{"4 a build whose worktree was entered stays", worktrees + "/builds_remove.go", `len(look.Tree(top).Users()) > 0`, `look == nil`, ofBuilds},
		{"5 git cannot prune a worktree that is set aside", worktrees + "/staging.go", `l.GitDir+"/locked"); !errors`, `dir+"/unused"); !errors`, worktrees + " TestKilled"},
		{"6 what only an index has outlasts gc", worktrees + "/keep.go", `strings.Fields(string(staged))`, `strings.Fields(string(staged[:0]))`, worktrees + " TestForceTakesWorkAndKeepsIt"},
		{"9 only a blob's very bytes go", thin + "thin.go", `return same && !dirtree`, `return (same || blob != "") && !dirtree`, thin + " TestOnlyBlobsGo"},
		{"9 only a sound blob counts", thin + "thin.go", `return !proved[file.Blob]`, `return proved == nil`, thin + " TestOnlyBlobsGo"},
		{"9 a file that changed after it was read stays", thin + "thin.go", `n == hashed[name]`, `len(hashed) > 0`, thin + " TestAFileThatChanges"},
		{"9 a mount is no empty directory", "internal/sys/dirtree/survey.go", `startsList && sum.Mount == ""`, `startsList`, "internal/sys/dirtree TestAMountIsNotListed"},
		{"9 only a proved build goes", worktrees + "/contents.go", `c.ignoresItself(w.dir(), below) && !c.tracksIn(below)`, `true`, worktrees + " TestOnlyProvedBuildsGo"},
	}...)
}
