package e2e

func init() {
	const (
		claim, markers, owner = "internal/owner/claim", "internal/owner/marker", "internal/owner"

		proof, text = claim + " TestAClaimNeedsProof", claim + " TestWhatACommandSays"
		notMade     = "e2e TestWhatASessionDidNotMake"
	)
	mutants = append(mutants, []mutant{
		{"claims: an older thing is not made", claim + "/call.go", `return c.BornAt().Before(from)`, `return false`, proof},
		{"claims: another was first", claim + "/call.go", `strings.Contains(o.Output, "already exists") ||`, ``, proof},
		{"claims: a failed command needs git's word", claim + "/call.go", `!o.Failed &&`, ``, proof},
		{"claims: a late thing needs git's word", claim + "/call.go", `.Sub(from) < promptly`, `.Sub(from) < 99*promptly`, proof},
		{"claims: not before the command ran", claim + "/call.go", `o.Began.After(from)`, `false`, proof},
		{"claims: mktemp's name must be seen", claim + "/call.go", `confirmed || !in.Random &&`, `confirmed ||`, proof},
		{"claims: one of two is not proved", claim + "/call.go", `len(found) != 1`, `len(found) == 0`, proof},
		{"claims: only a worktree is one", claim + "/call.go", `return c.Entry != ""`, `return true`, proof},
		{"claims: no part of a project", claim + "/call.go", `c.Entry == "" && !inCheckout(path)`, `c.Entry == ""`, proof},
		{"claims: not what may not have run", claim + "/script.go", `s.forget(c.Y)`, `s.run(c.Y)`, text},
		{"claims: not a removed mktemp", claim + "/script.go", `s.removes = true`, `s.removes = false`, text},
		{"claims: no link", markers + "/claim.go", `!info.IsDir() ||`, ``, proof},
		{"claims: a later thing is not it", markers + "/claim.go", ` && born == c.Born`, ``, claim + " TestALaterThing"},
		{"claims: the claim is checked", owner + "/claims.go", ` && c.Holds()`, ``, notMade},
		{"claims: not twins' both", owner + "/claims.go", `other.Session != hooked[0].Session`, `false`, "e2e TestTwinsThatRace"},
		{"claims: only in a temp dir", "internal/leftovers/state/made.go", ` || !inTemp(dir, temps)`, ``, notMade},
		{"claims: a clone's work holds", "internal/leftovers/state/made.go", `case work != "":`, `case work == "?":`, "e2e TestWhatASessionMadeIsIts"},
		{"claims: only the session's gits", claim + "/trace.go", `!below || !succeeded`, `!succeeded`, "e2e TestSessionExecGives"},
		{"claims: a live twin may have started it", owner + "/started.go", `running && !isWrapper(a, p)`, `running && false`, "e2e TestAHookedGemini"},
		{"claims: a marker that beat stays", markers + "/marker.go", ` && info.ModTime().Equal(m.Beat)`, ` && info.Size > 0`, markers + " TestAMarkerThatBeat"},
		{"claims: a later change counts", "internal/kind/remove/endings.go", ` && e.After.Equal(newest)`, ``, "e2e TestAnEndingAndAGitStatus"},
	}...)
}
