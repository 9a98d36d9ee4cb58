package structure

import (
	"path"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// bashSource finds `BASH_SOURCE` with no fallback, in a file meant to be sourced from zsh too.
//
// A file is meant for zsh if it says so in a comment at its top or by the use, reads `ZSH_VERSION`, or is sourced by a zsh
// script or by a `SKILL.md`, whose commands run in the user's shell. So is a library under `skills/`, which an agent may source
// there.
func bashSource() *rule.Rule {
	return &rule.Rule{
		Name: "bash-source", Area: rule.Portability, Severity: report.Info, Effort: report.Trivial,
		Impact: "zsh has no BASH_SOURCE, so the file looks for its neighbours in the working directory.",
		Fix:    "Write `${BASH_SOURCE[0]:-$0}`.",
		Across: rule.Across(gatherBashSource, concludeBashSource),
	}
}

// How long the comment at the top of a file may be, and one above a statement.
const (
	headerLines  = 30
	commentLines = 5
)

type bashSourceFacts struct {
	name string
	uses []rule.Site
	// forZsh is set if the file says that it is, and toZsh lists what it sources into zsh.
	forZsh bool
	toZsh  []string
	// ofSkill is set for a file under skills/, and sources lists what any file sources.
	ofSkill bool
	sources []string
}

func gatherBashSource(f *shell.File) bashSourceFacts {
	s := f.Scripts[0]
	kept := bashSourceFacts{name: path.Base(f.Path), ofSkill: strings.Contains("/"+f.Path, "/skills/"), sources: facts.Sourced(s)}
	if f.Skill || s.Shell == "zsh" {
		kept.toZsh = kept.sources
	}
	for _, st := range s.Readers("BASH_SOURCE") {
		if lacksFallback(st) && !branchesOnShell(st) {
			kept.uses = append(kept.uses, rule.LinesOf(st, st.Line, st.Line))
		}
	}
	// A script under set -e is run, not sourced: it reads ZSH_VERSION to learn about its user.
	asksShell := slices.ContainsFunc(s.Readers("ZSH_VERSION"), func(st *shell.Stmt) bool { return !st.Options().Errexit })
	kept.forZsh = len(kept.uses) > 0 && (s.Shell == "zsh" || asksShell ||
		slices.ContainsFunc(f.Comments, func(c shell.Comment) bool {
			namesAnother := strings.Contains(c.Text, ".sh") && !strings.Contains(c.Text, kept.name)
			// A comment further down is about the code beside it.
			placed := c.Line <= max(headerLines, s.Stmts[0].Line) || slices.ContainsFunc(facts.FirstFew(kept.uses), func(use rule.Site) bool {
				return c.Line <= use.Line && use.Line-c.Line <= commentLines
			})
			aboutTheFile := placed && !namesAnother && facts.NameHas(c.Text, "source", "sourced", "sourcing", "works", "compatible")
			return aboutTheFile && facts.NameHas(c.Text, "zsh", "zshrc") && !facts.NameHas(c.Text, "not", "never", "only", "unsupported")
		}))
	return kept
}

func lacksFallback(st *shell.Stmt) bool {
	for _, w := range slices.AppendSeq(slices.Clone(facts.Examined(st)), facts.Words(st)) {
		for part := range w.Parts {
			if _, hasDefault := part.Default(); part.Var == "BASH_SOURCE" && !hasDefault {
				return true
			}
		}
	}
	return false
}

// branchesOnShell reports whether the statement is, or is under, a test of which shell this is.
func branchesOnShell(st *shell.Stmt) bool {
	for s := st; s != nil && s.Declares() == ""; s = s.Parent {
		if slices.ContainsFunc(facts.Head(s.Tree()), func(test *shell.Stmt) bool {
			return test.IsTest() && slices.ContainsFunc(test.Reads, func(name string) bool {
				return facts.OneOf(name, "ZSH_VERSION", "ZSH_NAME", "BASH_VERSION", "BASH") || name == "BASH_SOURCE" && facts.ContainsAny(test.Source(test.Cmd), " -n ", " -z ")
			})
		}) {
			return true
		}
	}
	return false
}

func concludeBashSource(p *rule.Pass, files []bashSourceFacts) {
	inZsh, library := map[string]bool{}, map[string]bool{}
	for _, f := range files {
		for _, name := range f.sources {
			library[name] = true
		}
		for _, name := range f.toZsh {
			inZsh[name] = true
		}
	}
	for _, f := range files {
		if f.forZsh || inZsh[f.name] || f.ofSkill && library[f.name] {
			for _, at := range f.uses {
				p.Report(at, "BASH_SOURCE is empty when zsh sources this file")
			}
		}
	}
}
