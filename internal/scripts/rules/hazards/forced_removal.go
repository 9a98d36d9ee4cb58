package hazards

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// forcedRemoval finds a worktree or a branch that is removed by force with no check for work.
//
// `git worktree remove --force`, `rm -r` of a worktree, `git branch -D` and `git update-ref -d refs/heads/...` count. A look at
// the status or the commits is a check, in the same function, in one that it calls or before its own call. So is saving the
// work, merging a branch, a question to the user, and an option such as `--force`. What the script has itself just made is its
// own to remove. A branch's age is no check, nor is a status that a script only prints. One removal is left alone if its name
// is spelled out, and so is any in a repository made for the run.
//
// It is milder if it removes one thing, and is no sweep over a list; its function is named for removing; a worktree's commits
// were merged or pushed; the option only ends a dry run; or what it removes is named as temporary, was found in the temp dir,
// or is unknown to git.
func forcedRemoval() *rule.Rule {
	return &rule.Rule{
		Name: "forced-removal", Area: rule.Robustness, Severity: report.High, Milder: report.Low, Effort: report.Small,
		Impact: "Uncommitted files, or commits that were never pushed, are lost with it.",
		// Leaving out the force is no fix: a fallback to rm then takes what git refuses.
		Fix:    "Skip the whole removal, with any fallback to `rm`, unless `git status --porcelain` in that worktree succeeds and prints nothing.",
		Script: checkForcedRemoval,
	}
}

func checkForcedRemoval(p *rule.Pass, s *shell.Script) {
	var last forced
	gitCalls := sync.OnceValue(func() []*shell.Stmt {
		return facts.Head(slices.DeleteFunc(slices.Clone(s.Commands()), func(st *shell.Stmt) bool { return st.Name != "git" }))
	})
	for _, st := range s.Commands() {
		f, ok := forcedBy(st)
		if !ok {
			continue
		}
		// A fallback for the removal before it is the same fault.
		again := last.Stmt != nil && last.branch == f.branch && st.Index-last.Index < 8 && strings.HasSuffix(f.target.Text, last.target.Text)
		// That its commits are safe says nothing of a worktree's uncommitted files.
		checks := func(s *shell.Stmt) bool { return f.checks(s) && (f.branch || !seesToCommits(s)) }
		// A wrapper may ask before it runs what it is given.
		asks := st != st.Host() && s.Funcs[st.Host().Name] != nil && facts.Runs(st.Host(), 1, checks)
		if last = f; again || asks || facts.Preceded(st, facts.LookBack, checks) || facts.TraceArgs(st).Has(f.checks) {
			continue
		}
		consented := askedFor(st, "force", "confirm", "confirmed", "discard")
		if consented && !onlyEndsDryRun(st) {
			continue
		}
		sweeps := st.Feeder != nil || slices.ContainsFunc(facts.WithCallers([]*shell.Stmt{st}), overItems)
		atEnd := facts.InTrap(st) || p.Traps(s).Words[st.Func.Declares()]
		if !sweeps && (f.fixed() || facts.Preceded(st, facts.Window, f.makes) || atEnd && slices.ContainsFunc(gitCalls(), f.makes)) || f.inFixture() {
			continue
		}
		scratch := f.unregistered() || f.listedInTemp() || facts.NameHas(f.target.Text+" "+st.Resolve(f.target), "tmp", "temp", "scratch", "probe", "staging")
		reason, fix := "removes a worktree by force, with no check for uncommitted work", ""
		if f.branch {
			reason = "deletes a branch by force, with no check for commits that exist nowhere else"
			// Nor is -d a fix: it refuses a branch that was squashed or rebased, and those would pile up.
			fix = "First check that its tip is pushed, or is the head of a merged pull request. Keep `-D`, which a squashed branch needs."
		}
		fault := p.Report(rule.SiteOf(st), "%s", reason).MildIf(!sweeps || consented || scratch || ordered(st) || facts.Preceded(st, facts.LookBack, seesToCommits))
		fault.Fix, fault.Habit = fix, reason
	}
}

// ordered reports whether a removal is the whole point of a command, such as "remove", that a user gives.
func ordered(st *shell.Stmt) bool {
	return facts.NameHas(st.Func.Declares(), "rm", "remove", "delete", "destroy")
}

func overItems(s *shell.Stmt) bool { return s.Loop() != nil && facts.ReadLoop(s.Loop()).OverItems }

func forcedBy(st *shell.Stmt) (f forced, ok bool) {
	st = st.Does()
	sub, args := facts.Git(st)
	if !facts.OneOf(sub, "worktree", "branch", "update-ref") && (st.Name != "rm" || !st.Flag("rR")) {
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
	for _, w := range facts.Head(args) {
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
	return f.Name == "git" && len(f.Args) > 1 && f.Args[0].Text == "-C" && !slices.ContainsFunc(facts.Spellings(f.Stmt, f.Args[1], facts.MarkingOwn), facts.OutlivesRun) &&
		slices.ContainsFunc(facts.Head(f.Script.Calls("git")), func(s *shell.Stmt) bool { return facts.GitRuns(s, "init") })
}

// unregistered reports whether an rm is for a directory that the script has found git not to know.
func (f forced) unregistered() bool {
	return f.Name == "rm" && slices.ContainsFunc(facts.Conditions(f.Stmt, nil), func(c *shell.Stmt) bool {
		return c.Has("worktree") && c.Has("list") || c.Name != "" && facts.ContainsAny(c.Source(c.Cmd), "/.git", "registered")
	})
}

// makes reports whether a statement makes what is removed.
func (f forced) makes(s *shell.Stmt) bool {
	sub, _ := facts.Git(s)
	if f.branch {
		return facts.OneOf(sub, "worktree", "checkout", "switch") && s.Has("-b", "-B", "-c", "-C") && !s.Has("remove") && s.Has(f.target.Text) ||
			sub == "branch" && !s.Flag("dD") && !s.Has("--delete", "--list") && s.Has(f.target.Text)
	}
	return sub == "worktree" && s.Has("add")
}

// listedInTemp reports whether a worktree comes from a search of the temp dir for the script's own prefix.
func (f forced) listedInTemp() bool {
	return !f.branch && facts.TraceArgs(f.Stmt).Has(func(s *shell.Stmt) bool {
		return s.Name == "find" && len(s.Args) > 0 && facts.SharedDir(s.Script, s.Resolve(s.Args[0])) && s.Has("-name")
	})
}

// isWorktree reports whether what an rm removes is a worktree, by its name or by what git says of it.
func (f forced) isWorktree() bool {
	dir, name := path.Split(strings.TrimRight(f.target.Text, "/*"))
	named := func(text string) bool { return facts.NameHas(text, "worktree", "worktrees", "wt") }
	if named(name) && !facts.NameHas(name, "lock", "log", "logs", "state", "cache", "data", "meta", "admin", "file", "link", "target", "modules", "git") ||
		strings.HasPrefix(name, "$") && strings.HasSuffix(dir, "worktrees/") && !strings.Contains(dir, ".git/") {
		return true
	}
	command := func(verb string) func(*shell.Stmt) bool {
		return func(s *shell.Stmt) bool {
			return facts.GitRuns(s, "worktree") && s.Has(verb) && (verb == "list" || s.Has(f.target.Text))
		}
	}
	if facts.Earlier(f.Stmt, 8, command("remove")) {
		return true
	}
	if f.Feeder == nil && (f.target.Sole().Var == "" || strings.Contains(f.Resolve(f.target), "/")) {
		return false
	}
	return facts.TraceArgs(f.Stmt).Has(func(s *shell.Stmt) bool { return command("list")(s) || findsWorktrees(s) }) ||
		slices.ContainsFunc(f.Reaching(f.target.Sole().Var), func(a *shell.Assign) bool {
			if a.Origin != shell.Iterated || len(a.List) != 1 {
				return false
			}
			dir, glob := path.Split(strings.TrimRight(a.List[0].Text, "/"))
			return strings.HasSuffix(glob, "*") && holdsWorktrees(dir)
		})
}

// holdsWorktrees knows a directory such as .worktrees, and not git's own records of them.
func holdsWorktrees(dir string) bool {
	return facts.NameHas(path.Base(dir), "worktrees") && !facts.ContainsAny(dir, ".git/", "GIT_DIR", "git_dir", "common", "COMMON")
}

// findsWorktrees reports whether a find lists the entries of such a directory, and nothing inside them.
func findsWorktrees(s *shell.Stmt) bool {
	depth := slices.IndexFunc(s.Args, func(w shell.Word) bool { return w.Text == "-maxdepth" })
	return s.Name == "find" && depth >= 0 && depth+1 < len(s.Args) && s.Args[depth+1].Text == "1" && !s.Has("f", "-empty") &&
		slices.ContainsFunc(facts.FindStarts(s), func(w shell.Word) bool { return holdsWorktrees(w.Text) })
}
