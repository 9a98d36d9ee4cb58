package e2e

func init() {
	const (
		resolve, links, table = "internal/plan/resolve.go", "internal/plan/links.go", "internal/plan TestResolve"
		keep                  = "internal/kind/keep/"
	)
	mutants = append(mutants, []mutant{
		{"13 what an item contains may go", resolve, `!mayGo(in.Item) && !in.Part && !yields`, `!mayGo(in.Item) && !in.Part && !yields && false`, table},
		{"13 force passes no sign of life", resolve, `(own.Waits() || own.Verdict == report.Held)`, `true`, table},
		{"13 what is kept inside holds", resolve, `cmp.Or(r.kept(in, n, false), r.used(in, stageOf(n)))`, `r.used(in, stageOf(n))`, table},
		{"13 what is kept around holds", resolve, `at != nil; at = at.outer {`, `at != nil; at = nil {`, table},
		{"13 a chain of users is followed", resolve, `j, false, false`, `j, false, true`, table},
		{"13 a user goes first", links, ` && stageOf(by) <= stage`, ``, table},
		{"13 all that share a user go", links, `slices.Contains(all, nil)`, `slices.Contains(all, nil) && len(all) == 1`, table},
		{"13 a failed scan keeps", resolve, `f.Kind.MightUse != nil &&`, `f.Kind.MightUse == nil &&`, table},
		{"13 an item stays unless its users were removed", "internal/sweep/part.go", `slices.IndexFunc(n.Needs, stayed)`, `slices.IndexFunc(n.Needs[:0], stayed)`, "internal/sweep TestAnItemStays"},
		{"13 clean must be told to kill", "internal/plan/policy.go", `&& !p.Kill &&`, `&& p.Kill &&`, table},
		{"13 a file that the command keeps holds its tree", keep + "command.go", `, s.heldInside(holds),`, `,`, "e2e TestAKeptFile/command"},
		{"13 a file that the setting keeps holds its tree", keep + "setting.go", `if s.isTree() {`, `if false {`, "e2e TestAKeptFile/setting"},
		{"13 a hold outlasts a rename", keep + "keep.go", `s.Aliases != nil &&`, `false &&`, "e2e TestWhatIsKeptStaysKept"},
		{"git: a pack with an index is history", "internal/leftovers/debris/find.go", `case isIndexed(name, names):`, `case false:`, "internal/leftovers/debris TestAPackWithAnIndex"},
	}...)
}
