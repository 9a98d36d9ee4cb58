package rules

import (
	"slices"
	"strings"
	"sync"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func forcedRemoval() *Rule {
	return &Rule{
		Name: "forced-removal", Area: robustness, Severity: report.High, Effort: report.Small,
		Finds: "a worktree or a branch that is removed by force with no check for work",
		Notes: "`git worktree remove --force`, `rm -r` of a worktree, `git branch -D` and `git update-ref -d refs/heads/...` count. " +
			"A look at the status or the commits is a check, in the same function, in one that it calls or before its own call. So is " +
			"saving the work, merging a branch, a question to the user, and an option such as `--force`. What the script has itself just made is its own to remove. " +
			"A branch's age is no check, nor is a status that a script only prints.",
		Lesser: "it removes one thing, and is no sweep over a list; its function is named for removing; a worktree's commits were merged or pushed; " +
			"the option only ends a dry run; or what it removes is named as temporary, is in a repository made for the run or was found in the temp dir, or git does not know it",
		Impact: "Uncommitted files, or commits that were never pushed, are lost with it.",
		Fix:    "Let git ignore the files that may go. Then leave out the force, so that git refuses when there is work, and report what it refused.",
		Fires: []string{
			`for dir in "$root"/.worktrees/*; do
  git worktree remove --force "$dir"
done`,
			`git branch --list 'task/*' | xargs git branch -D`,
			`git worktree list | cut -d' ' -f1 | xargs -n1 rm -rf`,
			`how=--force
drop() { git worktree remove $how "$1"; }
for w in $(all); do drop "$w"; done`,
			`find .worktrees -mindepth 1 -maxdepth 1 -mtime +7 -exec rm -rf {} +`,
			`find "$WORKTREES_DIR" -maxdepth 1 -mtime +7 | xargs rm -rf`,
			`for d in .worktrees/*/; do rm -rf "$d"; done`,
			`git branch --no-merged | xargs git branch -D`,
			`for b in $(all); do
  [ "$(git log -1 --format=%ct "$b")" -lt "$limit" ] && git branch -D "$b"
done`,
			`for w in $(all); do git -C "$w" status; git worktree remove --force "$w"; done`,
			`git init "$(mktemp -d)"
for b in $(all); do git -C "$repo" branch -D "$b"; done`,
		},
		Mild: []string{
			`cmd_remove() { for name in "$@"; do git worktree remove --force "$name"; done; }`,
			`git status --short
git branch -D "$1"`,
			`show() { git -C "$1" status; }
drop() { git worktree remove -f "$1"; }
case $1 in show) show "$2" ;; drop) drop "$2" ;; esac`,
			`rm -rf "$worktree"
git worktree prune`,
			`git worktree remove "$dir" || rm -rf "$dir"`,
			`git update-ref -d "refs/heads/$1"`,
			`git branch -d "$b" || git branch -df "$b"`,
			`git worktree remove -f "$dir" || rm -rf "$dir"`,
			`git branch --delete --force "$1"`,
			`run git branch -D "$1"`,
			`git -C "$repo" worktree remove "$1" -f`,
			`git branch -D "$name"
git checkout -b "$name"`,
			`git worktree remove --force "$tmp_tree"`,
			`find /tmp -maxdepth 1 -name 'replay-*' | while read -r w; do git worktree remove --force "$w"; done`,
			`git branch -D gh-pages`,
			`gh pr close "$n"
git branch -D "$b"`,
			`add() { git worktree add "$1"; }
drop() { git worktree remove -f "$1"; }`,
			`[ -e "$worktree/.git" ] || rm -rf "$worktree"`,
			`for task in $(finished); do git merge "$task" && git worktree remove --force "trees/$task"; done`,
			`for w in $(all); do [ "$(state "$w")" = MERGED ] && git worktree remove --force "$w"; done`,
			`for w in $(all); do is_merged "$w" && git worktree remove --force "$w"; done`,
			`for b in $(all); do
  if $force; then git branch -D "$b"; else echo "would delete $b"; fi
done`,
			`repo=$(mktemp -d)
git init "$repo"
for b in $(all); do git -C "$repo" branch -D "$b"; done`,
		},
		Quiet: []string{
			`for dir in "$root"/.worktrees/*; do
  git worktree remove "$dir" || echo "kept $dir" >&2
done`,
			`[ -z "$(git -C "$w" status --porcelain)" ] && git worktree remove --force "$w"`,
			`git branch --merged main | xargs git branch -D`,
			`landed() { git merge-base --is-ancestor "$1" main; }
drop() { git branch -D "$1"; }
landed "$b" && drop "$b"`,
			`git branch -d "$b"`,
			`git branch -f "$b" main`,
			`git branch -Dr "origin/$b"`,
			`git worktree add --detach "$d"
make -C "$d"
git worktree remove --force "$d"`,
			`finish() { git worktree remove --force "$d"; }
trap finish EXIT
git worktree add "$d"`,
			`read -rp "Delete $b? " answer
[ "$answer" = y ] && git branch -D "$b"`,
			`if [ "$force" = 1 ]; then git worktree remove --force "$w"; fi`,
			`rm -rf "$worktree/node_modules"`,
			`rm -rf "$wt_data"`,
			`for task in $(finished); do git merge "$task" && git branch -D "$task"; done`,
			`ask() { read -rp "Run $*? " a; [ "$a" = y ] && "$@"; }
for b in $(all); do ask git branch -D "$b"; done`,
			`g() { git -C "$root" "$@"; }
for b in $(all); do g merge-base --is-ancestor "$b" main && g branch -D "$b"; done`,
			`g() { git -C "$root" "$@"; }
trap 'g worktree remove --force "$d"' EXIT
g worktree add "$d"`,
			`if [ "$1" = -f ]; then how=(--force); fi
git worktree remove "${how[@]}" "$w"`,
			`all | xargs -I{} sh -c 'git merge-base --is-ancestor {} main && git branch -D {}'`,
			`find .git/worktrees -maxdepth 1 -exec rm -rf {} +
find .worktrees -name node_modules -exec rm -rf {} +
find .worktrees -maxdepth 1 -empty -exec rm -rf {} +`,
			`for d in .worktrees/*/target; do rm -rf "$d"; done`,
			`for b in $(all); do git branch --no-merged | grep -qw "$b" || git branch -D "$b"; done`,
			`for b in $(all); do [ "$(git log --format=%ct "main..$b")" ] || git branch -D "$b"; done`,
			`for w in $(all); do git -C "$w" status -s >found; [ -s found ] || git worktree remove --force "$w"; done`,
			`for w in $(all); do is_merged_and_clean "$w" && git worktree remove --force "$w"; done`,
			`for b in $(all); do [ "$(state "$b")" = MERGED ] && git branch -D "$b"; done`,
		},
		script: checkForcedRemoval,
	}
}

// forced is a removal that git would refuse without the force.
type forced struct {
	*shell.Stmt
	branch bool
	// target is the last word of the command.
	target shell.Word
}

func checkForcedRemoval(p *Pass, s *shell.Script) {
	var last forced
	gitCalls := sync.OnceValue(func() []*shell.Stmt {
		return head(slices.DeleteFunc(slices.Clone(s.Deeds()), func(st *shell.Stmt) bool { return st.Name != "git" }))
	})
	for _, st := range s.Deeds() {
		f, ok := forcedBy(st)
		if !ok {
			continue
		}
		// A fallback for the removal before it is the same fault.
		again := last.Stmt != nil && last.branch == f.branch && st.Index-last.Index < 8 && strings.HasSuffix(f.target.Text, last.target.Text)
		// That its commits are safe says nothing of a worktree's uncommitted files.
		checks := func(s *shell.Stmt) bool { return f.checks(s) && (f.branch || !seesToCommits(s)) }
		// A wrapper may ask before it runs what it is given.
		asks := st != st.Host() && s.Funcs[st.Host().Name] != nil && runs(st.Host(), 1, checks)
		if last = f; again || asks || preceded(st, lookBack, checks) || traceArgs(st).has(f.checks) {
			continue
		}
		consented := askedFor(st, "force", "confirm", "confirmed", "discard")
		if consented && !onlyEndsDryRun(st) {
			continue
		}
		sweeps := st.Feeder != nil || slices.ContainsFunc(withCallers([]*shell.Stmt{st}), overItems)
		atEnd := inTrap(st) || p.traps(s).words[st.Func.Declares()]
		if !sweeps && (preceded(st, window, f.makes) || atEnd && slices.ContainsFunc(gitCalls(), f.makes)) {
			continue
		}
		noise := !sweeps && (atEnd || f.fixed()) || f.unregistered() || f.inFixture() ||
			nameHas(f.target.Text+" "+st.Resolve(f.target), "tmp", "temp", "scratch", "probe", "staging")
		reason, fix := "removes a worktree by force, with no check for uncommitted work", ""
		if f.branch {
			reason = "deletes a branch by force, with no check for commits that exist nowhere else"
			fix = "Use `git branch -d`, or first check that the tip is merged or pushed."
		}
		closesPull := earlier(st, lookBack/4, func(s *shell.Stmt) bool { return s.Name == "gh" && s.Has("pr") && s.Has("close") })
		fault := p.report(siteOf(st), "%s", reason).lowIf(!sweeps || consented || ordered(st) || preceded(st, lookBack, seesToCommits), Sometimes).
			mildIf(!sweeps && (closesPull || f.remade()) || f.listedInTemp()).noiseIf(noise)
		fault.Fix, fault.Habit = fix, reason
	}
}

// ordered reports whether a removal is the whole point of a command, such as "remove", that a user gives.
func ordered(st *shell.Stmt) bool {
	return nameHas(st.Func.Declares(), "rm", "remove", "delete", "destroy")
}

func overItems(s *shell.Stmt) bool { return s.Loop() != nil && readLoop(s.Loop()).overItems }

func forcedBy(st *shell.Stmt) (f forced, ok bool) {
	st = st.Does()
	sub, args := git(st)
	if !oneOf(sub, "worktree", "branch", "update-ref") && (st.Name != "rm" || !st.Flag("rR")) {
		return f, false
	}
	f = forced{Stmt: st, branch: sub == "branch" || sub == "update-ref"}
	if operands := st.Operands(); len(operands) > 0 {
		f.target = operands[len(operands)-1]
	}
	short, long := optionsOf(st, args)
	force := strings.Contains(short, "f") || slices.Contains(long, "--force")
	switch sub {
	case "worktree":
		return f, force && st.Has("remove")
	case "branch":
		deletes := strings.Contains(short, "d") || slices.Contains(long, "--delete")
		return f, (strings.Contains(short, "D") || deletes && force) && !strings.Contains(short, "r")
	case "update-ref":
		// With the old value given, the caller has looked at the tip.
		return f, strings.Contains(short, "d") && strings.HasPrefix(st.Resolve(f.target), "refs/heads/")
	}
	return f, f.isWorktree()
}

// optionsOf returns the options among args, also those that a variable always holds.
func optionsOf(st *shell.Stmt, args []shell.Word) (short string, long []string) {
	for _, w := range head(args) {
		if text := st.Resolve(w); strings.HasPrefix(text, "--") {
			long = append(long, text)
		} else if strings.HasPrefix(text, "-") {
			short += text[1:]
		}
	}
	return short, long
}

// fixed reports whether the author has spelled out the one thing to remove.
func (f forced) fixed() bool { return !strings.ContainsAny(f.Resolve(f.target), "$*") }

// inFixture reports whether the removal is in a repository that the script has made in a temporary directory.
func (f forced) inFixture() bool {
	return workTree(f.Stmt) != "" && !slices.ContainsFunc(spellings(f.Stmt, f.Args[1], markingOwn), outlivesRun) &&
		slices.ContainsFunc(head(f.Script.Calls("git")), func(s *shell.Stmt) bool { return gitRuns(s, "init") })
}

// unregistered reports whether an rm is for a directory that the script has found git not to know.
func (f forced) unregistered() bool {
	return f.Name == "rm" && slices.ContainsFunc(conditions(f.Stmt, nil), func(c *shell.Stmt) bool {
		return c.Has("worktree") && c.Has("list") || c.Name != "" && containsAny(c.Source(c.Cmd), "/.git", "registered")
	})
}

// makes reports whether a statement makes what is removed.
func (f forced) makes(s *shell.Stmt) bool {
	sub, _ := git(s)
	if f.branch {
		return oneOf(sub, "worktree", "checkout", "switch") && s.Has("-b", "-B", "-c", "-C") && !s.Has("remove") && s.Has(f.target.Text) ||
			sub == "branch" && !s.Flag("dD") && !s.Has("--delete", "--list") && s.Has(f.target.Text)
	}
	return sub == "worktree" && s.Has("add")
}

// askedFor reports whether the statement is in a function, or under a setting, whose name has one of the words.
func askedFor(st *shell.Stmt, words ...string) bool {
	drastic := func(name string) bool { return nameHas(name, words...) }
	return drastic(st.Func.Declares()) || slices.ContainsFunc(conditions(st, nil), func(c *shell.Stmt) bool { return slices.ContainsFunc(c.Reads, drastic) })
}

// remade reports whether the script goes on to make anew what it removes.
func (f forced) remade() bool {
	_, last := scopeOf(f.Stmt)
	return slices.ContainsFunc(shell.Between(f.Script.Calls("git"), f.Index, min(last, f.Index+lookBack)), func(s *shell.Stmt) bool {
		return s.Func == f.Func && f.makes(s)
	})
}

// listedInTemp reports whether a worktree comes from a search of the temp dir for the script's own prefix.
func (f forced) listedInTemp() bool {
	return !f.branch && traceArgs(f.Stmt).has(func(s *shell.Stmt) bool {
		return s.Name == "find" && len(s.Args) > 0 && sharedDir(s.Resolve(s.Args[0])) && s.Has("-name")
	})
}
