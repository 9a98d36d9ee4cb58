package rules

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func tmuxServerMismatch() *Rule {
	return &Rule{
		Name: "tmux-server-mismatch", Area: portability, Severity: report.Low, Effort: report.Trivial,
		Finds: "a bare `tmux` in a code base that elsewhere selects a server with `-L` or `-S`",
		Notes: "The default branch of a wrapper is fine, and so is a file that defines or sources a function named " +
			"`tmux`.",
		Impact: "The command asks the default server, so it takes live sessions for dead or acts on the wrong ones.",
		Fix:    "Send every call through one wrapper that selects the server.",
		Fires: []string{
			`tmux -L "$server" new-session -d -s "$name"
tmux has-session -t "=$name"`,
			`-- lib.sh --
mux() { tmux -S "$sock" "$@"; }
-- stop.sh --
tmux ls`,
			`cmd="tmux -L $server"
$cmd new -d
tmux ls`,
			`cmd=(tmux -L x)
tmux capture-pane -S -50`,
		},
		Quiet: []string{
			`mux() { tmux -L "$server" "$@"; }
mux new-session -d -s "$name"
mux has-session -t "=$name"`,
			`tmux new -d
tmux capture-pane -S -50`,
			`tmux -L x ls
tmux -V
command -v tmux`,
			`mux() {
  if [ -n "$s" ]; then tmux -L "$s" "$@"; else tmux "$@"; fi
}`,
			`if [ -n "$s" ]; then tmux -L "$s" ls; else tmux ls; fi`,
			`-- lib.sh --
tmux() { command tmux -L x "$@"; }
-- stop.sh --
. ./lib.sh
tmux ls`,
			`# tmux -L x ls
echo "run tmux -L x ls"
tmux ls`,
			`tmux -L x ls
cp fake "$bin/tmux"
PATH=$bin:$PATH
tmux ls`,
		},
		across: across(gatherTmux, concludeTmux),
	}
}

type tmuxFacts struct {
	selects, bare []Site
	// shadows is the file's base name if it has a stand-in for tmux.
	shadows string
	sources []string
}

func gatherTmux(f *shell.File) (facts tmuxFacts) {
	for _, s := range f.Scripts {
		if standsIn(s, "tmux") {
			facts.shadows = path.Base(f.Path)
		}
		facts.sources = append(facts.sources, sourced(s)...)
		for _, st := range s.Stmts {
			if selectsServer(st) {
				facts.selects = append(facts.selects, siteOf(st))
			} else if call, _ := tmux(st); st.Name == "tmux" && !call.opaque && !st.Has("-V") && !inServerChoice(st) {
				facts.bare = append(facts.bare, siteOf(st))
			}
		}
	}
	return facts
}

func selectsServer(s *shell.Stmt) bool {
	if call, _ := tmux(s); call.selects {
		return true
	}
	return slices.ContainsFunc(s.Sets, func(a *shell.Assign) bool {
		if len(a.List) > 1 {
			return a.List[0].Text == "tmux" && oneOf(a.List[1].Text, "-L", "-S")
		}
		return strings.HasPrefix(a.Value.Text, "tmux -L") || strings.HasPrefix(a.Value.Text, "tmux -S")
	})
}

// inServerChoice reports whether a bare call picks its server another way: by
// the environment, or as one branch beside the same call with a server.
func inServerChoice(bare *shell.Stmt) bool {
	if slices.ContainsFunc(bare.Sets, func(a *shell.Assign) bool { return oneOf(a.Name, "TMUX", "TMUX_TMPDIR") }) {
		return true
	}
	if bare.Parent == nil {
		return false
	}
	switch bare.Parent.Cmd.(type) {
	case *syntax.IfClause, *syntax.CaseClause:
		call, _ := tmux(bare)
		return slices.ContainsFunc(head(bare.Parent.Inside()), func(s *shell.Stmt) bool {
			other, _ := tmux(s)
			return other.selects && other.command == call.command
		})
	}
	return false
}

func concludeTmux(p *Pass, files []tmuxFacts) {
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
			p.report(at, "this tmux call names no server, but %s:%d selects one", other.Path, other.Line)
		}
	}
}
