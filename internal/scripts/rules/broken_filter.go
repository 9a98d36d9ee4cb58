package rules

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func brokenFilter() *Rule {
	return &Rule{
		Name: "broken-filter", Area: robustness, Severity: report.Medium, Effort: report.Trivial, Idiom: true,
		Finds: "a `jq` filter that does not compile",
		Notes: "It has a bracket or an `if` that is not closed, a variable that nothing defines, a `\\\"` outside a string, or an argument for a " +
			"function such as `not` that takes none. Before jq 1.8, an object's value needs parentheses around `//`, `+` and their like. " +
			"A filter that the shell fills in is not read.",
		Impact: "The call fails every time. Behind `2>/dev/null` nobody learns of it, and the state is never updated or the clean-up never done.",
		Fix:    "Run the filter by hand, and mend what jq says of it.",
		Fires: []string{
			`jq --arg id "$id" 'map(select(.id != $id and .at > $since))' runs.json 2>/dev/null`,
			`jq -r '(.[0].id // "none"))' runs.json`,
			`jq '[.[] | select(.done]' runs.json`,
			`jq 'if .done then 1 else 0' run.json`,
			`jq -r '"\(.id): \(.owner // \"none\")"' run.json`,
			`jq 'select(not(.done))' run.json`,
			`jq -c '{id, owner: .owner // "none"}' run.json`,
			`jq -n "{next: \$n}"`,
		},
		Quiet: []string{
			`jq --arg id "$id" --argjson since "$since" 'map(select(.id != $id and .at > $since))' runs.json`,
			`jq '.a as [$x, {b: $y, $z}] | reduce .[] as $i (0; . + $i + $x + $y + $z) | $ENV.HOME, $__loc__' a`,
			`jq 'def f($a; g): $a | g; label $out | f(1; .), break $out' a`,
			`jq "${options[@]}" '$id' a; jq '$id' --arg id 1 a; jq -f '$id.jq' a; jq '$id' "$@"`,
			`jq -r '"(\(.a | "\(.b)]")) $5 \" if" # if (' a`,
			`jq '{if: .end, end: (.a // 1), b: -1, c: [.a + 1], d: .a | length, e: "\(.a // 1)", f: 1e+3, g: .a?}' a`,
			`jq '.[] | select(.done | not) | .not | if . then 1 elif .a then 2 else 3 end' a`,
			`jq "select(.id == $id" a`,
			`jq --indent 1 -L '(' . '(a'`,
			`jq -n '$id' --arg "$name" 1; jq -n '{a: 1E+3}'`,
			`jq() { command jq --arg id "$id" "$@"; }
jq -n '$id'`,
		},
		script: checkBrokenFilter,
	}
}

func checkBrokenFilter(p *Pass, s *shell.Script) {
	for _, jq := range s.Calls("jq") {
		filter, defined, ok := filterOf(jq)
		if !ok || s.File.Skill || s.Funcs["jq"] != nil {
			continue
		}
		tokens := jqTokens(filter)
		if flaw := jqFlaw(tokens, defined); flaw != "" {
			p.report(siteOf(jq), "jq refuses this filter: %s", flaw)
		} else if operator := bareOperator(tokens); operator != "" {
			p.report(siteOf(jq), "jq before 1.8 refuses this filter: an object's value has a %s outside parentheses", operator).
				Fix = "Put the value in parentheses: `{owner: (.owner // \"none\")}`."
		}
	}
}

// filterOf returns the filter of a jq call and the variables that its options define, if the script spells out both.
func filterOf(jq *shell.Stmt) (filter string, defined []string, ok bool) {
	for i := 0; i < len(jq.Args); i++ {
		switch w := jq.Args[i]; {
		case oneOf(w.Text, "--arg", "--argjson", "--slurpfile", "--rawfile", "--argfile") && i+1 < len(jq.Args):
			if !jq.Args[i+1].Literal() {
				return "", nil, false
			}
			defined, i = append(defined, "$"+jq.Args[i+1].Text), i+2
		case oneOf(w.Text, "--indent", "-L"):
			i++
		case w.Sole().Var != "" && (!w.Sole().Quoted || w.Sole().Var == "@" || w.Sole().Param.Index != nil), !ok && !w.Literal():
			return "", nil, false
		case !ok && !strings.HasPrefix(w.Text, "-"):
			filter, ok = w.Passed(), true
		}
	}
	return filter, defined, ok && !strings.Contains(filter, "$()") && !jq.Flag("f") && !jq.Has("--from-file")
}

// jqFlaw says why no jq compiles a filter, or is "".
func jqFlaw(tokens, defined []string) string {
	closer := map[string]string{"(": ")", "[": "]", "{": "}", "if": "end"}
	var open []string
	// What stands between "as" or "def" and the next "|", "(" or ":" at that depth is being defined.
	binding, defines := -1, slices.Contains(tokens, "def")
	for i, token := range tokens {
		next := tokens[min(i+1, len(tokens)-1)]
		switch {
		case oneOf(token, "if", "end", "as", "def") && isKey(tokens, i):
		case closer[token] != "":
			open = append(open, token)
		case oneOf(token, ")", "]", "}", "end"):
			if len(open) == 0 || closer[open[len(open)-1]] != token {
				return "its `" + token + "` closes nothing that is open there"
			}
			open = open[:len(open)-1]
		case oneOf(token, "as", "def", "label"):
			binding = len(open)
		case oneOf(token, "|", ":", ";") && binding >= len(open):
			binding = -1
		case token[0] == '$' && binding >= 0:
			defined = append(defined, token)
		case token[0] == '$' && !oneOf(token, "$ENV", "$ARGS", "$__loc__", "$JQ_BUILD_CONFIGURATION", "$") && !slices.Contains(head(defined), token):
			return "nothing defines " + brief(token)
		case token == `\`:
			return "it has a backslash outside a string"
		case oneOf(token, "not", "floor", "length", "keys", "tonumber", "tostring") && next == "(" && !defines:
			return token + " takes no argument"
		}
	}
	if len(open) > 0 {
		return "its `" + open[len(open)-1] + "` is never closed"
	}
	return ""
}

// isKey reports whether a keyword is only the name of an object's field.
func isKey(tokens []string, i int) bool {
	return i > 0 && oneOf(tokens[i-1], "{", ",") && i+1 < len(tokens) && oneOf(tokens[i+1], ":", ",", "}")
}

// bareOperator returns an operator that stands right inside the braces of an object, or "".
func bareOperator(tokens []string) string {
	var open []string
	for i, token := range tokens {
		switch {
		case oneOf(token, "(", "[", "{"):
			open = append(open, token)
		case oneOf(token, ")", "]", "}") && len(open) > 0:
			open = open[:len(open)-1]
		case len(open) > 0 && open[len(open)-1] == "{" && oneOf(token, "//", "+", "*", "/", "==", "!=", "<", ">") && tokens[i-1] != "?":
			return "`" + token + "`"
		}
	}
	return ""
}
