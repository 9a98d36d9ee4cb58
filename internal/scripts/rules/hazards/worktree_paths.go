package hazards

import (
	"path"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file answers whether what an rm removes is a worktree. It is part of forced-removal.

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
