package hazards

import (
	"slices"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file answers what counts as a check for work before a forced removal.

// checks reports whether a statement looks for the work, puts it in a safe place or asks the user.
func (f forced) checks(s *shell.Stmt) bool {
	sub, _ := facts.Git(s)
	switch {
	case savesCommits(s), s.Name == "read" && (s.Flag("p") || s.Loop() == nil && len(s.Redirs) == 0):
		return true
	case facts.OneOf(sub, "status", "log") && onlyShown(s, f.Stmt), s.Has("--no-merged") && f.Stmt != nil && f.Feeder != nil && s.Pipeline() == f.Pipeline():
		return false
	case sub != "" && !f.branch:
		return facts.OneOf(sub, "status", "diff", "diff-index", "diff-files", "ls-files", "stash", "commit")
	case sub == "log":
		// How old a branch is says nothing of whether its work has landed.
		return !facts.ArgHolds(s, "%ct", "%at", "%cd", "%ad", "%ci", "%ai", "%cr", "%ar", "%cI", "%aI") || facts.ArgHolds(s, "..", "--not")
	case sub != "":
		return facts.OneOf(sub, "merge-base", "cherry", "rev-list", "diff", "tag") || facts.ArgHolds(s, "-merged", "--contains")
	case s.IsTest() || s.Name == "gh":
		return asksAbout(s, "merged", "dirty", "unpushed")
	}
	return facts.NameHas(s.Name, "dirty", "uncommitted", "unpushed", "unmerged", "merged", "landed", "confirm", "salvage", "backup", "preserve", "rescue") ||
		facts.NameHas(s.Name, "is", "check", "ensure", "assert", "require") && facts.NameHas(s.Name, "clean", "safe")
}

// asksAbout reports whether a statement is a test, or a call of gh, that has one of the words.
func asksAbout(s *shell.Stmt, words ...string) bool {
	return (s.IsTest() || s.Name == "gh") &&
		slices.ContainsFunc(slices.Concat(facts.Examined(s), s.Args), func(w shell.Word) bool { return facts.NameHas(w.Text, words...) })
}

// onlyShown reports whether a script prints what a command says and goes on to a removal whatever that is. A skill's reader can stop.
func onlyShown(s, removal *shell.Stmt) bool {
	return removal != nil && !s.Script.File.Skill && s.Func == removal.Func && facts.Subshell(s) == facts.Subshell(removal) && s.Role == shell.Body &&
		s.Output() == "" && !s.Checked()
}

// seesToCommits reports whether a statement saves commits, or asks whether they have been merged or pushed, and does no more.
func seesToCommits(s *shell.Stmt) bool {
	about := func(words ...string) bool { return facts.NameHas(s.Name, words...) || asksAbout(s, words...) }
	return savesCommits(s) || about("merged", "unmerged", "landed", "unpushed") && !about("dirty", "uncommitted", "clean", "safe")
}

// onlyEndsDryRun reports whether, without an option such as --force, the script just says what it would remove.
// The option is then the only way to use it, and no leave to destroy work.
func onlyEndsDryRun(removal *shell.Stmt) bool {
	choice := facts.Whole(removal).Parent
	return choice != nil && choice.Declares() == "" && !choice.IsLoop() && slices.ContainsFunc(facts.Head(choice.Inside()), func(s *shell.Stmt) bool {
		return facts.Prints(s) && s.Parent == choice && slices.ContainsFunc(s.Args, func(w shell.Word) bool { return facts.NameHas(w.Text, "would") })
	})
}

func savesCommits(s *shell.Stmt) bool {
	return facts.GitRuns(s, "merge", "push", "cherry-pick", "bundle", "format-patch") || s.Name == "gh" && s.Has("merge")
}

// forced is a removal that git would refuse without the force.
type forced struct {
	*shell.Stmt
	branch bool
	// target is the last word of the command.
	target shell.Word
}

// askedFor reports whether the statement is in a function, or under a setting, whose name has one of the words.
func askedFor(st *shell.Stmt, words ...string) bool {
	drastic := func(name string) bool { return facts.NameHas(name, words...) }
	return drastic(st.Func.Declares()) || slices.ContainsFunc(facts.Conditions(st, nil), func(c *shell.Stmt) bool { return slices.ContainsFunc(c.Reads, drastic) })
}
