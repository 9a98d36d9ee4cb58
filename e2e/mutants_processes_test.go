package e2e

const (
	processJudge = "internal/leftovers/processes/judge.go"
	judgeTest    = "internal/leftovers/processes TestJudge"
)

// There is one for each row of the verdict on a process, and then those of its evidence and of ending one.
func init() {
	mutants = append(mutants, []mutant{
		{"10 row: what people use", processJudge, `case e.shared != "":`, `case false:`, judgeTest},
		{"10 row: an agent in it", processJudge, `case e.within != "":`, `case false:`, judgeTest},
		{"10 row: an unreadable owner", processJudge, `case e.owner.State == owner.Unknown && e.above == "":`, `case false:`, judgeTest},
		{"10 row: unreadable evidence", processJudge, `case e.unreadable != nil && e.above == "" && e.owner.State != owner.Alive:`, `case false:`, judgeTest},
		{"10 row: a dropped server", processJudge, `case e.dropped():`, `case false:`, judgeTest},
		{"10 row: a server has lost both ends", processJudge, `e.inputLost && e.outputLost`, `(e.inputLost || e.outputLost)`, judgeTest},
		{"10 row: a server has no client", processJudge, ` && e.client == ""`, ``, judgeTest},
		{"10 row: a hung-up agent", processJudge, `case e.hungUp:`, `case false:`, judgeTest},
		{"10 row: a hung-up agent needs a transcript", processJudge, `case e.spoke.IsZero():`, `case false:`, judgeTest},
		{"10 row: a hung-up agent may be at work", processJudge, `case quiet < e.idle:`, `case false:`, judgeTest},
		{"10 row: lost by a live agent", processJudge, `owner.Alive && e.outputLost:`, `owner.Alive && false:`, judgeTest},
		{"10 row: a running owner", processJudge, `is(report.Live, e.owner.Reason)`, `is(report.Dead, e.owner.Reason)`, judgeTest},
		{"10 row: an agent above", processJudge, `case e.above != "":`, `case false:`, judgeTest},
		{"10 row: looks prove nothing", processJudge, `case e.owner.State != owner.Gone:`, `case false:`, judgeTest},
		{"10 row: a client", processJudge, `case e.client != "":`, `case false:`, judgeTest},
		{"10 row: another's member", processJudge, `case e.apart != "":`, `case false:`, judgeTest},
		{"10 row: a browser with no controller", processJudge, `e.browser && e.outputLost`, `e.browser`, judgeTest},
		{"10 row: detached", processJudge, `case e.detached != "":`, `case false:`, judgeTest},
		{"10 row: waiting", processJudge, `case e.waits != "":`, `case false:`, judgeTest},
		{"10 row: one glance", processJudge, `e.still > 0 && `, ``, judgeTest},
		{"10 row: still for long enough", processJudge, ` && e.still >= e.idle`, ``, judgeTest},
		{"10 row: use that would not show", processJudge, ` && !e.opaque`, ``, judgeTest},
		{"10 row: max_age needs an ended session", processJudge, `e.maxAge > 0 && e.owner.State == owner.Gone`, `e.maxAge > 0`, judgeTest},
		{"10 wake-ups count", "internal/leftovers/processes/looks.go", `p.usage.CPU, p.usage.Ran)`, `p.usage.CPU)`, "e2e TestProcessesInOccasionalUse"},
		{"10 written files count", "internal/leftovers/processes/looks.go", `w.Path, w.Size, w.Changed.UnixNano()`, `w.Path`, "e2e TestProcessesInOccasionalUse"},
		{"10 a task's shell leads its session", "internal/leftovers/processes/examine.go", `onTaskFile && !s.isTask(p)`, `false`, "e2e TestProcessesDetachedOnPurpose"},
		{"10 a sleep with more to run", "internal/leftovers/processes/examine.go", `p.Name == "sleep"`, `false`, "e2e TestProcessesThatWait"},
		{"10 a resumed session", "internal/owner/marks.go", `answer.State != Gone || id == ""`, `true`, "e2e TestProcessesOfAResumedSession"},
		{"10 a server's job is spared", "internal/leftovers/processes/examine.go", `t.spareJobs()`, ``, "e2e TestProcessesWithAFileOfTheirOwn"},
		{"10 a command with a server's marks", "internal/leftovers/processes/signs.go", `!p.open.In.Socket`, `false`, "e2e TestProcessesThatAreHalfConnected"},
		{"10 joined trees", "internal/leftovers/processes/survey.go", `s.trees = join(s.trees)`, ``, "e2e TestProcessesThatAreConnected"},
		{"10 hidden wrappers", "internal/leftovers/processes/signs.go", `s.markWrappers(own)`, ``, "e2e TestProcessesEndWithoutRunning"},
		{"10 no next step", "internal/kind/remove/process.go", `		e.killShells()`, ``, "e2e TestProcessesEndWithoutRunning"},
		{"10 only this HOME", "internal/sys/proc/own.go", `return Own{Outside: true}`, `continue`, "e2e TestProcessesOfAnotherHome"},
		{"10 the last look", "internal/leftovers/processes/remover.go", `j.verdict != report.Dead`, `j.verdict == report.Unknown`, "e2e TestProcessesAreJudgedAgain"},
		{"10 children born meanwhile", "internal/kind/remove/process.go", `t := e.treeOf(p, byPID); t != nil`, `t := e.treeOf(p, byPID); t != nil && false`, "e2e TestProcessesThatIgnoreSIGTERM"},
		{"10 row: a tmux session that was just typed into", "internal/leftovers/tmux/judge.go", `e.dirsGone && past`, `e.dirsGone`, "internal/leftovers/tmux TestJudge"},
	}...)
}
