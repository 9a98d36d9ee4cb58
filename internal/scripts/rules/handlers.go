package rules

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file reads what a trap runs.

// handlerDepth is how many calls deep a trap's functions are read.
const handlerDepth = 3

// filledMark takes the place of the $ of a variable that was filled in when the trap was set.
const filledMark = "_"

type handler struct {
	// action holds the statements of the trap's own text. all has those, and then those of the script's functions that it leads to.
	action, all []*shell.Stmt
	// opaque is set if it may end the script, or ask it to stop, in a function that another file defines.
	opaque bool
	// filled names the variables whose values went into the text when the trap was set.
	filled []string
}

func (h handler) runs(s *shell.Stmt) bool { return slices.Contains(h.all, s) }

// readHandler parses an action as the shell will when the trap fires. What was filled in when the trap was set is a plain word by then.
func readHandler(trap *shell.Stmt) (h handler) {
	var code strings.Builder
	unescape := strings.NewReplacer(`\$`, "$", `\"`, `"`)
	for part := range trap.TrapAction().Parts {
		if part.Literal {
			code.WriteString(unescape.Replace(part.Text))
		} else {
			code.WriteString(filledMark + part.Var)
			h.filled = append(h.filled, part.Var)
		}
	}
	h.action, h.opaque = parseAction(code.String())
	// followed holds the functions after whose call the handler has more to do. Nobody writes more after a call that never returns.
	seen, followed := map[string]bool{}, map[string]bool{}
	for level, depth := h.action, 0; len(level) > 0; depth++ {
		h.all = append(h.all, level...)
		var next []*shell.Stmt
		for _, st := range level {
			returns := goesOn(st) || subshell(st) != nil || followed[st.Func.Declares()]
			switch fn := trap.Script.Funcs[st.Name]; {
			case seen[st.Name]:
			case fn != nil && depth < handlerDepth:
				seen[st.Name], followed[st.Name], next = true, returns, append(next, head(fn.Inside())...)
			case returns && !nameHas(st.Name, "stop", "shutdown", "quit"):
			case fn != nil, acts(st) && !unlocks(st) && (strings.ContainsAny(st.Name, "_$:") || nameHas(st.Name, "eval", "error", "cleanup", "finish", "shutdown")):
				h.opaque = true
			}
		}
		level = head(next)
	}
	return h
}

// targets lists the first few variables, as "$name", and fixed words that a handler removes or kills.
func (h handler) targets() (things []string) {
	for _, st := range h.all {
		if !cleans(st.Name) {
			continue
		}
		for _, w := range st.Operands() {
			name := w.Sole().Var
			if rest, ok := strings.CutPrefix(w.Text, filledMark); ok && slices.Contains(h.filled, rest) {
				name = rest
			}
			if name != "" && !shell.Positional(name) {
				things = append(things, "$"+name)
			} else if w.Literal() && !strings.HasPrefix(w.Text, filledMark) {
				things = append(things, w.Text)
			}
		}
	}
	return things[:min(len(things), callersRead)]
}

// parseAction returns what can be read of a trap's code, which is nothing if it is past the parser's limits.
func parseAction(code string) (list []*shell.Stmt, failed bool) {
	f, errs := shell.Parse("", []byte(code))
	if len(f.Scripts) > 0 {
		list = head(f.Scripts[0].Stmts)
	}
	return list, len(errs) > 0
}

// catches reports whether a trap is set for one of the conditions, by name or number.
func catches(trap *shell.Stmt, conditions ...string) bool {
	return len(trap.Args) > 1 && slices.ContainsFunc(trap.Args[1:], func(w shell.Word) bool {
		return slices.Contains(conditions, strings.TrimPrefix(strings.ToUpper(w.Text), "SIG"))
	})
}

// The conditions that a trap is set for, each by all its names.
var (
	scriptEnd = []string{"EXIT", "0"}
	interrupt = []string{"INT", "2"}
	terminate = []string{"TERM", "15"}
)

func onExit(trap *shell.Stmt) bool { return catches(trap, scriptEnd...) }

// resets reports whether a trap takes the handler away.
func resets(trap *shell.Stmt) bool { return oneOf(trap.TrapAction().Text, "-", "") }

// trapsAfter returns the traps that follow one in its function.
func trapsAfter(trap *shell.Stmt) []*shell.Stmt {
	_, last := scopeOf(trap)
	return slices.DeleteFunc(slices.Clone(head(shell.Between(trap.Script.Calls("trap"), trap.Index+1, last))), func(s *shell.Stmt) bool {
		return s.Func != trap.Func
	})
}

func cleans(command string) bool {
	return oneOf(command, "rm", "rmdir", "unlink", "mv", "kill", "pkill", "umount", "wait")
}

func tidies(s *shell.Stmt) bool {
	return cleans(s.Name) || unlocks(s) || nameHas(s.Name, "cleanup", "teardown")
}

// unlocks reports whether a statement gives up a lock, or the pid file that keeps a second run out.
func unlocks(s *shell.Stmt) bool {
	if deletesPath(s) {
		return slices.ContainsFunc(s.Operands(), func(w shell.Word) bool { return lockName(w.Text) || nameHas(w.Text, "pid", "pidfile") })
	}
	return s.Name == "flock" && s.Flag("u") || nameHas(s.Name, "unlock") || lockName(s.Name) && nameHas(s.Name, "release")
}
