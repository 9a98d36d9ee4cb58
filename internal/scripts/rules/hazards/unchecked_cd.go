package hazards

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// uncheckedCd finds a `cd` whose failure is ignored.
//
// `pushd` counts too. `set -e` and a trap on ERR that exits are checks, and so is being the last command of a function.
//
// It is milder if nothing that deletes, or changes a repository, follows; the directory is `..` or has just been tested for; or
// it is in a skill, whose reader sees it fail.
func uncheckedCd() *rule.Rule {
	return &rule.Rule{
		Name: "unchecked-cd", Area: rule.Robustness, Severity: report.Low, Milder: report.Info, Effort: report.Trivial,
		Impact: "If the directory is missing, the commands that follow run in the wrong place.",
		Fix:    "Write `cd DIR || exit`.",
		Script: checkUncheckedCd,
	}
}

func checkUncheckedCd(p *rule.Pass, s *shell.Script) {
	for _, cd := range s.Calls("cd", "pushd") {
		if len(cd.Args) == 0 || cd.Has("/", "-") {
			continue
		}
		excused := cd.Role == shell.Left && facts.Excuses(cd.Parent)
		returned := cd.Next == nil && cd.Parent != nil && cd.Func != nil && cd.Parent.Parent == cd.Func && cd.Role == shell.Body
		if excused || !cd.Checked() && !cd.Options().Errexit && !returned && !facts.StopsScript(cd) {
			p.Report(rule.SiteOf(cd), "the script goes on if %s %s fails", cd.Name, rule.Brief(cd.Args[len(cd.Args)-1].Text)).
				MildIf(s.File.Skill || !harmFollows(cd) || knownToExist(cd)).Fix = rule.ExitFix(p.Rule.Fix, cd)
		}
	}
}

// knownToExist reports whether only a race or a permission can make a cd fail.
func knownToExist(cd *shell.Stmt) bool {
	dir := cd.Args[len(cd.Args)-1].Text
	return dir == ".." || facts.Earlier(cd, facts.LookBack/8, func(s *shell.Stmt) bool {
		return s.IsTest() && strings.Contains(s.Source(s.Cmd), "-d ") &&
			slices.ContainsFunc(facts.Examined(s), func(w shell.Word) bool { return w.Text == dir || strings.HasPrefix(w.Text, dir+"/") })
	})
}

// harmFollows reports whether one of the next commands would do damage in the wrong directory.
func harmFollows(cd *shell.Stmt) bool {
	_, last := facts.ScopeOf(cd)
	if sub := facts.Subshell(cd); sub != nil {
		last = sub.Last
	}
	return slices.ContainsFunc(cd.Script.Stmts[cd.Index:min(last, cd.Index+12)+1], func(s *shell.Stmt) bool {
		relative := func(w shell.Word) bool { return w.Text != "" && !strings.ContainsAny(w.Text[:1], "/$~") }
		return s.Func == cd.Func && (facts.GitRuns(s, "clean", "reset", "checkout", "restore", "commit", "push", "rebase", "merge", "stash") && !s.Has("-C") ||
			s.Name == "rm" && slices.ContainsFunc(s.Operands(), relative))
	})
}
