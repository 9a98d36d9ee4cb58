package rules

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func assumedSuccess() *Rule {
	return &Rule{
		Name: "assumed-success", Area: robustness, Severity: report.Medium, Effort: report.Small,
		Finds: "a step whose failure is thrown away, though the next one is safe only if it worked",
		Notes: "The step is a copy, an archive, a commit, a stash, a merge or a push before a removal; a `git status` whose silence allows a forced removal; a " +
			"checkout before a commit, a merge or a reset; or a git command before the message that it worked. " +
			"Its failure is thrown away by `|| true` or `|| echo`, or by a script without `set -e` that does not look.",
		Lesser: "only a message depends on it; the step is a `git status`, or packs what may have been staged for it; or a sourced file may turn `set -e` on",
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
			`git merge "$branch" || true
git branch -D "$branch"`,
			`cp -R "$tree/notes" "$archive" 2>/dev/null || true
git worktree remove --force "$tree"`,
			`for f in "$old"/*; do mv "$f" "$new" || true; done
rm -rf "$old"`,
			`set -e
git -C "$tree" commit -am save || echo "could not save"
git worktree remove --force "$tree"`,
			`git -C "$tree" stash -u || true
git worktree remove --force "$tree"`,
			`git bundle create "$out" "$branch" || true
git branch -D "$branch"`,
			`git clone "$url" work
git -C work checkout "$task"
git -C work commit -am done`,
		},
		Mild: []string{
			`git push || true
echo "Pushed $branch"`,
			`[ -n "$(git -C "$tree" status --porcelain 2>/dev/null)" ] && exit
git worktree remove --force "$tree"`,
			`. ./strict.sh
git checkout main
git pull`,
			`tar czf "$archive" "$tree" || true
rm -rf "$tree"`,
			`tar -czf "$archive" -C "$tree" .
rm -rf "$tree"`,
			`zip -r "$archive" "$tree"
rm -rf "$tree"`,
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
			`git checkout package-lock.json || true
git checkout HEAD yarn || true
git pull`,
			`git -C "$a" checkout main || true
git -C "$b" pull`,
			`git checkout "$task" || true
[ "$(current_branch)" = "$task" ] || exit
git merge main`,
			`git -C "$tree" commit -am save || true
[ -z "$(git -C "$tree" status --porcelain)" ] || exit
git worktree remove --force "$tree"`,
			`git push origin ":$branch" || true
git branch -D "$branch"`,
			`git merge "$branch" || exit
git push origin main || true
git branch -D "$branch"`,
			`rsync -a "$old/" "$new/" || true
if same "$old" "$new"; then rm -rf "$old"; fi`,
			`cp "$tree/env.sample" "$tree/env" || true
rm -rf "$tree"`,
			`tar -xf release.tar -C "$unpacked"
cp "$unpacked/notes" . || true
rm -rf "$unpacked"`,
			`git branch -d "$branch" || true
echo "Removing merged worktrees..."`,
			`git init
git checkout -B main || true
git commit -m first`,
			`log_fatal() { echo "$1"; exit 1; }
git -C "$tree" commit -am save || log_fatal "could not save"
git worktree remove --force "$tree"`,
			`tar xzf "$archive" -C "$tree"
rm -rf "$tree"`,
			`git -C "$tree" stash pop || true
git worktree remove --force "$tree"`,
			`git clone "$url" work
git -C work checkout -qb task
git -C work commit -am done`,
		},
		script: checkAssumedSuccess,
	}
}

func checkAssumedSuccess(p *Pass, s *shell.Script) {
	for _, st := range s.Calls("cp", "mv", "rsync", "tar", "zip") {
		if rm := removalOfSource(st); rm != nil && (unheeded(st) || onlyWarns(st)) {
			// What is packed has often been staged only for that.
			p.report(siteOf(st), "if %s fails, line %d still removes what it was to save", st.Name, rm.Line).lowIf(mayBeHeeded(st) || st.Is("tar", "zip"), Sometimes)
		}
	}
	for _, st := range s.Calls("git") {
		switch sub, _ := git(st); sub {
		case "checkout", "switch":
			checkSwitched(p, st)
		case "status":
			checkSilentStatus(p, st)
		case "commit", "push", "merge", "pull", "worktree", "branch", "stash", "bundle":
			if rm := removalOfUnsaved(st, sub); rm != nil && (unheeded(st) || onlyWarns(st)) {
				p.report(siteOf(st), "if git %s fails, line %d still removes the work by force", sub, rm.Line).lowIf(mayBeHeeded(st), Sometimes)
			} else if next := whole(st).Next; next != nil && excused(st) && !st.Has("prune") && saysDone(next) {
				p.report(siteOf(st), "if git %s fails, line %d still says that it worked", sub, next.Line).
					low(Mostly).Fix = "Print the message only if the command worked, and its error otherwise."
			}
		}
	}
}

// onlyWarns knows `step || echo ...`.
func onlyWarns(step *shell.Stmt) bool {
	if step.Role != shell.Left || step.Parent.Op() != syntax.OrStmt {
		return false
	}
	_, instead := sides(step.Parent)
	return prints(instead) && !quits(instead) && !step.Parent.Checked()
}

// removalOfUnsaved returns the forced removal of what a git command was to save, with no look at the result, or nil.
func removalOfUnsaved(save *shell.Stmt, sub string) *shell.Stmt {
	deletes := func(w shell.Word) bool {
		return oneOf(w.Text, "--delete", "-d", "--abort", "pop", "apply", "drop", "list", "verify") || strings.HasPrefix(w.Text, ":")
	}
	if !oneOf(sub, "commit", "stash", "push", "merge", "bundle") || slices.ContainsFunc(save.Args, deletes) ||
		earlier(save, nextSteps, func(s *shell.Stmt) bool { return gitRuns(s, "merge") }) {
		return nil
	}
	// A commit or a stash saves what is in a worktree, and the others what is on a branch.
	takesIt := func(s *shell.Stmt) bool {
		f, ok := forcedBy(s)
		return ok && f.branch != oneOf(sub, "commit", "stash")
	}
	next := later(save, 2*nextSteps, func(s *shell.Stmt) bool {
		return takesIt(s) || gitRuns(s, "status", "diff", "rev-parse", "merge-base", "cherry", "ls-remote") || acts(s) && s.Name != "git" && forced{}.checks(s)
	})
	if next == nil || !takesIt(next) {
		return nil
	}
	return next
}

func removesWork(s *shell.Stmt) bool {
	_, ok := forcedBy(s)
	return ok
}

// copies returns what a copy, a move or the making of an archive reads, and what it writes.
func copies(save *shell.Stmt) (from, to shell.Word, ok bool) {
	paths := save.Operands()
	if save.Name == "tar" && len(save.Args) > 0 {
		mode := save.Args[0].Text
		if strings.HasPrefix(mode, "--") || !strings.Contains(mode, "c") || !strings.HasSuffix(mode, "f") {
			return from, to, false
		}
		paths = slices.DeleteFunc(paths, func(w shell.Word) bool { return w.Text == mode })
	}
	switch {
	case len(paths) < 2:
		return from, to, false
	case save.Is("tar", "zip"):
		return paths[1], paths[0], true
	}
	return paths[0], paths[len(paths)-1], true
}

// removalOfSource returns the removal of what a copy was to save, with no look at the result, or nil.
func removalOfSource(save *shell.Stmt) *shell.Stmt {
	source, target, ok := copies(save)
	if !ok {
		return nil
	}
	copied := strings.TrimRight(target.Text, "/")
	paths := []string{source.Text}
	for _, a := range save.Reaching(source.Sole().Var) {
		if a.Origin == shell.Iterated && len(a.List) > 0 {
			paths = append(paths, a.List[0].Text)
		}
	}
	holdsSource := func(w shell.Word) bool {
		dir := strings.TrimRight(w.Text, "/*")
		// An rm of the very name that was moved tidies up after a write in two steps.
		return dir != "" && !strings.HasPrefix(copied, dir+"/") &&
			slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(path, dir+"/") || path == dir && save.Name != "mv" })
	}
	takesIt := func(s *shell.Stmt) bool {
		return (s.Name == "rm" || removesWork(s)) && slices.ContainsFunc(s.Operands(), holdsSource)
	}
	next := later(save, nextSteps, func(s *shell.Stmt) bool {
		namesCopy := func(w shell.Word) bool { return strings.HasPrefix(w.Text, copied) }
		return takesIt(s) || s.Checked() && !excused(s) && slices.ContainsFunc(slices.Concat(examined(s), s.Args), namesCopy)
	})
	fetched := func(s *shell.Stmt) bool {
		return (gitRuns(s, "clone") || s.Is("tar", "unzip")) && slices.ContainsFunc(s.Args, holdsSource)
	}
	if next == nil || !takesIt(next) || earlier(save, lookBack, fetched) || nameHas(source.Text, "tmp", "temp", "tmpdir") ||
		!slices.ContainsFunc(spellings(save, source, markingOwn), outlivesRun) {
		return nil
	}
	return next
}

func checkSwitched(p *Pass, checkout *shell.Stmt) {
	// A new repository has no other branch to harm, and a new clone has none to clash with.
	fresh := func(s *shell.Stmt) bool { return gitRuns(s, "init") || gitRuns(s, "clone") && checkout.Flag("bB") }
	if !switchesBranch(checkout) || earlier(checkout, nextSteps, fresh) {
		return
	}
	writes := func(s *shell.Stmt) bool {
		return gitRuns(s, "commit", "merge", "reset", "rebase", "pull", "cherry-pick")
	}
	next := later(checkout, nextSteps, func(s *shell.Stmt) bool {
		return writes(s) || gitRuns(s, "checkout", "switch", "rev-parse", "symbolic-ref") || s.Has("--show-current") || s.Is("cd", "pushd", "popd") ||
			nameHas(s.Name, "branch")
	})
	if next != nil && writes(next) && workTree(next) == workTree(checkout) && unheeded(checkout) {
		sub, _ := git(next)
		p.report(siteOf(checkout), "if the checkout fails, the git %s of line %d changes whichever branch is checked out", sub, next.Line).
			lowIf(mayBeHeeded(checkout), Sometimes).Fix = "Stop if the checkout fails."
	}
}

// switchesBranch is false for a checkout of files.
func switchesBranch(checkout *shell.Stmt) bool {
	sub, args := git(checkout)
	names := slices.DeleteFunc(slices.Clone(args), func(w shell.Word) bool { return strings.HasPrefix(w.Text, "-") })
	return sub == "switch" || checkout.Has("-b", "-B") ||
		len(names) == 1 && !checkout.Has("--", "--theirs", "--ours") && !strings.ContainsAny(names[0].Text, ".*") && !nameHas(names[0].Text, "file", "path", "f")
}

// workTree returns what a git call is given with -C, or "".
func workTree(call *shell.Stmt) string {
	if len(call.Args) > 1 && call.Args[0].Text == "-C" {
		return call.Args[1].Text
	}
	return ""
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
		return nameHas(w.Text, "removed", "deleted", "pushed", "merged", "committed", "saved") && !nameHas(w.Text, "not", "if", "any") && !strings.HasSuffix(w.Text, "...")
	})
}
