package rules

import (
	"fmt"
	"strings"
)

// manual is the text of docs/rules.md.
func manual() string {
	var b strings.Builder
	b.WriteString("# Script rules\n\n<!-- Generated from the rules: go test ./internal/scripts/rules -update -->\n\n" +
		"What [`janitor audit scripts`](scripts.md) looks for. Every example here is also a test.\n\n" +
		"| Rule | Severity | Area | Effort |\n|---|---|---|---|\n")
	all := All()
	for _, r := range all {
		fmt.Fprintf(&b, "| [`%s`](#%[1]s) | %s | %s | %s |\n", r.Name, r.Severity, r.Area, r.Effort)
	}
	for _, r := range all {
		notes := r.Notes
		if r.Lesser != "" {
			notes += "\n\nIt ranks lower if " + r.Lesser + "."
		}
		fmt.Fprintf(&b, "\n## %s\n\nFinds %s. %s\n\n**Impact.** %s\n\n**Fix.** %s\n\nReported:\n\n%s\nFine:\n\n%s",
			r.Name, r.Finds, notes, r.Impact, r.Fix, fenced(r.Fires[0]), fenced(r.Quiet[0]))
	}
	return b.String()
}

func fenced(example string) string {
	lines := strings.Split(example, "\n")
	for i, line := range lines {
		if name, ok := strings.CutPrefix(line, "-- "); ok {
			lines[i] = "# " + strings.TrimSuffix(name, " --")
		}
	}
	return "```sh\n" + strings.Join(lines, "\n") + "\n```\n"
}
