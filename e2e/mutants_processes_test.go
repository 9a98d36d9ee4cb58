package e2e

const (
	processJudge = "internal/leftovers/processes/judge.go"
	processEnd   = "internal/kind/remove/process.go"
)

// There is one for each row of the verdict on a process, and then those of ending one.
func init() {
	mutants = append(mutants, []mutant{
		{"10 a running owner", processJudge, `is(report.Live, e.owner.Reason)`, `is(report.Dead, e.owner.Reason)`, "e2e TestProcessesOfALiveAgentStay"},
		{"10 an agent above or within", processJudge, `case e.running != "":`, `case false:`, "e2e TestProcessesBelowOrAroundAnAgentStay"},
		{"10 what people use", processJudge, `case e.shared != "":`, `case false:`, "e2e TestProcessesThatPeopleUseStay"},
		{"10 unreadable evidence", processJudge, `case e.owner.State == owner.Unknown:`, `case false:`, "e2e TestProcessesWhoseEvidenceCannotBeReadAreUnknown"},
		{"10 a client", processJudge, `case e.client != "":`, `case false:`, "e2e TestProcessesWithAClientStay"},
		{"10 a server has lost both ends", processJudge, `e.server != nil && e.cutOff`, `e.server != nil`, "e2e TestProcessesThatAreHalfConnectedAreNoDeadServers"},
		{"10 looks prove nothing", processJudge, `case e.owner.State != owner.Gone:`, `case false:`, "e2e TestProcessesThatOnlyLookLeakedAreHeld"},
		{"10 dead only once quiet", processJudge, `case quiet < e.idle:`, `case false:`, "e2e TestProcessesAtWorkStay"},
		{"10 computing is not quiet", processJudge, `case e.busy:`, `case false:`, "e2e TestProcessesThatComputeStay"},
		{"10 detached on purpose", processJudge, `case e.tie == "":`, `case false:`, "e2e TestProcessesDetachedOnPurposeAreHeld"},
		{"10 only this HOME", "internal/sys/proc/own.go", `return Own{}, false`, `continue`, "e2e TestProcessesOfAnotherHomeAreNoItems"},
		{"10 the last look", "internal/leftovers/processes/remover.go", `j.verdict != report.Dead`, `j.verdict == report.Unknown`, "e2e TestProcessesAreJudgedAgainAtTheLastLook"},
		{"10 children born meanwhile", processEnd, `t := e.treeOf(p, byPID); t != nil`, `t := e.treeOf(p, byPID); t != nil && false`, "e2e TestProcessesThatIgnoreSIGTERM"},
	}...)
}
