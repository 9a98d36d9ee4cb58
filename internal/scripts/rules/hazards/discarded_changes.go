package hazards

import (
	"slices"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// discardedChanges finds a git command that throws away every uncommitted change with no check for work, or pops a stash that
// may be someone else's.
//
// `git reset --hard`, `git clean -f`, `git checkout -- .` and `git restore .` count, and the checks are those of
// `forced-removal`. `git stash` succeeds in a clean tree and saves nothing, so a `pop` after it takes an older stash, which all
// worktrees share.
func discardedChanges() *rule.Rule {
	return &rule.Rule{
		Name: "discarded-changes", Area: rule.Robustness, Severity: report.Low, Effort: report.Small,
		Impact: "Edits that a person or another agent had not committed are gone, and no reflog has them.",
		Fix:    "Stop if `git status --porcelain` prints anything, or save the changes first with `git stash push -u`.",
		Script: checkDiscardedChanges,
	}
}

func checkDiscardedChanges(p *rule.Pass, s *shell.Script) {
	var last *shell.Stmt
	for _, st := range s.Calls("git") {
		sub, args := facts.Git(st)
		switch {
		case wipesTree(st):
			// A clean after a reset is the same fault.
			again := last != nil && last.Func == st.Func && st.Index-last.Index < 8
			if last = st; !again && !facts.Preceded(st, facts.LookBack, forced{}.checks) && !askedFor(st, "force", "confirm", "confirmed", "discard") {
				p.Report(rule.SiteOf(st), "git %s throws away uncommitted work, with no check for any", sub)
			}
		case sub == "stash" && len(args) > 0 && args[0].Text == "pop" && !slices.ContainsFunc(args, func(w shell.Word) bool { return !w.Literal() }):
			if facts.Preceded(st, facts.LookBack, stashes) && !facts.Preceded(st, facts.LookBack, seesStash) {
				p.Report(rule.SiteOf(st), "git stash saves nothing in a clean tree and still succeeds, so this can pop someone else's stash").
					Fix = "Pop only if `git rev-parse -q --verify refs/stash` changed when you stashed."
			}
		}
	}
}

// wipesTree reports whether a git command undoes the changes to a whole working tree.
func wipesTree(st *shell.Stmt) bool {
	switch sub, args := facts.Git(st); sub {
	case "reset":
		return st.Has("--hard")
	case "clean":
		return (st.Flag("f") || st.Has("--force")) && !st.Flag("nX") && !st.Has("--dry-run")
	case "checkout", "restore":
		return len(args) > 0 && args[len(args)-1].Text == "." && (!st.Has("--staged") || st.Has("--worktree"))
	}
	return false
}

func stashes(s *shell.Stmt) bool {
	sub, args := facts.Git(s)
	return sub == "stash" && (len(args) == 0 || !facts.OneOf(args[0].Text, "pop", "apply", "drop", "list", "show", "clear"))
}

// seesStash reports whether a statement can tell if anything was stashed.
func seesStash(s *shell.Stmt) bool {
	sub, _ := facts.Git(s)
	return facts.OneOf(sub, "status", "diff", "diff-index", "diff-files") || sub == "stash" && (s.Has("list") || stashes(s) && facts.Subshell(s) != nil) ||
		sub == "rev-parse" && facts.ContainsAny(s.Source(s.Cmd), "stash") || facts.NameHas(s.Name, "dirty", "uncommitted")
}
