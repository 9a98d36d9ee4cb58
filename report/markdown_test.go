package report

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var updateDocuments = flag.Bool("update-documents", false, "rewrite the golden Markdown and SARIF")

// everyKind has a finding with each sort of target.
func everyKind() *Report {
	r := &Report{
		Kinds: []string{"refs", "diffs", "cursors", "tmux", "scripts", "scope"},
		About: map[string]About{
			"refs":    {Impact: "Each ref keeps its objects.", Method: "Only dead items are reaped."},
			"diffs":   {Impact: "Each diff takes room.", Method: "Only dead items are reaped."},
			"tmux":    {Impact: "Each session holds memory.", Memory: true},
			"scope":   {Impact: "The change reaches too far.", Area: "robustness", InRepo: true},
			"scripts": {Method: "Scripts were parsed and not run."},
		},
		Findings: []Finding{
			{Kind: "refs", Rule: "dead-ref", Target: "refs/cr/pr7-Ab12Cd", Repo: "/src/app/.git", Verdict: Dead, Severity: Medium,
				Effort: Trivial, Reason: "its run has no marker", Fix: "janitor reap"},
			{Kind: "diffs", Rule: "dead-diff", Target: "/tmp/my dir/cross-review-pr7.Ab12Cd", Verdict: Dead, Action: Reaped, Severity: Low,
				Effort: Trivial, Reason: "no heartbeat for 30h", Size: 4096, Age: 108000},
			{Kind: "tmux", Rule: "idle-session", Target: "default:a-creator-claude", Verdict: Held, Severity: Low, Effort: Small,
				Reason: "it is kept", Fix: "janitor keep --release default:a-creator-claude"},
			{Kind: "scope", Rule: "out-of-scope", Target: "a:b/[c].go", Severity: Medium, Effort: Small, Reason: "no task plans it"},
			{Kind: "scripts", Rule: "duplicate-block", Target: "a.sh", Line: 3, Severity: High, Effort: Sizable,
				Reason: "${x} is repeated", Fix: "Call `a || b`.",
				Source: &Source{Area: "duplication", Excerpt: "case $x in\n\ta) ;;", Impact: "Copies drift.", Places: []Place{{"a.sh", 3}, {"b.sh", 9}}}},
		},
		Errors: []Error{{"scripts", "c.sh:1: does not parse"}},
		Totals: []Total{{Kind: "refs", Verdict: Live, Count: 2}},
		Fine: []Note{
			{Kind: "scripts", Rule: "busy-wait", Reason: "nothing found"}, {Kind: "scripts", Rule: "path-climb", Reason: "nothing found"},
			{Kind: "scripts", Rule: "bounded-poll", Target: "a.sh", Line: 20, Reason: "a bounded poll that checks every 1 s"},
		},
	}
	r.Prioritize()
	return r
}

func documentOf(t *testing.T, r *Report, opts Options) string {
	t.Helper()
	var out strings.Builder
	if err := r.Write(&out, opts); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestGoldenDocuments(t *testing.T) {
	for format, path := range map[Format]string{Markdown: "testdata/every-kind.md", SARIF: "testdata/every-kind.sarif"} {
		got := documentOf(t, everyKind(), Options{Format: format, Version: "v1.0.0"})
		if *updateDocuments {
			if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(path); err != nil || got != string(want) {
			t.Errorf("%s differs (%v); -update-documents accepts:\n%s", path, err, got)
		}
	}
}

func TestMarkdownOfNothing(t *testing.T) {
	got := documentOf(t, &Report{Kinds: []string{"refs"}}, Options{Format: Markdown})
	if !strings.Contains(got, "Nothing to do in refs") || !strings.Contains(got, "- `refs`: nothing to do") || strings.Contains(got, "|") {
		t.Errorf("got:\n%s", got)
	}
}

func TestMarkdownStaysShort(t *testing.T) {
	r := everyKind()
	for i := range 10_000 {
		f := r.Findings[i%2]
		f.Target = fmt.Sprint("many", i)
		r.Findings = append(r.Findings, f)
		r.Errors = append(r.Errors, r.Errors[0])
		r.Fine = append(r.Fine, r.Fine[2])
	}
	got := documentOf(t, r, Options{Format: Markdown})
	if lines := strings.Count(got, "\n"); lines > 400 || !strings.Contains(got, "and 4991 more") || !strings.Contains(got, "a-creator-claude") {
		t.Errorf("got %d lines:\n%s", lines, got)
	}
	if all := documentOf(t, r, Options{Format: Markdown, AllRows: true}); !strings.Contains(all, "many9999") {
		t.Error("AllRows left out a finding")
	}
}

// withText puts text in every field that can come from outside.
func withText(text string) *Report {
	r := everyKind()
	for i := range r.Findings {
		f := &r.Findings[i]
		f.Target, f.Reason, f.Fix, f.Repo = f.Target+text, text, "x"+text, f.Repo+text
		if f.Source != nil {
			f.Source.Excerpt, f.Source.Places[1].Target = text, text
		}
	}
	r.Errors[0].Message, r.Fine[2].Target = text, "x"+text
	return r
}

// outline keeps what makes a document's structure: how each line starts, and the cells of each row.
func outline(document string) (shape []string) {
	fence := ""
	for line := range strings.Lines(document) {
		switch trimmed := strings.TrimSpace(line); {
		case fence != "":
			if strings.HasPrefix(trimmed, fence) {
				fence = ""
			}
		case strings.HasPrefix(line, "```"):
			fence, shape = strings.TrimSuffix(trimmed, "sh"), append(shape, "fence")
		case line[0] == '|':
			shape = append(shape, fmt.Sprint("row ", strings.Count(strings.NewReplacer(`\\`, "", `\|`, "").Replace(line), "|")))
		default:
			shape = append(shape, line[:1])
		}
	}
	return shape
}

func FuzzMarkdownKeepsItsShape(f *testing.F) {
	for _, text := range []string{"a|b", `a\|b`, `a\`, "`|`", "\n# Heading\n", "\n```\n# out", "````\n```", "\r| x |", "<script>", "\x1b[2J\xff", "[a](b)"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, plain := documentOf(t, withText(text), Options{Format: Markdown}), documentOf(t, withText("x"), Options{Format: Markdown})
		if fmt.Sprint(outline(got)) != fmt.Sprint(outline(plain)) || strings.ContainsAny(got, "\x1b\r") {
			t.Errorf("%q changed the structure:\n%s", text, got)
		}
	})
}

func TestMarkdownTextIsInert(t *testing.T) {
	for text, want := range map[string]string{
		"<img src=x>":         `&lt;img src=x\>`,
		"![a](http://b) *c*":  `!\[a\](http\://b) \*c\*`,
		"# @all www.a.b &lt;": `\# \@all www\.a.b \&lt;`,
	} {
		if got := mdText(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
