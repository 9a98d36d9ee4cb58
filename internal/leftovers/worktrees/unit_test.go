package worktrees

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/run/lease"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/report"
)

func TestJudge(t *testing.T) {
	now := time.Unix(1e9, 0)
	run := func(v report.Verdict) *lease.Judgement { return &lease.Judgement{Verdict: v} }
	for _, c := range []struct {
		name   string
		change func(*evidence)
		want   report.Verdict
	}{
		{"idle to the second", func(*evidence) {}, report.Dead},
		{"a second short", func(e *evidence) { e.last = e.last.Add(time.Second) }, report.Live},
		{"no agent's", func(e *evidence) { e.tool = "" }, report.Foreign},
		{"not ours", func(e *evidence) { e.alien = "x" }, report.Foreign},
		{"in use and unreadable", func(e *evidence) { e.hasJanitor, e.err = true, errors.New("x") }, report.Live},
		{"unreadable and unsaved", func(e *evidence) { e.err, e.holds = errors.New("x"), []obstacle{{}} }, report.Unknown},
		{"unsaved", func(e *evidence) { e.holds = []obstacle{{}} }, report.Held},
		{"run dead", func(e *evidence) { e.tool, e.run = "", run(report.Dead) }, report.Dead},
		{"run dead, unsaved", func(e *evidence) { e.run, e.holds = run(report.Dead), []obstacle{{}} }, report.Held},
		{"run dead, recent", func(e *evidence) { e.run, e.last = run(report.Dead), now }, report.Live},
		{"run live", func(e *evidence) { e.run = run(report.Live) }, report.Live},
		{"run kept", func(e *evidence) { e.run = run(report.Held) }, report.Held},
		{"run unknown", func(e *evidence) { e.run = run(report.Unknown) }, report.Unknown},
	} {
		e := evidence{tool: "claude", last: now.Add(-time.Hour), limit: time.Hour}
		if c.change(&e); judge(e, now).verdict != c.want {
			t.Errorf("%s: got %+v, want %s", c.name, judge(e, now), c.want)
		}
	}
}

func TestStoredFormats(t *testing.T) {
	var n note
	var b badge
	if err := errors.Join(fsx.LoadJSON("testdata/formats/note-1.json", noteVersion, &n), fsx.LoadJSON("testdata/formats/badge-1.json", badgeVersion, &b)); err != nil {
		t.Fatal(err)
	}
	if n.Path != "/srv/app/.claude/worktrees/fix" || n.Branch != "refs/heads/worktree-fix" || len(n.Commit) != 40 || n.Last.Year() != 2026 || len(b.ID) != 26 {
		t.Errorf("got %+v and %+v", n, b)
	}
}

func FuzzIndexListing(f *testing.F) {
	f.Add("H 100644 1234 0\ta b\x00h 160000 1234 0\tlib\x00")
	f.Fuzz(func(t *testing.T, out string) {
		records := splitNUL(out)
		for i, e := range parseIndexListing(records) {
			if !strings.HasSuffix(records[i], e.path) || !e.unwatched && records[i][0] != 'H' {
				t.Errorf("%q was read as %+v", records[i], e)
			}
		}
	})
}
