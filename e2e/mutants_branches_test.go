package e2e

func init() {
	const (
		kind, proof, debris = "internal/leftovers/branches", "internal/sys/git/merged", "internal/leftovers/debris"
		random              = proof + " TestRandomHistories"
	)
	mutants = append(mutants, []mutant{
		{"branches: a match is confirmed by content", proof + "/texts.go", `return clean && result == b[3].content`, `return clean && result != ""`, random},
		{"branches: a match comes after the fork", proof + "/compare.go", `return all[first:]`, `return all[first*0:]`, random},
		{"branches: a merge is not rebased", proof + "/compare.go", "if own.merge {\n\t\t\treturn nil", "if own.merge {\n\t\t\tcontinue", random},
		{"branches: the mode counts", proof + "/texts.go", `return ours.to.mode == theirs.to.mode`, `return true`, random},
		{"branches: what was taken back counts", proof + "/compare.go", `note(own.patch)`, `note(l.net)`, kind + " TestUnmergedBranchesAreHeld"},
		{"branches: what cancels out is not merged", proof + "/compare.go", `len(l.net.changes) == 0`, `l.net == nil`, kind + " TestUnmergedBranchesAreHeld"},
		{"branches: no fetch", "internal/sys/git/offline.go", `, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=")`, `, "A=")`, kind + " TestPartialCloneFetchesNothing"},
		{"branches: never a trunk", kind + "/gather.go", `b.trunk = s.trunks.Covers(b.Name)`, `b.trunk = false`, kind + " TestPeoplesBranchesAreCounted"},
		{"branches: a rebase is a use", "internal/sys/git/checkouts.go", `errors.Join(err, l.noteOperations(all))`, `errors.Join(err)`, kind + " TestBranchesInUseStay"},
		{"branches: unreadable is not dead", kind + "/gather.go", `b.err = err`, `b.err = nil`, kind + " TestUnreadableWorktreeIsUnknown"},
		{"branches: no reflog is not old", kind + "/gather.go", `logged && !alone`, `logged || alone || true`, kind + " TestAgeIsTheReflogs"},
		{"branches: the last look", kind + "/remover.go", `len(uses) > 0`, `len(uses) > 9`, kind + " TestLastLookFindsACheckout"},
		{"branches: the reflog outlasts gc", kind + "/remover.go", `free, logged)`, `free, logged[:0])`, kind + " TestUndoAfterGC"},
		{"branches: forced work stays", kind + "/branches.go", `b.proof.How == "" || b.borrower`, `b.borrower`, kind + " TestForcedWorkOutlivesTheTrash"},
		{"branches: a clone may borrow its commits", kind + "/judge.go", `e.borrower != "" && !e.forced`, `false`, kind + " TestWhatACloneBorrows"},
		{"weight: a sweep does not pay", "internal/kind/remove/weigh.go", `if env.Reaping {`, `if false {`, debris + " TestWeightUntilGC/files"},
		{"weight: the trunk's past counts", "internal/sys/git/weight.go", `total >= exactFrom`, `total < 0`, debris + " TestNoByteIsWeighedTwice"},
		{"git: no packing against a lock", debris + "/loose.go", `lock.Verdict != report.Dead`, `false`, debris + " TestPileOfLooseRefs"},
	}...)
}
