package rules

import (
	"os"
	"strings"
	"testing"

	"github.com/janitor/janitor/report"
)

func TestTheDocsGiveEachRuleItsSeveritiesAndATrueExample(t *testing.T) {
	data, err := os.ReadFile("../../../docs/rules.md")
	if err != nil {
		t.Fatal(err)
	}
	page := string(data)
	if listed := strings.Count(page, "\n### ") + strings.Count(page, "\n| `"); listed != len(All()) {
		t.Errorf("the page has %d rules of %d", listed, len(All()))
	}
	for _, r := range All() {
		if r.Severity == report.Info {
			if !strings.Contains(page, "\n| `"+r.Name+"` |") {
				t.Errorf("%s has no row", r.Name)
			}
			continue
		}
		_, section, _ := strings.Cut(page, "\n### "+r.Name+"\n")
		section, _, _ = strings.Cut(section, "\n##")
		for _, severity := range []report.Severity{report.High, report.Medium, report.Low, report.Info} {
			has := func(end string) bool { return strings.Contains(strings.ToLower(section), "**"+string(severity)+end) }
			if has(".**") != (severity == r.Severity) || has(":**") != (severity == r.Milder) {
				t.Errorf("%s is %s, or else %q, and its section disagrees about %s", r.Name, r.Severity, r.Milder, severity)
			}
		}
		_, example, _ := strings.Cut(section, "```sh\n")
		example, _, _ = strings.Cut(example, "```")
		if found := faultsIn(t, example, r); len(found) != 1 || found[0].Severity != r.Severity {
			t.Errorf("the example of %s gives %+v", r.Name, found)
		}
	}
}
