package rules

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func uncheckedCd() *Rule {
	return &Rule{
		Name: "unchecked-cd", Area: robustness, Severity: report.Low, Effort: report.Trivial,
		Finds:  "a `cd` whose failure is ignored",
		Notes:  "`pushd` counts too. `set -e` and a trap on ERR that exits are checks, and so is being the last command of a function.",
		Lesser: "nothing that deletes, or changes a repository, follows; the directory is `..` or has just been tested for; or it is in a skill, whose reader sees it fail",
		Impact: "If the directory is missing, the commands that follow run in the wrong place.",
		Fix:    "Write `cd DIR || exit`.",
		Fires: []string{
			`cd "$work"
git clean -fdx`,
			`cd build
rm -rf ./*`,
			`[ -d "$repos" ] || exit
cd "$repos/a"
git checkout main`,
		},
		Mild: []string{
			`set -e
set +e
cd x
ls`,
			`pushd x >/dev/null
make`,
			`(cd x; make)`,
			`mkdir -p x && cd x
make`,
			`cd x || true
make`,
			"-- SKILL.md --\n~~~sh\ncd x\ngit clean -fdx\n~~~",
			`[ -d "$repo/.git" ] || exit
cd "$repo"
git checkout main`,
			`cd ..
git checkout main`,
		},
		Quiet: []string{
			`cd "$work" || exit
git clean -fdx`,
			`set -euo pipefail
cd x
ls`,
			`#!/bin/sh -e
cd x
ls`,
			`f() { cd x; ls; }
set -o errexit
f`,
			`cd x && make`,
			`if cd x; then make; fi`,
			`go() { cd "$1"; }`,
			`cd /
ls`,
			`cd x
[ $? = 0 ] || exit`,
			`trap 'exit 0' ERR
cd "$work"
git clean -fdx`,
			`set -e
cd x | cat || true
rm -rf build`,
		},
		script: checkUncheckedCd,
	}
}

func checkUncheckedCd(p *Pass, s *shell.Script) {
	for _, cd := range s.Calls("cd", "pushd") {
		if len(cd.Args) == 0 || cd.Has("/", "-") {
			continue
		}
		excused := cd.Role == shell.Left && excuses(cd.Parent)
		returned := cd.Next == nil && cd.Parent != nil && cd.Func != nil && cd.Parent.Parent == cd.Func && cd.Role == shell.Body
		if excused || !cd.Checked() && !cd.Options().Errexit && !returned && !stopsScript(cd) {
			p.report(siteOf(cd), "the script goes on if %s %s fails", cd.Name, brief(cd.Args[len(cd.Args)-1].Text)).
				noiseIf(s.File.Skill || !harmFollows(cd) || knownToExist(cd)).Fix = exitFix(p.rule.Fix, cd)
		}
	}
}

// knownToExist reports whether only a race or a permission can make a cd fail.
func knownToExist(cd *shell.Stmt) bool {
	dir := cd.Args[len(cd.Args)-1].Text
	return dir == ".." || earlier(cd, lookBack/8, func(s *shell.Stmt) bool {
		return s.IsTest() && strings.Contains(s.Source(s.Cmd), "-d ") &&
			slices.ContainsFunc(examined(s), func(w shell.Word) bool { return w.Text == dir || strings.HasPrefix(w.Text, dir+"/") })
	})
}

// harmFollows reports whether one of the next commands would do damage in the wrong directory.
func harmFollows(cd *shell.Stmt) bool {
	_, last := scopeOf(cd)
	if sub := subshell(cd); sub != nil {
		last = sub.Last
	}
	return slices.ContainsFunc(cd.Script.Stmts[cd.Index:min(last, cd.Index+12)+1], func(s *shell.Stmt) bool {
		relative := func(w shell.Word) bool { return w.Text != "" && !strings.ContainsAny(w.Text[:1], "/$~") }
		return s.Func == cd.Func && (gitRuns(s, "clean", "reset", "checkout", "restore", "commit", "push", "rebase", "merge", "stash") && !s.Has("-C") ||
			s.Name == "rm" && slices.ContainsFunc(s.Operands(), relative))
	})
}
