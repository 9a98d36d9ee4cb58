package scripts

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// This file ranks down the faults of functions that nothing calls.

// dispatches reports whether a file runs a command that a variable names, which may be any of its functions.
func dispatches(f *shell.File) bool {
	return slices.ContainsFunc(f.Scripts, func(s *shell.Script) bool {
		return slices.ContainsFunc(s.Stmts, func(st *shell.Stmt) bool { return st.Name == "eval" || strings.HasPrefix(st.Name, "$") })
	})
}

// standsAlone reports whether a file is a program that nobody would source: it exits outside any function, and never asks if it was sourced.
func standsAlone(f *shell.File) bool {
	atTop := func(st *shell.Stmt) bool { return st.Func == nil }
	exits := false
	for _, s := range f.Scripts {
		if slices.ContainsFunc(s.Calls("return"), atTop) || slices.ContainsFunc(s.Readers("BASH_SOURCE"), (*shell.Stmt).IsTest) {
			return false
		}
		exits = exits || slices.ContainsFunc(s.Calls("exit"), atTop)
	}
	return exits
}

// lowerUncalled marks the faults in functions whose name stands nowhere but in a declaration. It must be given the whole project.
// A kill, a removal, a lock or a trap keeps its rank in a file that may be sourced, since people also call functions by hand.
func lowerUncalled(faults []rule.Fault, files map[string]*audited) {
	holder := func(f rule.Fault) string {
		at := f.Sites[0]
		if file := files[at.Path]; (f.Rule.Idiom || file.standsAlone) && f.Severity != report.Info && !file.dispatches && !shell.IsSkill(at.Path) {
			return at.Func
		}
		return ""
	}
	m := mentions{unseen: map[string]bool{}, stems: map[string]bool{}}
	for _, f := range faults {
		if name := holder(f); name != "" && !strings.ContainsFunc(name, partsNames) {
			m.unseen[name] = true
		}
	}
	for _, f := range files {
		for i := 0; i < len(f.lines) && len(m.unseen) > 0; i++ {
			m.read(f.lines[i])
		}
	}
	for i, f := range faults {
		if name := holder(f); m.unseen[name] && !m.mayBuild(name) {
			faults[i].Mild().Reason += ", though no script calls " + name
		}
	}
}

// mentions strikes off the names that a text uses.
type mentions struct {
	unseen map[string]bool
	// stems holds the literal parts of names such as cmd_$verb and ${agent}_start.
	stems map[string]bool
}

// builtFileName matches a name such as job_${id}.log, which is no function's.
var builtFileName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\w+_\$\{?\w+\}?\.\w`) })

func (m mentions) read(line string) {
	line = strings.TrimLeft(line, " \t")
	if strings.HasPrefix(line, "#") {
		return
	}
	if strings.Contains(line, "_$") {
		line = builtFileName().ReplaceAllString(line, " ")
	}
	line, declares := strings.CutPrefix(line, "function ")
	for word := range strings.FieldsFuncSeq(line, partsNames) {
		switch {
		case declares:
			declares = false
		case m.unseen[word]:
			if rest, first := strings.CutPrefix(line, word); !first || !strings.HasPrefix(strings.TrimLeft(rest, " "), "()") {
				delete(m.unseen, word)
			}
		case len(word) > 1 && (word[0] == '_' || word[len(word)-1] == '_'):
			m.stems[word] = true
		}
	}
}

func (m mentions) mayBuild(name string) bool {
	for i, c := range name {
		if c == '_' && (m.stems[name[:i+1]] || i > 0 && m.stems[name[i:]]) {
			return true
		}
	}
	return false
}

// partsNames is true of a character that ends a plain name.
func partsNames(c rune) bool {
	return c != '_' && (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9')
}
