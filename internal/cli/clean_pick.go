package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/picker"
	"github.com/janitor/janitor/internal/sweep"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/report"
)

// pickable is a row of the picker and the items that it stands for.
type pickable struct {
	picker.Row
	items []*kind.Item
}

// choicesOf lists what is dead or held, biggest first. What the user has kept is not offered.
func choicesOf(env *kind.Env, plan *sweep.Plan, home string) (all []*pickable) {
	type group struct {
		repo, run string
		verdict   report.Verdict
	}
	groups := map[group]*pickable{}
	for it := range plan.Items {
		if !plan.Reapable(it) && (it.Verdict != report.Held || it.Severity == report.Info) {
			continue
		}
		about, g := env.Kinds.Named(it.Kind).About, group{it.Repo, it.Run, it.Verdict}
		if first := groups[g]; first != nil && about.Group != "" {
			first.Size, first.items = first.Size+it.Size, append(first.items, it)
			continue
		}
		c := &pickable{rowOf(it, about, home), []*kind.Item{it}}
		if all = append(all, c); it.Run != "" && about.Group != "" {
			groups[g] = c
		}
	}
	countOnce(all)
	slices.SortStableFunc(all, func(a, b *pickable) int { return cmp.Compare(b.Size, a.Size) })
	return all
}

// countOnce takes the size of a row out of that of the worktree that it lies in.
func countOnce(all []*pickable) {
	byTarget := make(map[string]*pickable, len(all))
	for _, c := range all {
		byTarget[c.items[0].Target] = c
	}
	for _, c := range all {
		if outer := byTarget[c.items[0].Details["worktree"]]; outer != nil && outer != c {
			outer.Size = max(outer.Size-c.Size, 0)
		}
	}
}

func rowOf(it *kind.Item, about report.About, home string) picker.Row {
	r := picker.Row{Kind: it.Kind, Name: it.Target, Reason: it.Reason, Size: it.Size, Memory: about.Memory}
	r.Final = about.Memory || it.Remover != nil && it.Remover.Final != ""
	if it.Run != "" && about.Group != "" {
		r.Kind, r.Name = about.Group, it.Run
	}
	if command := it.Details["command"]; command != "" {
		r.Name += " " + runewidth.Truncate(command, 30, "…")
	}
	if it.Repo != "" && !strings.HasPrefix(r.Name, "/") {
		r.Name = git.MainDir(it.Repo) + " " + strings.TrimPrefix(r.Name, git.Heads)
	}
	if it.Age > 0 {
		r.Age = human.Duration(time.Duration(it.Age) * time.Second)
	}
	if it.Verdict == report.Held {
		r.Warning = "Held: it may be wanted. Ticking takes it by force."
	}
	r.Name, r.Reason = human.Show(r.Name, home), human.Show(r.Reason, home)
	return r
}

// statusInterrupted is a shell's for Ctrl-C.
const statusInterrupted = 130

func (a *app) pick(ctx context.Context, choices []*pickable) (map[*kind.Item]bool, error) {
	rows := make([]picker.Row, len(choices))
	for i, c := range choices {
		rows[i] = c.Row
	}
	picked, err := picker.Pick(ctx, a.stdin, a.stdout, rows, a.tableOptions().Color)
	if errors.Is(err, picker.ErrInterrupted) {
		return nil, fault.WithStatus(statusInterrupted, err)
	}
	chosen := map[*kind.Item]bool{}
	for _, i := range picked {
		for _, it := range choices[i].items {
			chosen[it] = true
		}
	}
	return chosen, err
}
