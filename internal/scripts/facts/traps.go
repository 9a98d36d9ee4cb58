package facts

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file answers what the traps of a script clean up.

// Cleanup is what traps mention, in their own text and in the functions that they call.
type Cleanup struct {
	script *shell.Script
	Traps  []*shell.Stmt
	parts  []*Cleanup
	Words  map[string]bool
	// Elsewhere is set if a trap calls a function of another file, which may clean up anything.
	Elsewhere bool
	// unlocks is set if one of the words names a lock.
	unlocks bool
}

// NewCleanup returns the cleanup of no trap.
func NewCleanup(s *shell.Script) *Cleanup { return &Cleanup{script: s, Words: map[string]bool{}} }

// Traps returns the cleanup of all of a script's traps.
func (c *Cache) Traps(s *shell.Script) *Cleanup {
	if c.cleanups[s] == nil {
		c.cleanups[s] = NewCleanup(s)
		for _, st := range s.Stmts {
			if len(st.Args) > 0 && registersCleanup(st.Name) {
				c.cleanups[s].Add(st)
			}
		}
	}
	return c.cleanups[s]
}

// Each returns the cleanup of each trap by itself.
func (c *Cleanup) Each() []*Cleanup {
	if c.parts == nil {
		for _, trap := range c.Traps {
			one := NewCleanup(c.script)
			one.Add(trap)
			c.parts = append(c.parts, one)
		}
	}
	return c.parts
}

// Add takes in what one more trap mentions.
func (c *Cleanup) Add(trap *shell.Stmt) {
	action := trap.TrapAction()
	c.Traps = append(c.Traps, trap)
	c.read(action.Text)
	c.read(trap.Resolve(action))
	if name := action.Text; len(name) > 1 && !strings.ContainsAny(name, " $") && c.script.Funcs[name] == nil &&
		(len(trap.Args) > 1 || trap.Name != "trap") && SourcesAny(c.script) {
		c.Elsewhere = true
	}
}

func (c *Cleanup) read(text string) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r > 127 || !shell.IsNameByte(byte(r)) && r != '-' && r != ':' }) {
		if c.Words[word] {
			continue
		}
		c.Words[word], c.unlocks = true, c.unlocks || LockName(word) || NameHas(word, "unlock", "release")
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
	return NameHas(name, "trap", "atexit", "defer") || NameHas(name, "exit", "cleanup") && NameHas(name, "add", "at", "on", "register", "push")
}

func (c *Cleanup) Runs(word string) bool { return c.Elsewhere || c.Words[word] }

// Releases reports whether a trap removes the lock that a statement takes.
func (c *Cleanup) Releases(take *shell.Stmt) bool {
	return c.Elsewhere || c.unlocks || c.RemovesAny(take)
}

// Kills reports whether a trap ends the job whose id a variable holds: by that name, or with all the script's children.
func (c *Cleanup) Kills(name string) bool {
	return c.Runs(name) || c.Words["pkill"] || c.Words["kill"] && (name == "!" || c.Words["jobs"] || c.Words["0"] || c.Words["--"])
}

// RemovesAny reports whether a trap mentions a variable that the call uses, or one that such a variable is built from.
func (c *Cleanup) RemovesAny(call *shell.Stmt) bool {
	return slices.ContainsFunc(call.Reads, func(name string) bool {
		return c.Words[name] && !shell.Positional(name) || slices.ContainsFunc(call.Reaching(name), func(a *shell.Assign) bool {
			return slices.ContainsFunc(a.Stmt.Reads, func(from string) bool { return c.Words[from] && !shell.Positional(from) })
		})
	})
}

// Covers reports whether a trap removes a temporary path: by its name, with its directory, or from a list that it joins.
func (c *Cleanup) Covers(a *shell.Assign, mktemp *shell.Stmt) bool {
	return c.Runs(a.Name) || c.RemovesAny(mktemp) || c.Handed(a.Name, mktemp)
}

// Handed reports whether a variable is soon copied to one that a trap mentions, or joins such a list.
func (c *Cleanup) Handed(name string, made *shell.Stmt) bool {
	return slices.ContainsFunc(Head(shell.Between(made.Script.Readers(name), made.Index, made.Index+Window)), func(use *shell.Stmt) bool {
		return slices.ContainsFunc(use.Sets, func(list *shell.Assign) bool { return c.Words[list.Name] || NameHas(list.Name, "cleanup") })
	})
}
