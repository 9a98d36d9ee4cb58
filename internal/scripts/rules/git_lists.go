package rules

import (
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file is part of misread-git, and finds a list of files or names that is read wrongly.

// checkDiffFilter finds a list of changed files that leaves out the renamed ones.
func checkDiffFilter(p *Pass, diff *shell.Stmt) {
	for _, w := range diff.Args {
		kinds, ok := strings.CutPrefix(w.Text, "--diff-filter=")
		if ok && strings.Contains(kinds, "A") && strings.Contains(kinds, "M") && !strings.ContainsAny(kinds, "R$") &&
			!diff.Script.File.Skill && !diff.Script.File.Mentions("--no-renames", "diff.renames", "--diff-filter=R", "--diff-filter=CR", "--diff-filter=DR") {
			p.report(siteOf(diff), "this filter has no R, so a file that is moved and edited is left out of the list").
				low(Often).Fix = "Add `--no-renames`, which lists a moved file as added."
		}
	}
}

// checkNameSearch finds a list of branches or worktrees in which a name is also found as the start of a longer one.
func checkNameSearch(p *Pass, list *shell.Stmt) {
	rest := downstream(list)
	if len(rest) != 1 || rest[0].Name != "grep" || rest[0].Flag("xwv") || argHolds(rest[0], "-regexp") || !list.Pipeline().Checked() || list.Has("--list", "-l") {
		return
	}
	if pattern := rest[0].Operands(); len(pattern) == 1 && !pattern[0].Literal() && strings.HasSuffix(pattern[0].Text, "}") && !nameHas(pattern[0].Text, "prefix", "pattern") {
		p.report(siteOf(list), "this also finds a longer name, so task-1 counts as there when only task-12 is").
			low(Often).Fix = "Print bare names, and match whole lines with `grep -Fx`."
	}
}
