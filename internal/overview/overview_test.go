package overview

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mattn/go-runewidth"

	"github.com/janitor/janitor/internal/growth"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/plan"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/report"
)

func TestTheFullestScreenFits(t *testing.T) {
	var all []*kind.Item
	long, remover := strings.Repeat("漢\x1b/", 40), new(kind.Remover)
	k := &kind.Kind{Name: "tree", Removers: []*kind.Remover{remover}}
	for i, agent := range []string{"claude", "codex", "gemini", "opencode", "cline", "grok", "loom"} {
		for _, v := range []report.Verdict{report.Dead, report.Held, report.Live, report.Foreign, report.Unknown} {
			all = append(all, &kind.Item{
				Kind: k, Remover: remover, Target: long, Judgement: kind.Judgement{Verdict: v, Reason: long}, Owner: owner.Ref{Agent: agent},
				Home: &kind.Repo{Git: &git.Repo{CommonDir: fmt.Sprint("/", long, i, "/.git")}}, Cost: kind.Cost{Disk: 1023 << 20, Memory: 1023 << 20},
			})
		}
		orphan := *all[len(all)-4]
		orphan.Target, orphan.Command, orphan.Activity = "pid:1", long, &kind.Activity{Writes: []kind.Write{{Path: long, Size: 1}}}
		all = append(all, &orphan)
	}
	o := Of(plan.Resolve(plan.Graph{Items: all}, func(*kind.Item) (*kind.Hold, error) { return nil, nil }, plan.Policy{Kinds: kind.List{k}}))
	o.byStanding[waiting] = o.byStanding[inUse]
	note := [2]string{"Note", long}
	var out strings.Builder
	if err := o.Draw(&out, Screen{
		Coverage: &report.Coverage{Gaps: []string{long}}, Notes: [][2]string{note, note, note, note}, Next: "janitor clean",
		Disks: []report.Disk{{Path: long, Short: true}}, Growing: []growth.Growth{{Path: long}, {Path: long}}, Could: 1 << 30,
	}); err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")
	if len(lines) >= 40 || !strings.Contains(out.String(), "the busiest 2 of 7") || strings.Contains(out.String(), "\x1b") || slices.ContainsFunc(lines, func(l string) bool { return runewidth.StringWidth(l) > 80 }) {
		t.Errorf("%d lines:\n%s", len(lines), &out)
	}
}
