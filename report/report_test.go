package report_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mattn/go-runewidth"

	"github.com/janitor/janitor/report"
)

func ExampleReport_Write() {
	r := report.Report{Findings: []report.Finding{{
		Kind: "refs", Target: "refs/cr/pr7-Ab12Cd", Verdict: report.Dead, Severity: report.Medium, Effort: report.Trivial,
		Reason: "its run has no marker", Fix: "janitor reap",
	}}}
	if err := r.Write(os.Stdout, report.Options{}); err != nil {
		fmt.Println(err)
	}
	// Output:
	// SEVERITY  KIND  STATE  TARGET              REASON
	// medium    refs  dead   refs/cr/pr7-Ab12Cd  its run has no marker
	//
	// 1 dead. Next: janitor reap
}

func TestPrioritizeOrdersBySeverityThenEffortThenSize(t *testing.T) {
	severities := []report.Severity{report.High, report.Medium, report.Low, report.Info}
	efforts := []report.Effort{report.Trivial, report.Small, report.Sizable, report.Large}
	random := rand.New(rand.NewPCG(1, 0))
	for n := range 100 {
		var r report.Report
		for i := range n {
			r.Findings = append(r.Findings, report.Finding{
				Target: fmt.Sprint(i), Severity: severities[random.IntN(4)], Effort: efforts[random.IntN(4)], Size: random.Int64N(3),
			})
		}
		want := slices.SortedFunc(slices.Values(r.Findings), func(a, b report.Finding) int {
			return cmp.Or(slices.Index(severities, a.Severity)-slices.Index(severities, b.Severity),
				slices.Index(efforts, a.Effort)-slices.Index(efforts, b.Effort), int(b.Size-a.Size), strings.Compare(a.Target, b.Target))
		})
		r.Prioritize()
		if !slices.EqualFunc(r.Findings, want, func(a, b report.Finding) bool { return a.Target == b.Target && a.ID != "" }) {
			t.Fatalf("got %v, want %v", r.Findings, want)
		}
	}
}

func TestTableFitsAndCutsNothing(t *testing.T) {
	target := "/var/" + strings.Repeat("Q", 70) + "/" + strings.Repeat("漢", 30)
	r := report.Report{Findings: []report.Finding{{
		Kind: "worktrees", Target: target, Verdict: report.Held, Severity: report.Low, Size: 5 << 30, Age: 1e6,
		Reason: strings.Repeat("ZZZ ", 30), Fix: "commit it",
	}}}
	for width := 40; width < 200; width++ {
		var out strings.Builder
		if err := r.Write(&out, report.Options{Width: width}); err != nil {
			t.Fatal(err)
		}
		for line := range strings.SplitSeq(out.String(), "\n") {
			if runewidth.StringWidth(line) > width && !strings.Contains(line, target) && !strings.HasPrefix(line, "janitor ") {
				t.Fatalf("wider than %d:\n%s", width, &out)
			}
		}
		if s := out.String(); !strings.Contains(s, target) || strings.Count(s, "ZZZ") != 30 || !strings.Contains(s, "janitor explain TARGET") {
			t.Fatalf("text was cut or broken at %d:\n%s", width, s)
		}
	}
}

func TestTableShowsARunAsOneRowAndASharedFixOnce(t *testing.T) {
	r := report.Report{About: map[string]report.About{"refs": {Group: "run"}, "diffs": {Group: "run"}}, Findings: []report.Finding{
		{Kind: "refs", Target: "refs/cr/pr7-Ab12Cd", Run: "7-Ab12Cd", Verdict: report.Dead},
		{Kind: "diffs", Target: "/tmp/diff", Run: "7-Ab12Cd", Verdict: report.Dead, Size: 2048},
		{Kind: "worktrees", Target: "/home/me/a", Verdict: report.Held, Fix: "commit it"},
		{Kind: "worktrees", Target: "/home/meg/b", Verdict: report.Held, Fix: "commit it"},
		{Kind: "worktrees", Target: "/home/me/c d", Verdict: report.Held, Fix: "janitor keep '/home/me/c /home/me'"},
	}}
	var out strings.Builder
	if err := r.Write(&out, report.Options{Home: "/home/me"}); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]int{"7-Ab12Cd": 1, "2.0 KiB  ": 1, "commit it": 1, "[1]": 3, "~/a": 1, "/home/meg/b": 1, "'/home/me/c /home/me'": 1} {
		if got := strings.Count(out.String(), text); got != want {
			t.Errorf("%q is there %d times, want %d:\n%s", text, got, want, &out)
		}
	}
}

func TestColourKeepsTheLayout(t *testing.T) {
	r := report.Report{Findings: []report.Finding{{Kind: "refs", Target: "x", Severity: report.High, Reason: "why"}}}
	var plain, coloured strings.Builder
	if err := cmp.Or(r.Write(&plain, report.Options{}), r.Write(&coloured, report.Options{Color: true})); err != nil {
		t.Fatal(err)
	}
	if got := strings.NewReplacer("\x1b[31m", "", "\x1b[0m", "").Replace(coloured.String()); got != plain.String() || got == coloured.String() {
		t.Errorf("plain:\n%s\ncoloured:\n%q", &plain, &coloured)
	}
}

func TestSummaryNamesOneCommandForTheKindsThatMustBeNamed(t *testing.T) {
	var r report.Report
	for _, fix := range []string{"janitor reap tmux", "janitor reap", "janitor reap git", "janitor reap tmux"} {
		r.Findings = append(r.Findings, report.Finding{Target: "x", Verdict: report.Dead, Fix: fix})
	}
	var out strings.Builder
	if err := r.Write(&out, report.Options{}); err != nil || !strings.HasSuffix(out.String(), "4 dead. Next: janitor reap; janitor reap git tmux\n") {
		t.Errorf("%v:\n%s", err, &out)
	}
}
