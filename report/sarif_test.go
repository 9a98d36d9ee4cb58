package report

import (
	"encoding/json"
	"net/url"
	"path"
	"strings"
	"testing"
)

type sarifLog struct {
	Version string
	Runs    []struct {
		Tool        struct{ Driver struct{ Rules []sarifRule } }
		Invocations []struct{ ExecutionSuccessful bool }
		Results     []sarifResult
	}
}

func sarifOf(t *testing.T, r *Report) (log sarifLog) {
	t.Helper()
	if err := json.Unmarshal([]byte(documentOf(t, r, Options{Format: SARIF})), &log); err != nil || log.Version != "2.1.0" || len(log.Runs) != 1 {
		t.Fatalf("got %+v, %v", log, err)
	}
	return log
}

func TestSARIFOfNothing(t *testing.T) {
	// A missing list of results would mean that the tool did not run.
	if run := sarifOf(t, &Report{}).Runs[0]; run.Results == nil || len(run.Results) > 0 || !run.Invocations[0].ExecutionSuccessful {
		t.Errorf("got %+v", run)
	}
}

func TestEverySARIFResultHasAPhysicalLocation(t *testing.T) {
	r := &Report{About: map[string]About{"tmux": {Memory: true}}, Findings: []Finding{
		{Kind: "refs", Target: "refs/cr/pr7-Ab12Cd"}, {Kind: "tmux", Target: "/run/sock:../../../a b"}, {Kind: "tmux", Target: "default:a"}, {Kind: "schedule"},
	}}
	want := []string{".janitor/refs/refs/cr/pr7-Ab12Cd", ".janitor/tmux/a%20b", ".janitor/tmux/default%3Aa", ".janitor/schedule"}
	for i, got := range sarifOf(t, r).Runs[0].Results {
		if len(got.Locations) != 1 || got.Locations[0].Physical == nil || got.Locations[0].Physical.Artifact.URI != want[i] {
			t.Errorf("got %+v, want %s", got.Locations, want[i])
		}
	}
}

func FuzzSARIFKeepsNames(f *testing.F) {
	for _, text := range []string{"", " a#b?c%41", "\n\"\\", "é\xff", "[a](b){0}"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r := withText(text)
		run := sarifOf(t, r).Runs[0]
		for i, want := range r.Findings {
			got := run.Results[i]
			if run.Tool.Driver.Rules[got.RuleIndex].ID != want.Rule || got.Partial["janitor/v1"] != want.ID || got.Message.Text == "" {
				t.Errorf("got %+v for %+v", got, want)
			}
			file, logical := got.Locations[0].Physical, want.Kind == "refs" || want.Kind == "tmux"
			if file == nil || (got.Locations[0].Logical != nil) != logical {
				t.Fatalf("%s has the location %+v", want.Kind, got.Locations[0])
			}
			if logical {
				want.Target = ".janitor/" + want.Kind + path.Clean("/"+want.Target)
			}
			if u, err := url.Parse(file.Artifact.URI); err != nil || u.Path != want.Target || strings.ContainsAny(file.Artifact.URI, " []") {
				t.Errorf("%q became %q (%v)", want.Target, file.Artifact.URI, err)
			}
		}
	})
}
