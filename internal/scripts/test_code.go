package scripts

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file knows a test by what it holds, since every project names its tests in its own way.

// leastAssertions tells a test from a script that checks a value or two before it starts.
const leastAssertions = 3

// headerLines bounds the search for the comment that says what a script is.
const headerLines = 12

var (
	// testHeader matches "Unit tests for ..." and "test suite: ...", and not "Runs the tests of ..." or "Test for a lock".
	testHeader = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(an? )?((unit|self|smoke|regression|integration|hermetic|e2e|end-to-end|acceptance)[ -]?tests?|tests|test suite)( for | of |:)`)
	})
	// assertion matches a comparison such as assert_eq, and not a precondition such as assert_root.
	assertion = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^_?(assert|expect)_?(not_?)?(eq|ne|equals?|contains|match|matches|output|true|false|pass|fail|success|failure|exit)(_|$)`)
	})
)

// isTest reports whether a whole file is a test: it says so first of all, or it asserts values as soon as it is run.
func isTest(f *shell.File) bool {
	if f.Skill {
		return false
	}
	asserted := 0
	for _, st := range f.Scripts[0].Stmts {
		if st.Parent == nil && len(st.Args) > 0 && assertion().MatchString(st.Name) {
			asserted++
		}
	}
	return asserted >= leastAssertions || testHeader().MatchString(purpose(f.Lines))
}

// purpose returns the first words of a script's opening comment, past its licence and its own name.
func purpose(lines []string) string {
	for _, line := range lines[:min(len(lines), headerLines)] {
		text, isComment := strings.CutPrefix(strings.TrimSpace(line), "#")
		if !isComment && text != "" && !strings.HasPrefix(text, "set ") {
			break
		}
		text = strings.Trim(text, "#=-─═║ \t")
		first, rest, _ := strings.Cut(text, " ")
		if strings.HasSuffix(strings.TrimSuffix(first, ":"), ".sh") {
			text = strings.TrimLeft(rest, ":-–— ")
		}
		preamble := func(lead string) bool { return strings.HasPrefix(strings.ToLower(text), lead) }
		if isComment && text != "" && !slices.ContainsFunc([]string{"!", "shellcheck", "spdx", "copyright"}, preamble) {
			return text
		}
	}
	return ""
}

// span is a range of lines.
type span struct{ first, last int }

func (s span) holds(line int) bool { return s.first <= line && line <= s.last }

// selfTests returns the parts of a working script that test it: a function named so, and what only --selftest runs.
func selfTests(f *shell.File) (parts []span) {
	if !f.Mentions("selftest", "self-test", "self_test") {
		return nil
	}
	for _, st := range f.Scripts[0].Stmts {
		add := func(body []*syntax.Stmt) {
			if len(body) > 0 {
				parts = append(parts, span{st.LineOf(body[0].Pos()), st.LineOf(body[len(body)-1].End())})
			}
		}
		switch cmd := st.Cmd.(type) {
		case *syntax.FuncDecl:
			if namesSelfTest(st.Declares()) {
				add([]*syntax.Stmt{cmd.Body})
			}
		case *syntax.IfClause:
			if len(cmd.Cond) == 1 && asksForSelfTest().MatchString(st.Source(cmd.Cond[0])) {
				add(cmd.Then)
			}
		case *syntax.CaseClause:
			for _, item := range cmd.Items {
				if !slices.ContainsFunc(item.Patterns, func(w *syntax.Word) bool { return !namesSelfTest(w.Lit()) }) {
					add(item.Stmts)
				}
			}
		}
	}
	return parts
}

// asksForSelfTest matches a condition that is nothing but `[ "$1" = --selftest ]`.
var asksForSelfTest = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\[\[? +\S+ +==? +["']?(--)?self[-_]?test["']? +\]\]?;?$`)
})

var withoutSeparators = strings.NewReplacer("-", "", "_", "")

// namesSelfTest knows --self-test and run_selftest, and not reap_after_selftest or --skip-selftest.
func namesSelfTest(name string) bool {
	name = withoutSeparators.Replace(name)
	return slices.Contains([]string{"selftest", "runselftest", "cmdselftest", "doselftest"}, strings.TrimSuffix(name, "s"))
}
