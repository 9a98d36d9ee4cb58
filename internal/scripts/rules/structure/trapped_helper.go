package structure

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// trappedHelper finds a function that is defined inside a heredoc and again outside it, and rival helpers for one job.
//
// Helpers are rivals if they have different names and the same body, if each only passes its arguments on to tmux, git, docker
// or kubectl, or if each searches for the Python of a virtual environment.
func trappedHelper() *rule.Rule {
	return &rule.Rule{
		Name: "trapped-helper", Area: rule.Duplication, Severity: report.Info, Effort: report.Sizable,
		Impact: "The copies drift apart, and a fix to one misses the callers of the other.",
		Fix:    "Keep one helper in a file that every user can source or import.",
		Across: rule.Across(gatherHelpers, concludeHelpers),
	}
}

type helper struct {
	name string
	site rule.Site
	// heredoc is the line of the heredoc that holds it, or 0.
	heredoc int
	// job is the same for helpers that do the same, or "".
	job string
}

func gatherHelpers(f *shell.File) (found []helper) {
	for _, s := range f.Scripts {
		for _, st := range s.Stmts {
			if name := st.Declares(); name != "" {
				h := helper{name: name, site: rule.LinesOf(st, st.Line, st.Line), job: jobOf(st)}
				if s.Within != nil {
					h.heredoc = s.Within.Line
				}
				found = append(found, h)
			}
		}
	}
	for _, py := range f.Python {
		for _, line := range py.Lines {
			if line.Keyword() == "def" && len(facts.PyNames(line.Code)) > 1 && !strings.Contains(line.Code, "(self") {
				found = append(found, helper{name: facts.PyNames(line.Code)[1], site: rule.LinesOf(py.Stmt, line.Line, line.Line), heredoc: py.Lines[0].Line})
			}
		}
	}
	return found
}

func jobOf(fn *shell.Stmt) string {
	var actions []*shell.Stmt
	commands := 0
	for _, st := range facts.Head(fn.Inside()) {
		if st.Name != "" {
			commands++
		}
		if facts.Acts(st) {
			actions = append(actions, st)
		}
	}
	if len(actions) > 0 && !slices.ContainsFunc(actions, func(s *shell.Stmt) bool { return s.Name != actions[0].Name || !forwards(s) }) {
		return "wrap " + actions[0].Name
	}
	if text := fn.Source(fn.Cmd); len(fn.Inside()) < facts.LookBack/3 && strings.Contains(text, "venv/bin/python") && facts.ContainsAny(text, "-x ", "-f ", "command -v") {
		return "find python"
	}
	if commands < 2 || len(fn.Inside()) > facts.Window {
		return ""
	}
	return "do " + digest(strings.Fields(fn.Source(fn.Inside()[0].Stmt))...)
}

// forwards reports whether a call adds only options to the function's own arguments.
func forwards(s *shell.Stmt) bool {
	if !s.Is("tmux", "git", "docker", "kubectl") || len(s.Args) == 0 || s.Args[len(s.Args)-1].Text != "${@}" {
		return false
	}
	for i, w := range s.Args[:len(s.Args)-1] {
		if !strings.HasPrefix(w.Text, "-") && (i == 0 || !strings.HasPrefix(s.Args[i-1].Text, "-") || len(s.Args[i-1].Text) > 2) {
			return false
		}
	}
	return true
}

func concludeHelpers(p *rule.Pass, files [][]helper) {
	byName, byJob := map[string][]helper{}, map[string][]helper{}
	for _, h := range slices.Concat(files...) {
		byName[h.name] = append(byName[h.name], h)
		if h.job != "" {
			byJob[h.job] = append(byJob[h.job], h)
		}
	}
	for name, all := range byName {
		trapped := slices.IndexFunc(all, func(h helper) bool { return h.heredoc > 0 })
		// Every script has its own of these.
		if trapped < 0 || facts.OneOf(name, "main", "usage", "cleanup", "start", "stop") {
			continue
		}
		all[0], all[trapped] = all[trapped], all[0]
		if slices.ContainsFunc(all, func(h helper) bool { return h.heredoc != all[0].heredoc || h.site.Path != all[0].site.Path }) {
			p.Repeated(name, helperSites(all), rule.Brief(name)+" is defined in a heredoc, where nothing else can call it, and again outside")
		}
	}
	for job, all := range byJob {
		if i := slices.IndexFunc(all, func(h helper) bool { return h.name != all[0].name }); i > 0 {
			p.Repeated(job, helperSites(all), rule.Brief(all[0].name)+" and "+rule.Brief(all[i].name)+" do the same job")
		}
	}
}

func helperSites(all []helper) []rule.Site {
	sites := make([]rule.Site, len(all))
	for i, h := range all {
		sites[i] = h.site
	}
	return sites
}
