package structure

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// tmuxServerMismatch finds a bare `tmux` in a code base that elsewhere selects a server with `-L` or `-S`.
//
// The default branch of a wrapper is fine, and so is a file that defines or sources a function named `tmux`.
func tmuxServerMismatch() *rule.Rule {
	return &rule.Rule{
		Name: "tmux-server-mismatch", Area: rule.Portability, Severity: report.Low, Effort: report.Trivial,
		Impact: "The command asks the default server, so it takes live sessions for dead or acts on the wrong ones.",
		Fix:    "Send every call through one wrapper that selects the server.",
		Across: rule.Across(gatherTmux, concludeTmux),
	}
}

type tmuxFacts struct {
	selects, bare []rule.Site
	// shadows is the file's base name if it has a stand-in for tmux.
	shadows string
	sources []string
}

func gatherTmux(f *shell.File) (kept tmuxFacts) {
	for _, s := range f.Scripts {
		if facts.StandsIn(s, "tmux") {
			kept.shadows = path.Base(f.Path)
		}
		kept.sources = append(kept.sources, facts.Sourced(s)...)
		for _, st := range s.Stmts {
			if selectsServer(st) {
				kept.selects = append(kept.selects, rule.SiteOf(st))
			} else if call, _ := facts.Tmux(st); st.Name == "tmux" && !call.Opaque && !st.Has("-V") && !inServerChoice(st) {
				kept.bare = append(kept.bare, rule.SiteOf(st))
			}
		}
	}
	return kept
}

func selectsServer(s *shell.Stmt) bool {
	if call, _ := facts.Tmux(s); call.Selects {
		return true
	}
	return slices.ContainsFunc(s.Sets, func(a *shell.Assign) bool {
		if len(a.List) > 1 {
			return a.List[0].Text == "tmux" && facts.OneOf(a.List[1].Text, "-L", "-S")
		}
		return strings.HasPrefix(a.Value.Text, "tmux -L") || strings.HasPrefix(a.Value.Text, "tmux -S")
	})
}

// inServerChoice reports whether a bare call picks its server another way: by
// the environment, or as one branch beside the same call with a server.
func inServerChoice(bare *shell.Stmt) bool {
	if slices.ContainsFunc(bare.Sets, func(a *shell.Assign) bool { return facts.OneOf(a.Name, "TMUX", "TMUX_TMPDIR") }) {
		return true
	}
	if bare.Parent == nil {
		return false
	}
	switch bare.Parent.Cmd.(type) {
	case *syntax.IfClause, *syntax.CaseClause:
		call, _ := facts.Tmux(bare)
		return slices.ContainsFunc(facts.Head(bare.Parent.Inside()), func(s *shell.Stmt) bool {
			other, _ := facts.Tmux(s)
			return other.Selects && other.Command == call.Command
		})
	}
	return false
}

func concludeTmux(p *rule.Pass, files []tmuxFacts) {
	first := slices.IndexFunc(files, func(f tmuxFacts) bool { return len(f.selects) > 0 })
	if first < 0 {
		return
	}
	shadows := map[string]bool{}
	for _, f := range files {
		shadows[f.shadows] = f.shadows != ""
	}
	for _, f := range files {
		if f.shadows != "" || slices.ContainsFunc(f.sources, func(name string) bool { return shadows[name] }) {
			continue
		}
		other := files[first].selects[0]
		if len(f.selects) > 0 {
			other = f.selects[0]
		}
		for _, at := range f.bare {
			p.Report(at, "this tmux call names no server, but %s:%d selects one", other.Path, other.Line)
		}
	}
}
