package hazards

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file judges whether tmux can take a target for another. It tries a name as it is, then as a prefix.

// exactTarget has the colon because "=name" alone is an error in commands that take a pane.
const exactTarget = `Ask for the exact name, as in -t "=$session:" or -t "=$session:=$window", or use the id that tmux printed.`

// looseness is how likely a target is to match something else.
type looseness int

const (
	exact looseness = iota
	// unclear is a value that may well be an id, or a name that was just made.
	unclear
	// steady is a name that another will seldom extend: a fixed one, one that ends in an id or a role, or the session that
	// holds the script's windows.
	steady
	// sibling ends in another variable, such as a project's name, so its own siblings may extend it.
	sibling
	// counted ends in a number, so they do.
	counted
)

// looseTarget returns the loosest target of a call.
func looseTarget(st *shell.Stmt, call facts.TmuxCall) (written string, worst looseness) {
	options := []string{"-t"}
	if call.Is("join-pane", "move-pane", "move-window", "swap-pane", "swap-window", "link-window", "break-pane", "detach-client") {
		options = append(options, "-s")
	}
	for _, option := range options {
		target, joined, ok := call.Value(option)
		if !ok || option == "-t" && call.Is("detach-client") {
			continue
		}
		if judgeTarget(target.Text[joined:], call) == exact && target.Sole().Var != "" && !strings.Contains(st.Resolve(target), ":") {
			continue
		}
		for _, text := range facts.Spellings(st, target, exactPiece) {
			if l := judgeTarget(text[min(joined, len(text)):], call); l > worst {
				written, worst = target.Text[joined:], l
			}
		}
	}
	checked := func(s *shell.Stmt) bool { return checksExactly(s) && (s.Func != st.Func || namesSame(s, st, written)) }
	if worst > exact && facts.Preceded(st, facts.LookBack/4, checked) {
		return "", exact
	}
	if worst == sibling && (st.Script.File.Skill || strings.Contains(written, ":")) {
		// A skill speaks of the session that it runs in, and a script names its own windows.
		worst = steady
	}
	if worst > unclear && (justMade(st, written) || hasOwnServer(st, written)) {
		worst = unclear
	}
	return written, worst
}

// exactPiece marks what tmux itself printed, and what makes a name unique.
func exactPiece(at *shell.Stmt, part shell.Part) string {
	if facts.OneOf(part.Var, "$", "RANDOM", "BASHPID", "TMUX_PANE") || facts.TracePart(at, part).Has(func(s *shell.Stmt) bool {
		call, _ := facts.Tmux(s)
		return call.Is("list-sessions", "list-windows", "list-panes", "display-message") || slices.ContainsFunc(call.Args, printsTarget) ||
			s.Is("date", "uuidgen", "mktemp", "md5sum", "sha1sum", "sha256sum", "shasum")
	}) {
		return facts.OwnMark
	}
	return part.Text
}

func printsTarget(w shell.Word) bool {
	return strings.HasPrefix(w.Text, "-") && strings.Contains(w.Text, "P")
}

func judgeTarget(text string, call facts.TmuxCall) looseness {
	session, window, split := strings.Cut(text, ":")
	if name, bare := strings.CutPrefix(text, "${"); bare && strings.IndexByte(name, '}') == len(name)-1 && !call.Is("kill-session") {
		switch {
		case facts.NameHas(name, "pane", "id") && !facts.NameHas(name, "name", "session", "agent"):
			return exact
		case !facts.NameHas(name, "session", "sess", "name", "agent", "worker"):
			return unclear
		}
	}
	if !split {
		return judgeName(session)
	}
	// A window is most often given by its index, which is exact.
	if window, _, _ = strings.Cut(window, "."); strings.Trim(window, "0123456789") == "" || strings.HasPrefix(window, "$") && !facts.NameHas(window, "name", "agent", "role") {
		window = ""
	}
	whole, inSession := judgeName(session), judgeName(window)
	if strings.HasPrefix(session, "${") && strings.IndexByte(session, '}') == len(session)-1 {
		whole = min(whole, steady)
	}
	if inSession == steady && !strings.HasSuffix(window, "}") {
		// The script names the windows of its own session.
		inSession = unclear
	}
	if strings.Contains(text, facts.OwnMark) {
		// The script has just read this window from the session's own listing.
		return min(unclear, max(whole, inSession))
	}
	return max(whole, inSession)
}

func judgeName(name string) looseness {
	switch {
	case name == "" || strings.ContainsAny(name[:1], `=%@\{+-!^.`) || strings.Contains(name, facts.OwnMark) ||
		name[0] == '$' && !strings.HasPrefix(name, "${") && !strings.HasPrefix(name, "$("):
		return exact
	case name == "$()":
		return unclear
	case numbered(name):
		return counted
	case strings.HasSuffix(name, "}") && facts.NameHas(name[max(0, strings.LastIndex(name, "${")):], "id", "uuid", "hash", "ts", "timestamp", "role"):
		return steady
	case strings.ContainsAny(name[len(name)-1:], "})*"):
		return sibling
	}
	return steady
}

// numbered knows "worker-1" and "worker-$n", and not a name that ends in a hash.
func numbered(name string) bool {
	if at := strings.LastIndex(name, "${"); at >= 0 && strings.HasSuffix(name, "}") {
		return facts.NameHas(name[at:], "i", "n", "num", "number", "idx", "index", "slot", "issue", "pr")
	}
	last := name[strings.LastIndexAny(name, "-_")+1:]
	digits := len(last) - len(strings.TrimRight(last, "0123456789"))
	return digits > 0 && !strings.ContainsAny(last[:len(last)-digits], "0123456789")
}

// checksExactly knows `has-session -t =name`, and a listing that is searched for a whole line.
func checksExactly(s *shell.Stmt) bool {
	if call, _ := facts.Tmux(s); call.Is("has-session") {
		target, joined, _ := call.Value("-t")
		return strings.HasPrefix(s.Resolve(target)[joined:], "=")
	}
	whole := s.Name == "grep" && (s.Flag("x") || slices.ContainsFunc(s.Args, func(w shell.Word) bool {
		return strings.HasPrefix(w.Text, "^") && (strings.HasSuffix(w.Text, "$") || strings.HasSuffix(w.Text, ":"))
	}))
	return whole && slices.ContainsFunc(facts.Head(s.Pipeline().Tree()), func(stage *shell.Stmt) bool {
		call, _ := facts.Tmux(stage)
		return call.Is("list-sessions", "list-windows", "list-panes")
	})
}

// namesSame reports whether a check is about the target of st: it has the same text, or a variable that the target is built from.
func namesSame(check, st *shell.Stmt, target string) bool {
	session, _, _ := strings.Cut(target, ":")
	return facts.ArgHolds(check, session) ||
		slices.ContainsFunc(facts.Trace(st, st.Args...).Uses, func(u facts.Use) bool { return slices.Contains(check.Reads, u.Name) })
}

// hasOwnServer reports whether the server's name is built from the session's, so that it has no sibling there.
func hasOwnServer(st *shell.Stmt, target string) bool {
	if len(st.Args) < 2 || !facts.OneOf(st.Args[0].Text, "-L", "-S") {
		return false
	}
	server := facts.Trace(st, st.Args[1])
	isTarget := func(name string) bool { return strings.Contains(target, "${"+name+"}") }
	return slices.ContainsFunc(server.Uses, func(u facts.Use) bool { return isTarget(u.Name) }) ||
		server.Has(func(s *shell.Stmt) bool { return slices.ContainsFunc(s.Reads, isTarget) })
}

// justMade reports whether the script has made the session on its way here, so that the exact name is there to win.
func justMade(st *shell.Stmt, target string) bool {
	session, _, _ := strings.Cut(target, ":")
	return facts.Preceded(st, facts.LookBack, func(s *shell.Stmt) bool {
		call, _ := facts.Tmux(s)
		if !call.Is("new-session") {
			return false
		}
		name, _, _ := call.Value("-s")
		return (name.Text == session || name.Sole().Var != "" && strings.HasPrefix(session, "$")) &&
			!slices.ContainsFunc(facts.Conditions(s, nil), func(c *shell.Stmt) bool {
				probe, _ := facts.Tmux(c)
				return probe.Is("has-session")
			})
	})
}
