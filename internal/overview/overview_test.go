package overview

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mattn/go-runewidth"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/report"
)

func sumUp(findings ...report.Finding) *Overview {
	env := &kind.Env{Kinds: kind.List{{Name: "tree"}, {Name: "build"}, {Name: "process", About: report.About{Memory: true}}}}
	var items []*kind.Item
	for _, f := range findings {
		items = append(items, &kind.Item{Finding: f})
	}
	return Of(env, slices.Values(items), func(*kind.Item) bool { return true })
}

func TestNoByteCountsTwice(t *testing.T) {
	in := func(kind, target string, v report.Verdict, size int64) report.Finding {
		return report.Finding{Kind: kind, Target: target, Verdict: v, Size: size, Repo: "/r/.git", Owner: "claude"}
	}
	o := sumUp(
		in("tree", "/r/dead", report.Dead, 1000), in("build", "/r/dead/out", report.Dead, 900),
		in("tree", "/r/held", report.Held, 100), in("build", "/r/held/web/out", report.Dead, 60), in("build", "/r/held/new", report.Live, 30),
		in("tree", "/r/held/inner", report.Live, 5), in("process", "pid:7", report.Dead, 7), in("process", "pid:8", report.Foreign, 8),
		in("process", "pid:9", report.Live, 9),
	)
	want := report.Sum{Name: "claude", Items: 6, Disk: 1100, DeadDisk: 1060, Memory: 7, DeadMemory: 7}
	if len(o.ByAgent) != 1 || o.ByAgent[0] != want || o.byStanding[held].Disk != 35 {
		t.Errorf("got %+v and %+v, want %+v", o.ByAgent, o.byStanding, want)
	}
}

func TestTheFullestScreenFits(t *testing.T) {
	var all []report.Finding
	long := strings.Repeat("漢\x1b/", 40)
	for i, owner := range []string{"claude", "codex", "gemini", "opencode", "cline", "grok", "loom"} {
		for _, v := range []report.Verdict{report.Dead, report.Held, report.Live, report.Foreign, report.Unknown} {
			for _, kind := range []string{"tree", "process"} {
				all = append(all, report.Finding{Kind: kind, Verdict: v, Owner: owner, Repo: fmt.Sprint("/", long, i, "/.git"), Target: long, Reason: long, Size: 1023 << 20})
			}
		}
	}
	o := sumUp(all...)
	o.byStanding[waiting] = o.byStanding[inUse]
	note := [2]string{"Note", long}
	var out strings.Builder
	if err := o.Draw(&out, Screen{Coverage: &report.Coverage{Gaps: []string{long}}, Notes: [][2]string{note, note, note, note}, Clean: "janitor clean"}); err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")
	if len(lines) >= 40 || strings.Contains(out.String(), "\x1b") || slices.ContainsFunc(lines, func(l string) bool { return runewidth.StringWidth(l) > 80 }) {
		t.Errorf("%d lines:\n%s", len(lines), &out)
	}
}
