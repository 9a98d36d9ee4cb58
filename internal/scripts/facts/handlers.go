package facts

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file reads what a trap runs.

// HandlerDepth is how many calls deep a trap's functions are read.
const HandlerDepth = 3

// filledMark takes the place of the $ of a variable that was filled in when the trap was set.
const filledMark = "_"

// Handler is the code that a trap runs.
type Handler struct {
	// Action holds the statements of the trap's own text. all has those, and then those of the script's functions that it leads to.
	Action, All []*shell.Stmt
	// opaque is set if it may end the script, or ask it to stop, in a function that another file defines.
	opaque bool
	// filled names the variables whose values went into the text when the trap was set.
	filled []string
}

func (h Handler) Runs(s *shell.Stmt) bool { return slices.Contains(h.All, s) }

// ReadHandler parses an action as the shell will when the trap fires. What was filled in when the trap was set is a plain word by then.
func ReadHandler(trap *shell.Stmt) (h Handler) {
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
	h.Action, h.opaque = parseAction(code.String())
	// followed holds the functions after whose call the handler has more to do. Nobody writes more after a call that never returns.
	seen, followed := map[string]bool{}, map[string]bool{}
	for level, depth := h.Action, 0; len(level) > 0; depth++ {
		h.All = append(h.All, level...)
		var next []*shell.Stmt
		for _, st := range level {
			returns := GoesOn(st) || Subshell(st) != nil || followed[st.Func.Declares()]
			switch fn := trap.Script.Funcs[st.Name]; {
			case seen[st.Name]:
			case fn != nil && depth < HandlerDepth:
				seen[st.Name], followed[st.Name], next = true, returns, append(next, Head(fn.Inside())...)
			case returns && !NameHas(st.Name, "stop", "shutdown", "quit"):
			case fn != nil, Acts(st) && !Unlocks(st) && (strings.ContainsAny(st.Name, "_$:") || NameHas(st.Name, "eval", "error", "cleanup", "finish", "shutdown")):
				h.opaque = true
			}
		}
		level = Head(next)
	}
	return h
}

// Targets lists the first few variables, as "$name", and fixed words that a handler removes or kills.
func (h Handler) Targets() (things []string) {
	for _, st := range h.All {
		if !Cleans(st.Name) {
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
	return things[:min(len(things), CallersRead)]
}

// parseAction returns what can be read of a trap's code, which is nothing if it is past the parser's limits.
func parseAction(code string) (list []*shell.Stmt, failed bool) {
	f, errs := shell.Parse("", []byte(code))
	if len(f.Scripts) > 0 {
		list = Head(f.Scripts[0].Stmts)
	}
	return list, len(errs) > 0
}

// Catches reports whether a trap is set for one of the conditions, by name or number.
func Catches(trap *shell.Stmt, conditions ...string) bool {
	return len(trap.Args) > 1 && slices.ContainsFunc(trap.Args[1:], func(w shell.Word) bool {
		return slices.Contains(conditions, strings.TrimPrefix(strings.ToUpper(w.Text), "SIG"))
	})
}

// The conditions that a trap is set for, each by all its names.
var (
	ScriptEnd = []string{"EXIT", "0"}
	Interrupt = []string{"INT", "2"}
	Terminate = []string{"TERM", "15"}
)

// OnExit reports whether a trap runs when the script ends.
func OnExit(trap *shell.Stmt) bool { return Catches(trap, ScriptEnd...) }

// Resets reports whether a trap takes the handler away.
func Resets(trap *shell.Stmt) bool { return OneOf(trap.TrapAction().Text, "-", "") }

// TrapsAfter returns the traps that follow one in its function.
func TrapsAfter(trap *shell.Stmt) []*shell.Stmt {
	_, last := ScopeOf(trap)
	return slices.DeleteFunc(slices.Clone(Head(shell.Between(trap.Script.Calls("trap"), trap.Index+1, last))), func(s *shell.Stmt) bool {
		return s.Func != trap.Func
	})
}

// Cleans knows the programs that a clean-up is made of.
func Cleans(command string) bool {
	return OneOf(command, "rm", "rmdir", "unlink", "mv", "kill", "pkill", "umount", "wait")
}

// Tidies reports whether a statement is part of a clean-up.
func Tidies(s *shell.Stmt) bool {
	return Cleans(s.Name) || Unlocks(s) || NameHas(s.Name, "cleanup", "teardown")
}

// Unlocks reports whether a statement gives up a lock, or the pid file that keeps a second run out.
func Unlocks(s *shell.Stmt) bool {
	if DeletesPath(s) {
		return slices.ContainsFunc(s.Operands(), func(w shell.Word) bool { return LockName(w.Text) || NameHas(w.Text, "pid", "pidfile") })
	}
	return s.Name == "flock" && s.Flag("u") || NameHas(s.Name, "unlock") || LockName(s.Name) && NameHas(s.Name, "release")
}
