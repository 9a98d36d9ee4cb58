package e2e

func init() {
	const (
		state, inuse = "internal/leftovers/state", "internal/kind/inuse"
		late         = "e2e TestFilesThatComeIntoUseAfterTheScanStay"
	)
	mutants = append(mutants, []mutant{
		{"a diff in use at the last look stays", "internal/leftovers/runs/diffs.go", `inuse.Note(ctx, env, items...)`, ``, late},
		{"a cursor in use at the last look stays", "internal/leftovers/cursors/cursors.go", `inuse.Note(ctx, env, items...)`, ``, late},
		{"a shape in use at the last look stays", "internal/leftovers/shapes/files.go", `found.dead()...`, `found.dead()[:0]...`, late},
		{"debris in use at the last look stays", "internal/leftovers/debris/work.go", `w.inUse(it)`, ``, late},
		{"a run stays whole with its diff", "internal/leftovers/runs/runs.go", `noteDiffsUsers(ctx, env, it, m, repo)`, ``, late},
		{"use from another mount namespace counts", inuse + "/processes.go", `if u.Elsewhere() {`, `if false {`, inuse + " TestEachWayToUse"},
		{"a mapped file stays", state + "/judge.go", `inuse.Note(ctx, j.env, it)`, ``, state + " TestAllLibraries"},
		{"scratch in use is live", state + "/judge.go", `it.UsedBy = users.Users().Uses()`, ``, state + " TestScratchInUse"},
		{"a resumed session keeps its scratch", state + "/state.go", `ScanMachine: scan,`, `ScanMachine: scan, Recheck: func(context.Context, *kind.Env, []*kind.Item) {},`, state + " TestWhatRevives"},
		{"a record outlasts its orphans", state + "/owner.go", `j.byOrphans(it, owners, record.PID)`, `_ = record`, state + " TestARecordStays"},
		{"missing is not deleted", state + "/owner.go", `case doubt != "":`, `case doubt == "-":`, state + " TestShadowRepositories"},
	}...)
}
