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

// tmuxServerMismatch finds a bare `tmux` in a project that keeps its sessions on a server of its own, chosen with `-L` or `-S`.
//
// A project does so if a wrapper or a variable selects the server, or most of its calls do. Failing that, only a call for a
// session that was made on another server is reported. Tests and throwaway servers say nothing of the project. The default
// branch of a wrapper is fine, and so is a file that defines or sources a function named `tmux`.
func tmuxServerMismatch() *rule.Rule {
	return &rule.Rule{
		Name: "tmux-server-mismatch", Area: rule.Portability, Severity: report.Low, Effort: report.Trivial,
		Impact: "The command asks the default server, so it takes live sessions for dead or acts on the wrong ones.",
		Fix:    "Send every call through one wrapper that selects the server.",
		Across: rule.Across(gatherTmux, concludeTmux),
	}
}

// serverUse is a call of tmux, or a variable that holds one.
type serverUse struct {
	rule.Site
	// session is the one that it makes or names, as written.
	session string
	// wraps is set if other calls go through it, and throwaway if its server ends with the code at hand.
	wraps, throwaway bool
}

type tmuxFacts struct {
	selects, bare []serverUse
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
				kept.selects = append(kept.selects, selection(st))
			} else if call, _ := facts.Tmux(st); st.Name == "tmux" && !call.Opaque && !st.Has("-V") && !inServerChoice(st) {
				kept.bare = append(kept.bare, serverUse{Site: rule.SiteOf(st), session: sessionOf(call, "-t")})
			}
		}
	}
	return kept
}

func selection(st *shell.Stmt) serverUse {
	call, _ := facts.Tmux(st)
	use := serverUse{Site: rule.SiteOf(st), wraps: !call.Selects || st.Has("${@}"), throwaway: throwaway(st)}
	if call.Is("new-session") {
		use.session = sessionOf(call, "-s")
	}
	return use
}

func sessionOf(call facts.TmuxCall, option string) string {
	target, joined, _ := call.Value(option)
	session, _, _ := strings.Cut(strings.TrimPrefix(target.Text[joined:], "="), ":")
	return session
}

// throwaway reports whether a server is named for one run or as a trial, or is ended by the code that uses it.
func throwaway(st *shell.Stmt) bool {
	server := serverOf(st)
	return strings.Contains(server, facts.OwnMark) || strings.Contains(server, "${RANDOM}") ||
		facts.NameHas(path.Base(server), "test", "probe", "check", "tmp", "temp", "scratch", "throwaway") ||
		slices.ContainsFunc(facts.FirstFew(st.Script.Stmts[st.Index:]), func(next *shell.Stmt) bool {
			return next.Func == st.Func && next.Has("kill-server") && serverOf(next) == server && facts.LeadsTo(st, next) || next == st && st.Has("kill-server")
		})
}

// serverOf spells the value of -L or -S, which a variable has among other words.
func serverOf(st *shell.Stmt) string {
	words := st.Does().Args
	for _, a := range st.Sets {
		words = slices.Concat(words, a.List, []shell.Word{a.Value})
	}
	for i, w := range words {
		if facts.OneOf(w.Text, "-L", "-S") && i+1 < len(words) {
			w = words[i+1]
		} else if !facts.ContainsAny(w.Text, "-L", "-S") {
			continue
		}
		return facts.Spellings(st, w, facts.MarkingOwn)[0]
	}
	return ""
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
	shadows, made := map[string]bool{}, map[string]rule.Site{}
	var lasting []serverUse
	bare := 0
	for _, f := range files {
		shadows[f.shadows] = f.shadows != ""
		for _, use := range f.selects {
			if !use.throwaway && !p.Aside(use.Site) {
				lasting, made[use.session] = append(lasting, use), use.Site
			}
		}
		for _, use := range f.bare {
			if !p.Aside(use.Site) {
				bare++
			}
		}
	}
	delete(made, "")
	wrapper := slices.IndexFunc(lasting, func(use serverUse) bool { return use.wraps })
	customary := wrapper >= 0 || len(lasting) > max(bare, 1)
	for _, f := range files {
		if f.shadows != "" || slices.ContainsFunc(f.sources, func(name string) bool { return shadows[name] }) {
			continue
		}
		for _, use := range f.bare {
			other, found := made[use.session]
			// In another file, a variable of the same name may hold another session.
			found = found && (other.Path == use.Path || !strings.Contains(use.session, "$"))
			if !found && customary {
				other, found = lasting[max(wrapper, 0)].Site, true
			}
			if found {
				p.Report(use.Site, "this tmux call names no server, but %s:%d selects one", other.Path, other.Line)
			}
		}
	}
}
