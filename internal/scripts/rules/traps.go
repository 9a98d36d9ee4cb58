package rules

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// cleanup is what traps mention, in their own text and in the functions that they call.
type cleanup struct {
	script *shell.Script
	traps  []*shell.Stmt
	parts  []*cleanup
	words  map[string]bool
	// elsewhere is set if a trap calls a function of another file, which may clean up anything.
	elsewhere bool
	// unlocks is set if one of the words names a lock.
	unlocks bool
}

func newCleanup(s *shell.Script) *cleanup { return &cleanup{script: s, words: map[string]bool{}} }

// traps returns the cleanup of all of a script's traps.
func (p *Pass) traps(s *shell.Script) *cleanup {
	if p.cleanups[s] == nil {
		p.cleanups[s] = newCleanup(s)
		for _, st := range s.Stmts {
			if len(st.Args) > 0 && registersCleanup(st.Name) {
				p.cleanups[s].add(st)
			}
		}
	}
	return p.cleanups[s]
}

func (c *cleanup) add(trap *shell.Stmt) {
	action := trap.TrapAction()
	c.traps = append(c.traps, trap)
	c.read(action.Text)
	c.read(trap.Resolve(action))
	if name := action.Text; len(name) > 1 && !strings.ContainsAny(name, " $") && c.script.Funcs[name] == nil &&
		(len(trap.Args) > 1 || trap.Name != "trap") && sourcesAny(c.script) {
		c.elsewhere = true
	}
}

func (c *cleanup) read(text string) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r > 127 || !shell.IsNameByte(byte(r)) && r != '-' && r != ':' }) {
		if c.words[word] {
			continue
		}
		c.words[word], c.unlocks = true, c.unlocks || lockName(word) || nameHas(word, "unlock", "release")
		// "${dir:-}" mentions dir, and "lib::clean-up" is a function.
		if end := strings.IndexAny(word, ":-"); end > 0 {
			c.read(word[:end])
		}
		// A script may define its handler again once all has gone well.
		for _, fn := range c.script.Definitions(word) {
			c.read(fn.Source(fn.Cmd))
		}
	}
}

// registersCleanup knows trap, and the helpers that libraries wrap it in, such as add_trap and at_exit.
func registersCleanup(name string) bool {
	return nameHas(name, "trap", "atexit", "defer") || nameHas(name, "exit", "cleanup") && nameHas(name, "add", "at", "on", "register", "push")
}

func (c *cleanup) runs(word string) bool { return c.elsewhere || c.words[word] }

// releases reports whether a trap removes the lock that a statement takes.
func (c *cleanup) releases(take *shell.Stmt) bool {
	return c.elsewhere || c.unlocks || c.removesAny(take)
}

// kills reports whether a trap ends the job whose id a variable holds: by that name, or with all the script's children.
func (c *cleanup) kills(name string) bool {
	return c.runs(name) || c.words["pkill"] || c.words["kill"] && (name == "!" || c.words["jobs"] || c.words["0"] || c.words["--"])
}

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
	return c.runs(a.Name) || c.removesAny(mktemp) || c.handed(a.Name, mktemp)
}

// handed reports whether a variable is soon copied to one that a trap mentions, or joins such a list.
func (c *cleanup) handed(name string, made *shell.Stmt) bool {
	return slices.ContainsFunc(head(shell.Between(made.Script.Readers(name), made.Index, made.Index+window)), func(use *shell.Stmt) bool {
		return slices.ContainsFunc(use.Sets, func(list *shell.Assign) bool { return c.words[list.Name] || nameHas(list.Name, "cleanup") })
	})
}
