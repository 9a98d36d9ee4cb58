package rules

import (
	"slices"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file answers what counts as a check for work before a forced removal.

// checks reports whether a statement looks for the work, puts it in a safe place or asks the user.
func (f forced) checks(s *shell.Stmt) bool {
	sub, _ := git(s)
	switch {
	case savesCommits(s), s.Name == "read" && (s.Flag("p") || s.Loop() == nil && len(s.Redirs) == 0):
		return true
	case oneOf(sub, "status", "log") && onlyShown(s, f.Stmt), s.Has("--no-merged") && f.Stmt != nil && f.Feeder != nil && s.Pipeline() == f.Pipeline():
		return false
	case sub != "" && !f.branch:
		return oneOf(sub, "status", "diff", "diff-index", "diff-files", "ls-files", "stash", "commit")
	case sub == "log":
		// How old a branch is says nothing of whether its work has landed.
		return !argHolds(s, "%ct", "%at", "%cd", "%ad", "%ci", "%ai", "%cr", "%ar", "%cI", "%aI") || argHolds(s, "..", "--not")
	case sub != "":
		return oneOf(sub, "merge-base", "cherry", "rev-list", "diff", "tag") || argHolds(s, "-merged", "--contains")
	case s.IsTest() || s.Name == "gh":
		return asksAbout(s, "merged", "dirty", "unpushed")
	}
	return nameHas(s.Name, "dirty", "uncommitted", "unpushed", "unmerged", "merged", "landed", "confirm", "salvage", "backup", "preserve", "rescue") ||
		nameHas(s.Name, "is", "check", "ensure", "assert", "require") && nameHas(s.Name, "clean", "safe")
}

// asksAbout reports whether a statement is a test, or a call of gh, that has one of the words.
func asksAbout(s *shell.Stmt, words ...string) bool {
	return (s.IsTest() || s.Name == "gh") &&
		slices.ContainsFunc(slices.Concat(examined(s), s.Args), func(w shell.Word) bool { return nameHas(w.Text, words...) })
}

// onlyShown reports whether a script prints what a command says and goes on to a removal whatever that is. A skill's reader can stop.
func onlyShown(s, removal *shell.Stmt) bool {
	return removal != nil && !s.Script.File.Skill && s.Func == removal.Func && subshell(s) == subshell(removal) && s.Role == shell.Body &&
		s.Output() == "" && !s.Checked()
}

// seesToCommits reports whether a statement saves commits, or asks whether they have been merged or pushed, and does no more.
func seesToCommits(s *shell.Stmt) bool {
	about := func(words ...string) bool { return nameHas(s.Name, words...) || asksAbout(s, words...) }
	return savesCommits(s) || about("merged", "unmerged", "landed", "unpushed") && !about("dirty", "uncommitted", "clean", "safe")
}

// onlyEndsDryRun reports whether, without an option such as --force, the script just says what it would remove.
// The option is then the only way to use it, and no leave to destroy work.
func onlyEndsDryRun(removal *shell.Stmt) bool {
	choice := whole(removal).Parent
	return choice != nil && choice.Declares() == "" && !choice.IsLoop() && slices.ContainsFunc(head(choice.Inside()), func(s *shell.Stmt) bool {
		return prints(s) && s.Parent == choice && slices.ContainsFunc(s.Args, func(w shell.Word) bool { return nameHas(w.Text, "would") })
	})
}

func savesCommits(s *shell.Stmt) bool {
	return gitRuns(s, "merge", "push", "cherry-pick", "bundle", "format-patch") || s.Name == "gh" && s.Has("merge")
}
