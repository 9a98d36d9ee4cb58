package rules

import (
	"slices"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func discardedChanges() *Rule {
	return &Rule{
		Name: "discarded-changes", Area: robustness, Severity: report.Low, Odds: Sometimes, Effort: report.Small,
		Finds: "a git command that throws away every uncommitted change with no check for work, or pops a stash that may be someone else's",
		Notes: "`git reset --hard`, `git clean -f`, `git checkout -- .` and `git restore .` count, and the checks are those of `forced-removal`. " +
			"`git stash` succeeds in a clean tree and saves nothing, so a `pop` after it takes an older stash, which all worktrees share.",
		Impact: "Edits that a person or another agent had not committed are gone, and no reflog has them.",
		Fix:    "Stop if `git status --porcelain` prints anything, or save the changes first with `git stash push -u`.",
		Fires: []string{
			`git fetch origin
git reset --hard origin/main`,
			`git -C "$tree" checkout -- .
git -C "$tree" clean -fd`,
			`undo() { git restore --staged --worktree .; }`,
			`git stash -q && saved=yes
git pull
[ "$saved" ] && git stash pop`,
		},
		Quiet: []string{
			`git fetch origin
[ -z "$(git status --porcelain)" ] || exit 1
git reset --hard origin/main`,
			`git stash push -u
git reset --hard origin/main`,
			`[ "$force" = 1 ] && git clean -fd`,
			`git clean -nfd`,
			`git restore --staged .`,
			`git checkout -- notes.md`,
			`git diff --quiet || { git stash; saved=yes; }
git pull
[ "$saved" ] && git stash pop`,
		},
		script: checkDiscardedChanges,
	}
}

func checkDiscardedChanges(p *Pass, s *shell.Script) {
	var last *shell.Stmt
	for _, st := range s.Calls("git") {
		sub, args := git(st)
		switch {
		case wipesTree(st):
			// A clean after a reset is the same fault.
			again := last != nil && last.Func == st.Func && st.Index-last.Index < 8
			if last = st; !again && !preceded(st, lookBack, forced{}.checks) && !askedFor(st, "force", "confirm", "confirmed", "discard") {
				p.report(siteOf(st), "git %s throws away uncommitted work, with no check for any", sub)
			}
		case sub == "stash" && len(args) > 0 && args[0].Text == "pop" && !slices.ContainsFunc(args, func(w shell.Word) bool { return !w.Literal() }):
			if preceded(st, lookBack, stashes) && !preceded(st, lookBack, seesStash) {
				p.report(siteOf(st), "git stash saves nothing in a clean tree and still succeeds, so this can pop someone else's stash").
					Fix = "Pop only if `git rev-parse -q --verify refs/stash` changed when you stashed."
			}
		}
	}
}

// wipesTree reports whether a git command undoes the changes to a whole working tree.
func wipesTree(st *shell.Stmt) bool {
	switch sub, args := git(st); sub {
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
	sub, args := git(s)
	return sub == "stash" && (len(args) == 0 || !oneOf(args[0].Text, "pop", "apply", "drop", "list", "show", "clear"))
}

// seesStash reports whether a statement can tell if anything was stashed.
func seesStash(s *shell.Stmt) bool {
	sub, _ := git(s)
	return oneOf(sub, "status", "diff", "diff-index", "diff-files") || sub == "stash" && (s.Has("list") || stashes(s) && subshell(s) != nil) ||
		sub == "rev-parse" && containsAny(s.Source(s.Cmd), "stash") || nameHas(s.Name, "dirty", "uncommitted")
}
