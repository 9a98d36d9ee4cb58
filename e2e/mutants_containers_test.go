package e2e

func init() {
	const (
		containers = "internal/leftovers/containers"
		judged     = containers + " TestJudge"
	)
	mutants = append(mutants, []mutant{
		{"containers: one foreign directory is enough", containers + "/judge.go", `case alien != nil:`, `case alien != nil && len(e.dirs) == 1:`, judged},
		{"containers: missing is not deleted", containers + "/judge.go", `case doubted != nil:`, `case doubted != nil && e.forced:`, judged},
		{"containers: a client holds", containers + "/judge.go", `case e.connected:`, `case false:`, judged},
		{"containers: a volume is data", containers + "/volumes.go", `case !allowed:`, `case false:`, judged},
		{"containers: a twin may overtake", containers + "/clients.go", `Created.Add(overtaking)`, `Created`, containers + " TestPairing"},
		{"containers: a stack waits for its worktree", "internal/plan/resolve.go", `cmp.Or(r.used(n, stageOf(n)), r.served(n))`, `r.used(n, stageOf(n))`, "internal/plan TestServes"},
		{"15 a stack needs sight", containers + "/containers.go", `items[i].Judged(report.Unknown, blind.Error())`, ``, containers + " TestEngines/docker/blind"},
		{"containers: a failed engine may mount anything", "internal/kind/inuse/mounts.go", `return fmt.Errorf("cannot tell what containers mount: %w", err)`, `_ = fmt.Sprint(err)`, containers + " TestAnEngineThatFails"},
	}...)
}
