package values

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// ignoredFalse finds a switch that is read with `// true` in `jq` or `yq`, and so cannot be turned off.
//
// `//` takes its right side for `false` as well as for a missing key. Text, as from `tostring` or `capture`, is safe.
func ignoredFalse() *rule.Rule {
	return &rule.Rule{
		Name: "ignored-false", Area: rule.Robustness, Severity: report.Medium, Milder: report.Low, Effort: report.Trivial, Idiom: true,
		Impact: "The user sets it to false, and the hook, the daemon or the clean-up runs all the same.",
		Fix:    "Write `.enabled != false`, which is true for a missing key.",
		Script: checkIgnoredFalse,
	}
}

func checkIgnoredFalse(p *rule.Pass, s *shell.Script) {
	for _, st := range s.Calls("jq", "yq") {
		if slices.ContainsFunc(st.Args, defaultsToTrue) {
			p.Report(rule.SiteOf(st), "`// true` turns false into true, so this setting cannot be switched off")
		}
	}
}

func defaultsToTrue(filter shell.Word) bool {
	if !strings.Contains(filter.Text, "//") || facts.ContainsAny(filter.Text, "== false", "!= false", "has(") {
		return false
	}
	choices := strings.Split(filter.Text, "//")
	for i, fallback := range choices[1:] {
		rest, ok := strings.CutPrefix(strings.TrimLeft(fallback, ` \"`), "true")
		if ok && !isText(choices[i]) && (rest == "" || strings.ContainsAny(rest[:1], " \\\")|,]}\n")) {
			return true
		}
	}
	return false
}

// isText reports whether a filter ends in a function that gives text, in which form false is kept.
func isText(filter string) bool {
	last := filter[strings.LastIndexAny(filter, "|,")+1:]
	return facts.ContainsAny(last, "tostring", "tojson", "ascii_", "capture(", "match(", "sub(")
}
