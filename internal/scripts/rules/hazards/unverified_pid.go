package hazards

import (
	"path"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// unverifiedPid finds a kill of a process id from a file, with no look at what that process now is.
//
// `kill -0` proves only that some process has the id. A look at its command or start time, by `ps` or under `/proc`, is a
// check. A file that this run has just written, made with `mktemp` or named after `$$` cannot be stale, nor can a cgroup's
// list. A trap's own text is left alone in a script that starts jobs.
//
// It is milder if it is a gentle kill of one process, and the file is no pid file that the same function reads; it is a SIGKILL
// after a gentler kill; the id is a field of a record, which a supervisor mostly keeps current; only a trap runs it; or it is
// in a skill, whose reader sees what it kills.
func unverifiedPid() *rule.Rule {
	return &rule.Rule{
		Name: "unverified-pid", Area: rule.Robustness, Severity: report.Medium, Milder: report.Low, Effort: report.Small,
		Impact: "After a crash or a reboot the file outlives its process, the id is given out again, and the script kills a stranger.",
		Fix:    "Before the kill, compare `ps -o args= -p \"$pid\"`, or the start time, with what was started.",
		Script: checkUnverifiedPid,
	}
}

func checkUnverifiedPid(p *rule.Pass, s *shell.Script) {
	for _, st := range s.Commands() {
		if !st.Is("kill", "pkill") {
			continue
		}
		stale := st.Name == "pkill" && facts.Ends(st) && st.Has("-F", "--pidfile") && !st.Has("-L", "--logpidfile", "-x", "-f")
		ledger, direct := false, stale
		if killsByID(st) && !escalates(st) {
			from := facts.TraceArgs(st)
			ledger = from.Has(func(s *shell.Stmt) bool {
				_, inline := s.InlinePython()
				return inline || s.Is("jq", "yq")
			})
			direct = readsPidFile(st, from)
			stale = slices.ContainsFunc(from.Files, facts.OutlivesRun) && !from.ExaminedBy(identifies) && !onlyIfIdentified(st)
		}
		if stale && (!facts.InTrap(st) || len(s.Readers("!")) == 0) {
			p.Report(rule.SiteOf(st), "kills the process id from a file, which another process may have by now").
				MildIf(!direct && !facts.Outright(st) && !wholeGroup(st) || ledger || s.File.Skill || lastResort(st) || onlyInTrap(p, st))
		}
	}
}

// readsPidFile knows the usual stop command, which takes its id straight from a pid file. An id that has
// passed through other functions has more often been checked there, or is of this run's own children.
func readsPidFile(kill *shell.Stmt, from *facts.Trail) bool {
	elsewhere := func(s *shell.Stmt) bool { return s.Func != kill.Func }
	return !from.Has(elsewhere) && !slices.ContainsFunc(from.Uses, func(u facts.Use) bool { return elsewhere(u.At) }) &&
		slices.ContainsFunc(from.Files, func(file string) bool { return facts.NameHas(path.Base(file), "pid", "pidfile") })
}

// onlyIfIdentified reports whether a kill, or each call of its function, depends on a look at what the process is.
func onlyIfIdentified(kill *shell.Stmt) bool {
	blind := func(s *shell.Stmt) bool { return !slices.ContainsFunc(facts.Conditions(s, nil), identifies) }
	calls := facts.Callers(kill.Func)
	return !blind(kill) || len(calls) > 0 && !slices.ContainsFunc(calls, blind)
}

// onlyInTrap reports whether only a trap runs a kill, which then most likely ends what this run has started.
func onlyInTrap(p *rule.Pass, kill *shell.Stmt) bool {
	return facts.InTrap(kill) || kill.Func != nil && len(facts.Callers(kill.Func)) == 0 && p.Traps(kill.Script).Words[kill.Func.Declares()]
}

// lastResort reports whether a SIGKILL follows a gentler kill, which is where the check belongs.
func lastResort(st *shell.Stmt) bool {
	return facts.Outright(st) && facts.Earlier(st, facts.LookBack, func(s *shell.Stmt) bool { return facts.Kills(s) && !facts.Outright(s) })
}

// wholeGroup reports whether a kill is for a process group, which is given as a negative id.
func wholeGroup(kill *shell.Stmt) bool {
	return len(kill.Args) > 0 && strings.HasPrefix(kill.Args[len(kill.Args)-1].Text, "-$")
}
