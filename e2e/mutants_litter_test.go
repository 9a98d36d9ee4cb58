package e2e

func init() {
	const state = "internal/leftovers/state"
	mutants = append(mutants, []mutant{
		{"litter: a newer download stays", state + "/versions.go", `)) >= 0:`, `)) == 0:`, state + " TestOnlyOldVersionsGo/claude"},
		{"litter: a version that is linked to stays", state + "/judge.go", `inuse.NotePointers(ctx, j.env, it, it.File.ModTime())`, ``, state + " TestOnlyOldVersionsGo/claude"},
		{"litter: an install keeps the versions", state + "/judge.go", `j.byInstaller(it)`, ``, state + " TestNoVersionGoes"},
		{"litter: a person's cache stays", state + "/caches.go", `if agent == nil && !reaped {`, `if false {`, state + " TestCachesOf"},
		{"litter: a missing disk keeps its caches", state + "/caches.go", `case doubt != "":`, `case doubt == "-":`, state + " TestCachesOf"},
		{"litter: nobody's clone is held", state + "/strays.go", `j.hold(&it, "nothing says who made it; "+it.Reason)`, ``, state + " TestClonesAndBuilds"},
	}...)
}

func init() {
	const notice = "internal/notice"
	mutants = append(mutants, []mutant{
		{"litter: a cause that was heard is no news", notice + "/record.go", `[]string{path + unheard, path}`, `[]string{path + unheard}`, notice + " TestEachCause"},
		{"litter: a name is no markup", notice + "/desktop.go", `"<", "&lt;", `, ``, notice + " TestNamesStayText"},
	}...)
}
