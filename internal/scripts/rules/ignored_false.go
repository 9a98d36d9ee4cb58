package rules

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func ignoredFalse() *Rule {
	return &Rule{
		Name: "ignored-false", Area: robustness, Severity: report.Medium, Effort: report.Trivial, Idiom: true,
		Finds:  "a switch that is read with `// true` in `jq` or `yq`, and so cannot be turned off",
		Notes:  "`//` takes its right side for `false` as well as for a missing key. Text, as from `tostring` or `capture`, is safe.",
		Impact: "The user sets it to false, and the hook, the daemon or the clean-up runs all the same.",
		Fix:    "Write `.enabled != false`, which is true for a missing key.",
		Fires: []string{
			`prune=$(jq -r '.cleanup.enabled // true' settings.json)`,
			`prune=$(yq eval "(.cleanup.$kind)//\"true\"" settings.yml)`,
			`jq -r '.enabled // "true" | tostring' settings.json`,
			`jq -r '(.name | tostring), .enabled // true' settings.json`,
			`jq -r '(.enabled | tostring) as $was | (.enabled // "true")' settings.json`,
		},
		Quiet: []string{
			`prune=$(jq -r '.cleanup.enabled != false' settings.json)`,
			`prune=$(jq -r '.cleanup.enabled // false' settings.json)`,
			`jq -r 'if .enabled == false then false else .enabled // true end' settings.json`,
			`jq -r '(.enabled | tostring) // "true"' settings.json`,
			`jq -r '.mode // "true-colour"' settings.json`,
			`jq -r '(.body | capture("retry=(?<it>[a-z]+)").it) // "true"' comment.json`,
			`jq -r '.enabled | ascii_downcase // "true"' settings.json`,
		},
		script: checkIgnoredFalse,
	}
}

func checkIgnoredFalse(p *Pass, s *shell.Script) {
	for _, st := range s.Calls("jq", "yq") {
		if slices.ContainsFunc(st.Args, defaultsToTrue) {
			p.report(siteOf(st), "`// true` turns false into true, so this setting cannot be switched off")
		}
	}
}

func defaultsToTrue(filter shell.Word) bool {
	if !strings.Contains(filter.Text, "//") || containsAny(filter.Text, "== false", "!= false", "has(") {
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
	return containsAny(last, "tostring", "tojson", "ascii_", "capture(", "match(", "sub(")
}
