package rules

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// cleanup is what a script's traps mention, in their own text and in the functions that they call.
type cleanup struct {
	words map[string]bool
	// elsewhere is set if a trap calls a function of another file, which may clean up anything.
	elsewhere bool
}

func readTraps(s *shell.Script) *cleanup {
	c := &cleanup{words: map[string]bool{}}
	// A script may define its handler again once all has gone well.
	bodies := map[string][]*shell.Stmt{}
	for _, st := range s.Stmts {
		if name := st.Declares(); name != "" {
			bodies[name] = append(bodies[name], st)
		}
	}
	var read func(text string)
	read = func(text string) {
		for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r > 127 || !shell.IsNameByte(byte(r)) && r != '-' && r != ':' }) {
			// "${dir:-}" mentions dir, and "lib::clean-up" is a function.
			c.words[strings.Split(strings.Split(word, ":")[0], "-")[0]] = true
			c.words[word] = true
			unread := bodies[word]
			delete(bodies, word)
			for _, fn := range unread {
				read(fn.Source(fn.Cmd))
			}
		}
	}
	for _, st := range s.Stmts {
		if len(st.Args) == 0 || !registersCleanup(st.Name) {
			continue
		}
		action := st.Args[0]
		if action.Text == "--" && len(st.Args) > 1 {
			action = st.Args[1]
		}
		read(action.Text)
		read(st.Resolve(action))
		if name := action.Text; len(name) > 1 && !strings.ContainsAny(name, " $") && s.Funcs[name] == nil && (len(st.Args) > 1 || st.Name != "trap") &&
			len(sourced(s)) > 0 {
			c.elsewhere = true
		}
	}
	return c
}

// registersCleanup knows trap, and the helpers that libraries wrap it in, such as add_trap and at_exit.
func registersCleanup(name string) bool {
	return nameHas(name, "trap", "atexit", "defer") || nameHas(name, "exit", "cleanup") && nameHas(name, "add", "at", "on", "register", "push")
}

func (c *cleanup) runs(word string) bool { return c.elsewhere || c.words[word] }

// removesAny reports whether a trap mentions a variable that the call uses, or one that such a variable is built from.
func (c *cleanup) removesAny(call *shell.Stmt) bool {
	return slices.ContainsFunc(call.Reads, func(name string) bool {
		return c.words[name] && !shell.Positional(name) || slices.ContainsFunc(call.Reaching(name), func(a *shell.Assign) bool {
			return slices.ContainsFunc(a.Stmt.Reads, func(from string) bool { return c.words[from] && !shell.Positional(from) })
		})
	})
}

// covers reports whether a trap removes a temporary path: by its name, with its directory, or from a list that it joins.
func (c *cleanup) covers(a *shell.Assign, mktemp *shell.Stmt) bool {
	if c.runs(a.Name) || c.removesAny(mktemp) {
		return true
	}
	return slices.ContainsFunc(head(shell.Between(mktemp.Script.Readers(a.Name), mktemp.Index, mktemp.Index+window)), func(use *shell.Stmt) bool {
		return slices.ContainsFunc(use.Sets, func(list *shell.Assign) bool { return c.words[list.Name] || nameHas(list.Name, "cleanup") })
	})
}
