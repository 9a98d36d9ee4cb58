package hazards

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file holds what the rules on kills share.

// killsByID is facts.Kills, but also knows a pkill of all the children of a process, unless a kill of the parent follows, which then stands for both.
func killsByID(s *shell.Stmt) bool {
	if s.Name != "pkill" {
		return facts.Kills(s)
	}
	parent := s.Operands()
	return facts.Ends(s) && s.Has("-P") && len(parent) < 2 &&
		facts.Later(s, facts.NextSteps, func(next *shell.Stmt) bool { return facts.Kills(next) && len(parent) == 1 && next.Has(parent[0].Text) }) == nil
}

// escalates reports whether a kill only repeats one just before it, which is then the one to report.
func escalates(st *shell.Stmt) bool {
	target := func(s *shell.Stmt) string {
		if len(s.Args) == 0 {
			return ""
		}
		return strings.Trim(s.Args[len(s.Args)-1].Text, "-${}")
	}
	sameSource := func(a, b *shell.Assign) bool {
		return a == b || len(a.List) == 1 && len(b.List) == 1 && a.List[0].Sole().Var != "" && a.List[0].Text == b.List[0].Text
	}
	return st.Feeder == nil && target(st) != "()" && facts.Earlier(st, facts.LookBack/2, func(s *shell.Stmt) bool {
		s = s.Does()
		return (s.Name == st.Name || facts.Kills(s) && st.Has("-P")) && facts.Ends(s) && target(s) == target(st) && slices.EqualFunc(s.Reaching(target(s)), st.Reaching(target(s)), sameSource)
	})
}

// identifies reports whether a statement finds out what a process is, and not only that it exists.
func identifies(st *shell.Stmt) bool {
	return facts.Runs(st, 2, func(s *shell.Stmt) bool {
		switch {
		case s.Name == "ps":
			if !s.Flag("o") {
				// A search of its output for the id itself shows only that it exists.
				return slices.ContainsFunc(facts.Downstream(s), func(filter *shell.Stmt) bool {
					sought := filter.Operands()
					return filter.Name != "grep" || len(sought) != 1 || !s.Has(sought[0].Text)
				})
			}
			return slices.ContainsFunc(s.Args, func(w shell.Word) bool {
				return facts.NameHas(w.Text, "args", "cmd", "comm", "command", "ucomm", "lstart", "start", "etime", "etimes", "ppid", "sid", "tty")
			})
		case s.Is("lsof", "pwdx"):
			return s.Name == "pwdx" || s.Flag("p")
		case facts.NameHas(s.Name, "verify", "verified", "identity", "owns", "owned", "ours", "our", "matches", "belongs", "protected"):
			return true
		}
		for w := range facts.OperandsAndFiles(s) {
			if _, rest, ok := strings.Cut(w.Text, "/proc/"); ok && strings.Contains(rest, "/") {
				return true
			}
		}
		return false
	})
}
