package rules

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func assumedSuccess() *Rule {
	return &Rule{
		Name: "assumed-success", Area: robustness, Severity: report.Medium, Effort: report.Small,
		Finds: "a step whose failure is thrown away, though the next one is safe only if it worked",
		Notes: "The step is a copy, a commit or a push before a removal; a `git status` whose silence allows a forced removal; a " +
			"checkout before a commit, a merge or a reset; or a git command before the message that it worked. " +
			"Its failure is thrown away by `|| true`, or by a script without `set -e` that does not look.",
		Lesser: "only a message depends on it, or the step is a `git status`",
		Impact: "On a full disk, a refused push or a failed hook, the only copy of the work is removed, or the work lands on another branch.",
		Fix:    "Go on only if the step worked, and otherwise say so and keep everything.",
		Fires: []string{
			`git -C "$tree" commit -am "save before removal" || true
git worktree remove --force "$tree"`,
			`git push origin "$branch" 2>/dev/null || true
git branch -D "$branch"`,
			`mv "$old"/* "$new" 2>/dev/null || true
rm -rf "$old"`,
			`cp -R "$tree/notes" "$archive"
rm -rf "$tree"`,
			`git checkout -b "$task" 2>/dev/null || git checkout "$task" || true
git commit -am done`,
			`git switch main
git merge "$task"`,
		},
		Mild: []string{
			`git push || true
echo "Pushed $branch"`,
			`[ -n "$(git -C "$tree" status --porcelain 2>/dev/null)" ] && exit
git worktree remove --force "$tree"`,
		},
		Quiet: []string{
			`if git -C "$tree" commit -am "save before removal"; then
  git worktree remove "$tree"
fi`,
			`set -e
cp -R "$tree/notes" "$archive"
rm -rf "$tree"`,
			`archive() { cp -R "$tree/notes" "$archive"; rm -rf "$tree"; }`,
			`cp -R "$old" "$new" || true
[ -d "$new" ] && rm -rf "$old"`,
			`draft=$(mktemp)
cp "$draft" notes
rm -f "$draft"`,
			`mv "$next" state
rm -f "$next"`,
			`git checkout "$task" || true
[ "$(git branch --show-current)" = "$task" ] || exit
git commit -am done`,
			`git checkout -- notes.md
git commit -am done`,
			`git push origin --delete "$branch" || true
git branch -D "$branch"`,
			`changes=$(git -C "$tree" status --porcelain 2>/dev/null) || exit
[ -z "$changes" ] && git worktree remove --force "$tree"`,
			"-- SKILL.md --\n~~~sh\ngit switch main\ngit merge task\n~~~",
			`git clone "$url" "$upstream"
cp -R "$upstream/skills" . || true
rm -rf "$upstream"`,
		},
		script: checkAssumedSuccess,
	}
}

// nextSteps is how far after a step the one that depends on it is looked for.
const nextSteps = 14

func checkAssumedSuccess(p *Pass, s *shell.Script) {
	for _, st := range s.Calls("cp", "mv", "rsync") {
		if rm := removalOfSource(st); rm != nil && unheeded(st) {
			p.report(siteOf(st), "if %s fails, line %d still removes what it was to save", st.Name, rm.Line)
		}
	}
	for _, st := range s.Calls("git") {
		switch sub, _ := git(st); sub {
		case "checkout", "switch":
			checkSwitched(p, st)
		case "status":
			checkSilentStatus(p, st)
		case "commit", "push":
			if rm := later(st, 2*nextSteps, removesWork); rm != nil && !st.Has("--delete", "-d") && unheeded(st) {
				p.report(siteOf(st), "if git %s fails, line %d still removes the work by force", sub, rm.Line)
				continue
			}
			fallthrough
		case "merge", "pull", "worktree", "branch":
			if next := whole(st).Next; next != nil && excused(st) && !st.Has("prune") && saysDone(next) {
				p.report(siteOf(st), "if git %s fails, line %d still says that it worked", sub, next.Line).
					low(Often).Fix = "Print the message only if the command worked, and its error otherwise."
			}
		}
	}
}

func removesWork(s *shell.Stmt) bool {
	_, ok := forcedBy(s)
	return ok
}

// removalOfSource returns the rm that takes what a copy or a move was to save, with no look at the result, or nil.
func removalOfSource(save *shell.Stmt) *shell.Stmt {
	operands := save.Operands()
	if len(operands) < 2 {
		return nil
	}
	source, copied := operands[0], operands[len(operands)-1]
	next := later(save, nextSteps, func(s *shell.Stmt) bool {
		if s.Name != "rm" {
			return s.Checked() && (s.Is("diff", "cmp") || slices.ContainsFunc(examined(s), func(w shell.Word) bool { return strings.HasPrefix(w.Text, copied.Text) }))
		}
		return slices.ContainsFunc(s.Operands(), func(w shell.Word) bool {
			// An rm of the very name that was moved tidies up after a write in two steps.
			removed := strings.TrimRight(w.Text, "/*")
			return removed != "" && (strings.HasPrefix(source.Text, removed+"/") || source.Text == removed && save.Name != "mv")
		})
	})
	fetched := func(s *shell.Stmt) bool {
		return gitRuns(s, "clone") && strings.HasPrefix(source.Text, s.Args[len(s.Args)-1].Text)
	}
	if next == nil || next.Name != "rm" || earlier(save, lookBack, fetched) || nameHas(source.Text, "tmp", "temp", "tmpdir") || !slices.ContainsFunc(spellings(save, source, markingOwn), outlivesRun) {
		return nil
	}
	return next
}

func checkSwitched(p *Pass, checkout *shell.Stmt) {
	if checkout.Has("--", ".", "--theirs", "--ours") {
		return
	}
	writes := func(s *shell.Stmt) bool {
		return gitRuns(s, "commit", "merge", "reset", "rebase", "pull", "cherry-pick")
	}
	next := later(checkout, nextSteps, func(s *shell.Stmt) bool {
		return writes(s) || gitRuns(s, "checkout", "switch", "rev-parse", "symbolic-ref") || s.Has("--show-current")
	})
	if next != nil && writes(next) && unheeded(checkout) {
		sub, _ := git(next)
		p.report(siteOf(checkout), "if the checkout fails, the git %s of line %d changes whichever branch is checked out", sub, next.Line).
			Fix = "Stop if the checkout fails."
	}
}

func checkSilentStatus(p *Pass, status *shell.Stmt) {
	pipe := status.Pipeline()
	heeded := pipe.Role == shell.Subst && onlyAssigns(pipe.Parent) && pipe.Parent.Checked() && !excused(pipe.Parent) && (pipe == status || status.Options().Pipefail)
	if !discards(status) || subshell(status) == nil || heeded || fatal(status) {
		return
	}
	if rm := later(status, lookBack/2, removesWork); rm != nil && !gitRuns(rm, "branch", "update-ref") {
		p.report(siteOf(status), "if git status fails it prints nothing, so the tree counts as clean and line %d removes it by force", rm.Line).
			low(Sometimes).Fix = "Keep the tree unless `git status` succeeds and prints nothing."
	}
}

// saysDone reports whether a statement tells the user that something has been done.
func saysDone(s *shell.Stmt) bool {
	return nameHas(s.Name, "success", "ok") || prints(s) && slices.ContainsFunc(s.Args, func(w shell.Word) bool {
		return nameHas(w.Text, "removed", "deleted", "pushed", "merged", "committed", "saved") && !nameHas(w.Text, "not", "if", "any")
	})
}
