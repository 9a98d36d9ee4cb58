package report_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/report"
)

func TestPrometheusSeries(t *testing.T) {
	swept := report.Report{
		Kinds:         []string{"refs", "diffs"},
		Totals:        []report.Total{{Kind: "diffs", Verdict: report.Dead, Count: 3, Bytes: 30, Reaped: 2, ReapedBytes: 25}},
		Errors:        []report.Error{{Kind: "repository"}, {Kind: "repository"}, {Kind: "a\"\\\n\xff"}},
		Findings:      []report.Finding{{Severity: report.Medium, Action: report.Reaped}, {Severity: report.Medium, Action: report.Failed}},
		Notices:       []report.Notice{{Cause: report.RunawayFile, Text: "secret"}, {Cause: report.RunawayFile}},
		LastGoodSweep: time.Unix(1800000000, 0),
	}
	for r, lines := range map[*report.Report][]string{
		&swept: {
			`janitor_items{kind="diffs",verdict="dead"} 1`, `janitor_item_bytes{kind="diffs",verdict="dead"} 5`,
			`janitor_items{kind="refs",verdict="unknown"} 0`, `janitor_reaped_items{kind="diffs"} 2`,
			`janitor_errors{kind="repository"} 2`, `janitor_errors{kind="refs"} 0`, `janitor_errors{kind="a\"\\\n?"} 1`,
			`janitor_notices{cause="runaway-file"} 2`, `janitor_notices{cause="full-disk"} 0`,
			`janitor_findings{severity="medium"} 1`, `janitor_last_good_sweep_timestamp_seconds 1800000000`,
		},
		{}: {`janitor_errors{kind="repository"} 0`, `janitor_findings{severity="high"} 0`, `janitor_last_good_sweep_timestamp_seconds 0`},
	} {
		var out strings.Builder
		if err := r.Write(&out, report.Options{Format: report.Prometheus}); err != nil {
			t.Fatal(err)
		}
		userLabel := regexp.MustCompile(`\{user="[^"]+"\}|,user="[^"]+"`)
		if series := strings.Count(out.String(), "\njanitor_"); len(userLabel.FindAllString(out.String(), -1)) != series {
			t.Errorf("a series has no user:\n%s", &out)
		}
		if strings.Contains(out.String(), "janitor_notices") != (r.Notices != nil) {
			t.Errorf("only a report that has looked for notices counts them:\n%s", &out)
		}
		for _, line := range lines {
			if strings.Count(userLabel.ReplaceAllString(out.String(), ""), "\n"+line+"\n") != 1 {
				t.Errorf("want %s once in:\n%s", line, &out)
			}
		}
		if strings.Contains(out.String(), `janitor_items{kind="repository"`) {
			t.Errorf("an error made up a kind of item:\n%s", &out)
		}
	}
}
