package rules

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func misreadGit() *Rule {
	return &Rule{
		Name: "misread-git", Area: robustness, Severity: report.Medium, Effort: report.Trivial, Idiom: true,
		Finds: "a question to git that misses new or moved files, or that goes wrong with worktrees",
		Notes: "`git diff --quiet` sees no untracked file, which matters before `git add -A` or a forced removal. `git branch` puts `+` " +
			"before a branch that another worktree has. `git worktree list` does not quote a path with a space. In a linked worktree, `.git` is a file. " +
			"`--diff-filter=ACM` leaves out a renamed file. A search of the branches or worktrees for a name also finds a longer one.",
		Lesser: "the new files are only left uncommitted; or it takes a space in a path, a run in a linked worktree, a rename or a longer name",
		Impact: "Work that consists of new files is removed or never committed, or a clean-up passes over a worktree or takes the wrong path.",
		Fix:    "Test whether `git status --porcelain` prints anything.",
		Fires: []string{
			`git -C "$tree" diff --quiet HEAD || exit
git worktree remove --force "$tree"`,
			`git branch --merged main | sed 's/^[* ]*//' | grep -qx "$branch" && git worktree remove "$tree"`,
		},
		Mild: []string{
			`git worktree list --porcelain | awk '/^worktree / { print $2 }'`,
			`git worktree list --porcelain | grep ^worktree | cut -d' ' -f2`,
			`git worktree list | awk '{print $1}'`,
			`[ -d .git ] || { echo "not a repository"; exit 1; }`,
			`if [[ ! -d "$project_root/.git" ]]; then exit; fi`,
			`if ! git diff --quiet || ! git diff --cached --quiet; then
  git add -A
  git commit -m "what the agent left"
fi`,
			`git diff-index --quiet HEAD && exit
git add .`,
			`git diff --cached --name-only --diff-filter=ACM | xargs scan`,
			`git branch --merged | grep -q "$branch" && drop "$branch"`,
			`if git worktree list | grep -qF "$tree"; then reuse; fi`,
		},
		Quiet: []string{
			`changes=$(git -C "$tree" status --porcelain) && [ -z "$changes" ] || exit
git worktree remove --force "$tree"`,
			`[ -n "$(git status --porcelain)" ] && git add -A`,
			`git add -A
git diff --quiet HEAD || { git add -A; git commit -m done; }`,
			`if ! git diff --quiet || [ -n "$(git ls-files --others)" ]; then git add -A; fi`,
			`git diff --quiet || git stash
git add -A`,
			`git diff --quiet || git add -u`,
			`git branch --merged main | sed 's/^[*+ ]*//' | xargs -n1 drop_worktree`,
			`git branch --merged main | sed 's/^[* ]*//'`,
			`git worktree list --porcelain | awk '/^worktree / { dir = substr($0, 10) } /^branch / { print $2 }'`,
			`git worktree list --porcelain | grep ^worktree | cut -d' ' -f2-`,
			`[ -d .git ] || [ -f .git ] || exit`,
			`if [ -d "$clone/.git" ]; then git -C "$clone" pull; fi`,
			`[ ! -d .git ] && git init`,
			`worktree=$(git branch | sed -n 's/^\* //p')`,
			`worktree=$(git branch | grep '^\*' | sed 's/\* //')`,
			`git branch | cut -c3- | sed 's/^ *//' | xargs -n1 drop_worktree`,
			`[ -d .git ] || die "run this in the main checkout, not in a worktree"`,
			`git diff --name-only --diff-filter=ACMR; git diff --name-only --diff-filter=A`,
			`git diff --no-renames --name-only --diff-filter=ACM`,
			`git branch --format='%(refname:short)' | grep -qFx "$branch" && drop "$branch"`,
			`git worktree list | grep -qF "[$branch]" && reuse`,
			`git branch --list "$branch" | grep -q "$branch" && reuse`,
			`git branch | grep -q "$task_prefix" && list_them`,
			`git branch | grep -qE 'task-[0-9]{3}' && list_them`,
		},
		script: checkMisreadGit,
	}
}

func checkMisreadGit(p *Pass, s *shell.Script) {
	for _, st := range s.Calls("git") {
		switch sub, _ := git(st); {
		case oneOf(sub, "diff", "diff-index") && st.Has("--quiet", "--exit-code") && !st.Has("--cached", "--staged"):
			checkDiffAsStatus(p, st)
		case sub == "diff":
			checkDiffFilter(p, st)
		case sub == "branch" && keepsPlus(st) && s.File.Mentions("worktree"):
			p.report(siteOf(st), "git puts + before a branch that another worktree has, and only * is taken off, so that name is wrong").
				Fix = "Ask for bare names, with `--format='%(refname:short)'`."
		case sub == "worktree" && st.Has("list") && cutsPath(st):
			p.report(siteOf(st), "the path of a worktree is cut at its first space").
				low(Often).Fix = "Take the rest of the line: `git worktree list --porcelain | sed -n 's/^worktree //p'`."
		case sub == "branch", sub == "worktree" && st.Has("list"):
			checkNameSearch(p, st)
		}
	}
	if !s.File.Mentions(".git") {
		return
	}
	for _, test := range s.Calls("[", "[[", "test") {
		if demandsGitDir(test) {
			p.report(siteOf(test), ".git is a file in a linked worktree, so the script takes that for no repository").
				low(Sometimes).Fix = "Test with `-e`, or ask `git rev-parse --git-dir`."
		}
	}
}

func checkDiffAsStatus(p *Pass, diff *shell.Stmt) {
	seesNew := func(s *shell.Stmt) bool { return gitRuns(s, "add", "status", "ls-files") }
	addsAll := func(s *shell.Stmt) bool { return gitRuns(s, "add") && s.Has("-A", "--all", ".") }
	removesIt := func(s *shell.Stmt) bool {
		f, ok := forcedBy(s)
		return ok && !f.branch && diff.Has(f.target.Text)
	}
	next := later(diff, 2*nextSteps, func(s *shell.Stmt) bool { return seesNew(s) || removesIt(s) })
	if next == nil || !diff.Checked() || earlier(diff, 2*nextSteps, seesNew) {
		return
	}
	choice := decided(diff)
	if !choice.Contains(next) && !slices.ContainsFunc(head(choice.Inside()), func(s *shell.Stmt) bool { return quits(s) || s.Name == "continue" }) {
		return
	}
	if addsAll(next) {
		p.report(siteOf(diff), "git diff sees no untracked file, so if all the changes are new files, line %d never adds them", next.Line).low(Often)
	} else if removesIt(next) {
		p.report(siteOf(diff), "git diff sees no untracked file, so line %d removes a worktree whose work is new files", next.Line)
	}
}

// keepsPlus reports whether a list of local branches is stripped of its * alone.
func keepsPlus(list *shell.Stmt) bool {
	strips := func(s *shell.Stmt) bool {
		return s.Name == "tr" && argHolds(s, "*") || s.Name == "sed" && !s.Flag("n") && argHolds(s, "[*", "*]", `\*`)
	}
	// A search for the * picks the current branch alone.
	copes := func(s *shell.Stmt) bool {
		return argHolds(s, "+") || s.Name == "cut" || s.Name == "grep" && !s.Flag("v") && argHolds(s, `\*`)
	}
	filters := downstream(list)
	return slices.ContainsFunc(filters, strips) && !slices.ContainsFunc(filters, copes) && !list.Flag("r") && !argHolds(list, "--format")
}

// cutsPath reports whether the path in a list of worktrees is taken as one field.
func cutsPath(list *shell.Stmt) bool {
	field, onPathLine := "1", true
	if list.Has("--porcelain") {
		field, onPathLine = "2", false
	}
	for _, s := range downstream(list) {
		for _, w := range s.Args {
			text := w.Text
			if _, rest, ok := strings.Cut(text, "^worktree"); ok {
				text, _, _ = strings.Cut(rest, "}")
				onPathLine = true
			}
			if onPathLine && (s.Name == "awk" && !s.Flag("F") && containsAny(strings.ReplaceAll(text, " ", ""), "print$"+field, "=$"+field) ||
				s.Name == "cut" && text == "-f"+field && s.Has("-d ", " ")) {
				return true
			}
		}
	}
	return false
}

// demandsGitDir reports whether a script leaves unless the project at hand has a directory named .git.
func demandsGitDir(test *shell.Stmt) bool {
	asks := slices.ContainsFunc(examined(test), func(w shell.Word) bool {
		dir, ok := strings.CutSuffix(w.Text, "/.git")
		return w.Text == ".git" || ok && nameHas(dir, "project", "root", "pwd", "cwd")
	})
	if !asks || !test.Checked() {
		return false
	}
	choice, text := decided(test), test.Source(test.Stmt)
	missing := strings.Contains(text, "! ") != (choice.Op() == syntax.OrStmt)
	return missing && strings.Contains(text, "-d ") && slices.ContainsFunc(head(choice.Inside()), quits) &&
		!slices.ContainsFunc(head(choice.Inside()), func(s *shell.Stmt) bool {
			return s.Name == "git" || slices.ContainsFunc(s.Args, func(w shell.Word) bool { return nameHas(w.Text, "worktree") }) ||
				s.Name != "" && s.IsTest() && containsAny(s.Source(s.Cmd), "-f ", "-e ")
		})
}
