package e2e

func init() {
	const (
		proc, inuse, processes = "internal/sys/proc", "internal/kind/inuse", "internal/leftovers/processes"

		spelling, sandbox = "e2e TestWhatIsUsedUnderAnotherSpelling", "e2e TestInASandbox"
	)
	mutants = append(mutants, []mutant{
		{"15 a file needs sight", inuse + "/users.go", `err = Sighted(ctx, env)`, `_ = Sighted(ctx, env)`, sandbox},
		{"15 a tree needs sight", inuse + "/pointers.go", `err := Sighted(ctx, env); err != nil`, `err := Sighted(ctx, env); err != nil && t.Path == ""`, sandbox},
		{"15 a process needs sight", processes + "/survey.go", `t.blind = blind()`, `_ = blind()`, sandbox},
		{"15 the parent must show", proc + "/probe.go", `seen := u.PID != 0 &&`, `seen := u.PID == 0 || u.Hidden ||`, proc + " TestAnLsofThatListsOnlyUs"},
		{"mac: a hidden shell joins its command", processes + "/signs.go", `parent.Blank && parent.isShell() && !parent.Terminal || `, ``, "e2e TestAsOnAMac/next_step"},
		{"mac: a hidden program holds its command", processes + "/examine.go", `t.doubt = s.doubtOf(t)`, ``, "e2e TestProcessesUnderAHiddenProgram"},
		{"mac: a shell's new child is found", "internal/kind/remove/process.go", `if stopped {`, `if !stopped {`, "internal/kind/remove TestAShellsNewChild"},
		{"mac: users go by inode", inuse + "/spellings.go", `other != path && fsx.Same(other, path)`, `other == path`, spelling},
		{"mac: a commit goes by inode", "internal/leftovers/debris/work.go", `u.Dir != "" && err == nil && fsx.Same(found.CommonDir, repo.CommonDir)`, `u.Dir != "" && err == nil && found.CommonDir == repo.CommonDir`, spelling},
		{"mac: the monitor is no user", "internal/leftovers/debris/work.go", `"fsmonitor--daemon"`, `"none"`, spelling},
		{"mac: an accepted socket is a client", proc + "/inside.go", `met[s.name] = true`, ``, proc + " TestLsofShowsTheClients"},
		{"mac: an error is no name", proc + "/mac_lsof.go", `lsofFile.failed); i >= 0`, `lsofFile.failed); i >= len(files)`, proc + " TestWhatLsofCannotRead"},
		{"mac: the host's name does not count", proc + "/identity.go", ` && place.Namespace != ""`, ``, proc + " TestAMacIsTheSameMachine"},
		{"mac: the home is not watched", "internal/schedule/daemon/notifier.go", ` || holdsGuarded(at)`, ``, "internal/schedule/daemon TestKqueue"},
	}...)
}
