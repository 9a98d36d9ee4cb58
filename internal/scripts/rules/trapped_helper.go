package rules

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func trappedHelper() *Rule {
	return &Rule{
		Name: "trapped-helper", Area: duplication, Severity: report.Info, Effort: report.Sizable,
		Finds: "a function that is defined inside a heredoc and again outside it, and rival helpers for one job",
		Notes: "Helpers are rivals if they have different names and the same body, if each only passes its arguments " +
			"on to tmux, git, docker or kubectl, or if each searches for the Python of a virtual environment.",
		Impact: "The copies drift apart, and a fix to one misses the callers of the other.",
		Fix:    "Keep one helper in a file that every user can source or import.",
		Fires: []string{
			`cat >shim.sh <<'EOF'
find_tmux() { command -v tmux; }
EOF
find_tmux() { type -P tmux; }`,
			`-- a.sh --
python3 <<'EOF'
def load_state(p):
    return 1
EOF
-- b.sh --
python3 <<'EOF'
def load_state(p):
    return 2
EOF`,
			`_tmux() { tmux -L "$s" "$@"; }
mux() { command tmux -L "$SERVER" "$@"; }`,
			`find_py() { [ -x "$root/.venv/bin/python" ] && echo "$root/.venv/bin/python"; }
pick() { for p in .venv/bin/python python3; do command -v "$p" && return; done; }`,
			`die() {
  echo "error: $*" >&2
  exit 1
}
fatal() {
  echo "error: $*" >&2
  exit 1
}`,
		},
		Quiet: []string{
			`cat >shim.sh <<'EOF'
. ./lib.sh
EOF
find_tmux() { type -P tmux; }`,
			`bash <<'EOF'
main() { a; }
EOF
main() { b; }`,
			`_tmux() { tmux -L x "$@"; }
mux() { _tmux "$@"; }`,
			`a() { git log "$@"; }
b() { git show "$@"; }`,
			`a() { :; }
b() { :; }`,
		},
		across: across(gatherHelpers, concludeHelpers),
	}
}

type helper struct {
	name string
	site Site
	// heredoc is the line of the heredoc that holds it, or 0.
	heredoc int
	// job is the same for helpers that do the same, or "".
	job string
}

func gatherHelpers(f *shell.File) (found []helper) {
	for _, s := range f.Scripts {
		for _, st := range s.Stmts {
			if name := st.Declares(); name != "" {
				h := helper{name: name, site: linesOf(st, st.Line, st.Line), job: jobOf(st)}
				if s.Within != nil {
					h.heredoc = s.Within.Line
				}
				found = append(found, h)
			}
		}
	}
	for _, py := range f.Python {
		for _, line := range py.Lines {
			if line.Keyword() == "def" && len(pyNames(line.Code)) > 1 && !strings.Contains(line.Code, "(self") {
				found = append(found, helper{name: pyNames(line.Code)[1], site: linesOf(py.Stmt, line.Line, line.Line), heredoc: py.Lines[0].Line})
			}
		}
	}
	return found
}

func jobOf(fn *shell.Stmt) string {
	var actions []*shell.Stmt
	commands := 0
	for _, st := range head(fn.Inside()) {
		if st.Name != "" {
			commands++
		}
		if acts(st) {
			actions = append(actions, st)
		}
	}
	if len(actions) > 0 && !slices.ContainsFunc(actions, func(s *shell.Stmt) bool { return s.Name != actions[0].Name || !forwards(s) }) {
		return "wrap " + actions[0].Name
	}
	if text := fn.Source(fn.Cmd); len(fn.Inside()) < lookBack/3 && strings.Contains(text, "venv/bin/python") && containsAny(text, "-x ", "-f ", "command -v") {
		return "find python"
	}
	if commands < 2 || len(fn.Inside()) > window {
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

func concludeHelpers(p *Pass, files [][]helper) {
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
		if trapped < 0 || oneOf(name, "main", "usage", "cleanup", "start", "stop") {
			continue
		}
		all[0], all[trapped] = all[trapped], all[0]
		if slices.ContainsFunc(all, func(h helper) bool { return h.heredoc != all[0].heredoc || h.site.Path != all[0].site.Path }) {
			p.repeated(name, helperSites(all), brief(name)+" is defined in a heredoc, where nothing else can call it, and again outside")
		}
	}
	for job, all := range byJob {
		if i := slices.IndexFunc(all, func(h helper) bool { return h.name != all[0].name }); i > 0 {
			p.repeated(job, helperSites(all), brief(all[0].name)+" and "+brief(all[i].name)+" do the same job")
		}
	}
}

func helperSites(all []helper) []Site {
	sites := make([]Site, len(all))
	for i, h := range all {
		sites[i] = h.site
	}
	return sites
}
