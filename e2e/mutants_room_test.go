package e2e

func init() {
	const sweep = "internal/sweep/"
	mutants = append(mutants, []mutant{
		{"room: the last hour is safe", sweep + "ladder.go", `const recent = time.Hour`, `const recent = time.Minute`, "e2e TestTheLadderStops"},
		{"room: no more than is needed", "internal/plan/ladder.go", `if bytes > 0 {`, `if bytes != 0 {`, "e2e TestTheLadderStops"},
		{"room: work stays in the trash", sweep + "ladder_trash.go", ` || j.Forever`, ``, "e2e TestTheTrashGivesWay"},
		{"room: what no installer made stays", sweep + "part.go", `"", opts.shed`, `"", false`, "e2e TestADiskWithNoByteFree/mixed"},
		{"session: a running one stays", sweep + "sessions.go", `case s.Life.State == owner.Alive:`, `case s.Life.State < 0:`, "e2e TestOneStepClears"},
		{"session: self spares the MCP servers", "internal/leftovers/processes/judge.go", `return e.command && `, `return `, "e2e TestAnAgentEndsItsOwn"},
		{"session: self spares the asking command", "internal/leftovers/processes/judge.go", `e.shared == "" && e.within == "" && e.apart`, `e.shared == "" && e.apart`, "e2e TestAnAgentEndsItsOwn"},
	}...)
}
