package e2e

func init() {
	const sweep = "internal/sweep/"
	mutants = append(mutants, []mutant{
		{"trash: no push sends it", "internal/kind/remover.go", `"refs/janitor-trash-"`, `"refs/janitor/trash-"`, "e2e TestAMirrorGetsNothing/files"},
		{"trash: the young stays whatever the budget", sweep + "budget.go", `env.Now.Sub(w.Time) < w.part`, `env.Now.Sub(w.Time) < -w.part`, "e2e TestTheBudgetDrops"},
		{"trash: work stays whatever the budget", sweep + "budget.go", ` && !h.Forever {`, ` {`, "e2e TestTheBudgetDrops"},
		{"trash: no more is dropped than must be", sweep + "budget.go", `bytes > 0 && weights[slot] > 0`, `weights[slot] > 0`, "e2e TestOverTheBudget"},
		{"trash: the future blocks no expiry", sweep + "trash.go", `case h.Time.After(env.Now):`, "case h.Time.After(env.Now):\n\t\t\treturn old", "e2e TestTheOwnerCanEmpty"},
		{"trash: undo follows a renamed repository", sweep + "entry.go", `if was == now {`, `if was != "" {`, "e2e TestUndoAfterARepositoryIsRenamed/inside"},
		{"trash: undo names a missing part", sweep + "undo.go", `missingParts(latest, parts)`, `missingParts(store.Header{}, parts)`, "e2e TestUndoAfterARepositoryIsRenamed/outside"},
	}...)
}
