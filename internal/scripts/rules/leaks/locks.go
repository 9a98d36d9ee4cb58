package leaks

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file gathers what a script does with each of its locks.

type lock struct {
	// written is the path as the script first spells it.
	written, path                  string
	takes, flocks, tests, removals []*shell.Stmt
}

// lockSet holds a script's locks in order, and by path.
type lockSet struct {
	all    []*lock
	byPath map[string]*lock
}

func lockPath(st *shell.Stmt, w shell.Word) string {
	if resolved := withArguments(st, w, 2); !strings.HasSuffix(resolved, "$()") && !shell.Positional(strings.Trim(resolved, "${}")) {
		return strings.TrimRight(resolved, "/")
	}
	if from := st.Reaching(w.Sole().Var); st.Func != nil && !facts.LockName(w.Text) && len(from) > 0 && from[0].Stmt.Func == st.Func {
		// A name such as $f means something else in each function that sets it.
		return w.Text + facts.OwnMark + strconv.Itoa(st.Func.Index)
	}
	return w.Text
}

// withArguments resolves a word, and fills in a parameter for which every caller gives the same.
func withArguments(st *shell.Stmt, w shell.Word, depth int) string {
	resolved := st.Resolve(w)
	for _, name := range []string{"1", "2", "3"} {
		if depth == 0 || !strings.Contains(resolved, "${"+name+"}") {
			continue
		}
		var given []string
		for call, arg := range facts.Passed(st, name) {
			given = append(given, withArguments(call, arg, depth-1))
		}
		if given = slices.Compact(given); len(given) == 1 {
			return strings.ReplaceAll(resolved, "${"+name+"}", given[0])
		}
	}
	return resolved
}

// find returns the lock that a word names, or nil. With create, any path becomes one.
func (set *lockSet) find(st *shell.Stmt, w shell.Word, create bool) *lock {
	if w.Text == "" || w.Text == "/dev/null" {
		return nil
	}
	at := lockPath(st, w)
	l := set.byPath[at]
	if l == nil && (create || (facts.LockName(w.Text) || facts.LockName(lastWords(at))) && set.byPath[path.Dir(at)] == nil && !manifest(at)) {
		l = &lock{written: w.Text, path: at}
		set.all, set.byPath[at] = append(set.all, l), l
	}
	return l
}

// lastWords leaves out what a name is derived from: "a.lock.old.$$" is no lock, though "a.lock.d" is.
func lastWords(at string) string {
	pieces := strings.Split(path.Base(at), ".")
	return strings.Join(pieces[max(0, len(pieces)-2):], ".")
}

// manifest knows the files in which package managers pin versions.
func manifest(at string) bool {
	return facts.OneOf(path.Ext(at), ".json", ".yaml", ".yml") && strings.Contains(path.Base(at), "-lock.") ||
		facts.NameHas(path.Base(at), "yarn", "cargo", "poetry", "gemfile", "uv", "flake", "bun", "composer", "pipfile")
}

func locksOf(s *shell.Script) []*lock {
	if !s.File.Mentions("lock", "LOCK", "mutex", "MUTEX", "lck") {
		return nil
	}
	set := &lockSet{byPath: map[string]*lock{}}
	for _, st := range s.Calls("flock") {
		if l := set.find(flocked(st)); l != nil {
			l.flocks = append(l.flocks, st)
		}
	}
	for _, st := range s.Stmts {
		set.note(st)
	}
	return set.all
}

func (set *lockSet) note(st *shell.Stmt) {
	each := func(list []shell.Word, role func(*lock) *[]*shell.Stmt) {
		for _, w := range facts.Head(list) {
			if l := set.find(st, w, false); l != nil && len(*role(l)) < facts.Steps {
				*role(l) = append(*role(l), st)
			}
		}
	}
	takes, removals := func(l *lock) *[]*shell.Stmt { return &l.takes }, func(l *lock) *[]*shell.Stmt { return &l.removals }
	switch {
	case facts.DeletesPath(st):
		each(st.Operands(), removals)
	case st.Name == "mkdir" && !st.Flag("p"), st.Is("touch", "lockfile"):
		each(st.Operands(), takes)
	case st.Name == "ln" && !st.Flag("f") && len(st.Args) > 0:
		each(st.Args[len(st.Args)-1:], takes)
	case (st.Cmd == nil || st.Is("echo", "printf", "date", "cat", ":")) && len(st.Redirs) > 0 && st.Redirs[0].Op == syntax.RdrOut:
		each([]shell.Word{shell.NewWord(st.Redirs[0].Word)}, takes)
	case st.Is("[", "[[", "test") && facts.ContainsAny(st.Source(st.Cmd), "-f ", "-e ", "-d "):
		each(facts.Examined(st), func(l *lock) *[]*shell.Stmt { return &l.tests })
	case st.Name == "trap":
		removed := removedByTrap(st)
		for _, l := range facts.Head(set.all) {
			if len(l.flocks) > 0 && (removed[l.written] || removed[l.path]) {
				l.removals = append(l.removals, st)
			}
		}
	}
}

// removedByTrap holds what the text of a trap removes, as a path and as written: its variables may be set only later.
func removedByTrap(trap *shell.Stmt) map[string]bool {
	removed := map[string]bool{}
	for _, rm := range trap.Commands() {
		if facts.DeletesPath(rm) {
			for _, w := range facts.FirstFew(rm.Operands()) {
				removed[w.Text], removed[lockPath(rm, w)] = true, true
			}
		}
	}
	return removed
}

// flocked returns the file that a flock locks, and the statement that opens it.
func flocked(flock *shell.Stmt) (at *shell.Stmt, file shell.Word, ok bool) {
	args := flock.Args
	options := func(w shell.Word) bool {
		return strings.HasPrefix(w.Text, "-") || w.Sole().Var != "" && facts.NameHas(w.Text, "args", "opts", "options", "flags")
	}
	for len(args) > 0 && options(args[0]) {
		valued := facts.OneOf(args[0].Text, "--timeout", "--wait", "-E") || !strings.HasPrefix(args[0].Text, "--") && strings.HasSuffix(args[0].Text, "w")
		if args = args[1:]; valued && len(args) > 0 {
			args = args[1:]
		}
	}
	if len(args) != 1 {
		if len(args) > 1 {
			file = args[0]
		}
		return flock, file, true
	}
	var openers []*shell.Stmt
	for s := flock; s != nil; s = s.Parent {
		openers = append(openers, s)
	}
	for _, s := range slices.Backward(shell.Between(flock.Script.Calls("exec"), flock.Index-facts.Window, flock.Index)) {
		openers = append(openers, s)
	}
	for _, s := range openers {
		for _, r := range s.Redirs {
			if r.N != nil && r.Op != syntax.DplOut && (r.N.Value == flock.Resolve(args[0]) || "$"+r.N.Value == args[0].Text) {
				return s, shell.NewWord(r.Word), true
			}
		}
	}
	return flock, file, false
}

func nonblocking(flock *shell.Stmt) bool { return flock.Flag("n") || flock.Has("--nonblock") }

// atomic reports whether taking the lock fails when it exists.
func atomic(take *shell.Stmt) bool {
	return take.Is("mkdir", "ln", "lockfile") || facts.Earlier(take, 4, func(s *shell.Stmt) bool {
		return s.Name == "set" && (s.Flag("C") || s.Has("noclobber"))
	})
}

// probesStaleness reports whether a statement looks at how old a lock is, or at whether its owner lives.
func probesStaleness(s *shell.Stmt) bool {
	return s.Name == "kill" && s.Has("-0") || s.Is("ps", "pgrep", "stat", "lsof", "fuser") || s.Name == "find" && s.Has("-mmin", "-mtime", "-newer") ||
		facts.NameHas(s.Name, "stale", "alive", "age", "mtime", "expired") ||
		s.IsTest() && slices.ContainsFunc(s.Reads, func(name string) bool { return facts.NameHas(name, "stale", "age") })
}

// nearProbe reports whether staleness is judged just after a statement, or in a function called there.
func nearProbe(s *shell.Stmt) bool {
	_, last := facts.ScopeOf(s)
	return slices.ContainsFunc(s.Script.Stmts[s.Index:min(last, s.Index+staleLookBack/2)+1], func(st *shell.Stmt) bool {
		return facts.Runs(st, 1, probesStaleness)
	})
}

// takeovers returns the removals of someone else's lock, judged stale, on the way to taking it.
func (l *lock) takeovers() (found []*shell.Stmt) {
	for _, rm := range l.removals {
		if !facts.Earlier(rm, staleLookBack, func(s *shell.Stmt) bool { return facts.Runs(s, 1, probesStaleness) }) {
			continue
		}
		for _, at := range facts.WithCallers([]*shell.Stmt{rm}) {
			if slices.ContainsFunc(l.takes, func(take *shell.Stmt) bool {
				retried := take.Loop() != nil && take.Loop().Contains(at) && take.Checked() && !facts.Holds(take, at)
				return take.Func == at.Func && (take.Index > at.Index && facts.LeadsTo(at, take) || retried)
			}) {
				found = append(found, rm)
				break
			}
		}
	}
	return found
}

// serialized reports whether a second lock lets only one run break this one.
func (l *lock) serialized(rm *shell.Stmt) bool {
	second := func(s *shell.Stmt) bool {
		return s.Name == "flock" || s.Is("mkdir", "ln", "mv") && !s.Flag("p") && s.Checked() && !slices.Contains(l.takes, s) ||
			facts.NameHas(s.Name, "mutex", "guard", "gate")
	}
	return facts.Earlier(rm, facts.LookBack/2, func(s *shell.Stmt) bool { return second(s) && facts.LeadsTo(s, rm) })
}
