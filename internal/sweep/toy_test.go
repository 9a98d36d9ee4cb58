package sweep_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/leftovers"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sweep"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

func TestMain(m *testing.M) { testenv.Library(m) }

// The toy kind is symlinks named toy-* in a temp dir. This file is all that there is of it.

type toySettings struct {
	Reap bool            `toml:"reap" repo:"stricter"`
	TTL  config.Duration `toml:"ttl" repo:"stricter"`
}

var toySection = &config.Section[toySettings]{Key: "toys", Default: func() toySettings {
	return toySettings{TTL: config.Duration{Duration: 24 * time.Hour}}
}}

type toyData struct {
	LeadsTo store.Text `json:"leads_to"`
}

func (d *toyData) Check() error {
	if d.LeadsTo == "" {
		return errors.New("it leads nowhere")
	}
	return nil
}

var unlink = &kind.Remover{
	Name: "toy", Stage: kind.StageFiles, NewData: func() kind.Payload { return new(toyData) },
	Remove: func(_ context.Context, _ *kind.Job, items []*kind.Item) {
		for _, it := range items {
			it.Finish(kind.Removed, os.Remove(it.Target))
		}
	},
	Restore: func(_ context.Context, _ *kind.Job, items []*kind.Item) {
		for _, it := range items {
			it.Finish(kind.Restored, os.Symlink(string(it.Data.(*toyData).LeadsTo), it.Target))
		}
	},
}

var toys = &kind.Kind{
	Name: "toys", Doc: "toys", About: report.About{Impact: "Someone may trip over one."},
	Settings: []config.Part{toySection}, Removers: []*kind.Remover{unlink},
	Enabled: func(c *config.Config) bool { return toySection.In(c).Reap },
	ScanMachine: func(_ context.Context, env *kind.Env) ([]kind.Item, error) {
		items, err := named(env, "toy-")
		for i := range items {
			it := &items[i]
			to, _ := os.Readlink(it.Target)
			it.Remover, it.Data, it.Provides = unlink, &toyData{store.Text(to)}, []kind.Resource{kind.Resource(it.Target)}
			it.Judged(report.Dead, "it is old")
			if env.Now.Sub(it.File.ModTime()) < env.IdleLimit(it.Target, toySection.In(env.Config).TTL.Duration) {
				it.Judged(report.Live, "it is new")
			}
		}
		return items, err
	},
}

// boxes are files named box-*, each in use for as long as the toy of that name is there.
var boxes = &kind.Kind{
	Name: "boxes", Removers: []*kind.Remover{unbox},
	ScanMachine: func(_ context.Context, env *kind.Env) ([]kind.Item, error) {
		items, err := named(env, "box-")
		for i := range items {
			it := &items[i]
			it.Remover = unbox
			it.Judged(report.Dead, "nobody wants it")
			if toy := strings.Replace(it.Target, "box-", "toy-", 1); fsx.Exists(toy) {
				it.UsedBy = []kind.Use{{By: kind.Resource(toy), Reason: "its toy stays"}}
			}
		}
		return items, err
	},
}

var unbox = &kind.Remover{Name: "box", Stage: kind.StageTrees, Remove: remove.Files, Restore: remove.RestoreFiles}

func named(env *kind.Env, prefix string) ([]kind.Item, error) {
	dir := env.Config.Temps()[0]
	names, err := env.Names(dir, prefix)
	return env.AppendFiles(nil, dir, names), err
}

type nursery struct{ *testenv.Repo }

func newNursery(t *testing.T) nursery {
	r := testenv.New(t).Repo("repo")
	r.Enter()
	return nursery{r}
}

func (n nursery) toy(name string, age time.Duration) string {
	path := filepath.Join(n.Tmp, "toy-"+name)
	n.Must(os.Symlink("to \xff"+name, path))
	n.Age(age, path)
	return path
}

func (n nursery) open() *kind.Env {
	env, err := sweep.Open(n.T.Context(), sweep.Options{Kinds: append(leftovers.OfRuns(), boxes, toys)})
	n.Must(err)
	return env
}

func (n nursery) plan(ask sweep.Ask) *sweep.Plan {
	plan, err := sweep.Prepare(n.T.Context(), n.open(), ask)
	n.Must(err)
	return plan
}

func (n nursery) apply(plan *sweep.Plan) {
	if r, err := plan.Apply(n.T.Context(), sweep.ApplyOptions{}); err != nil || r.Incomplete() {
		n.T.Fatalf("%v %+v", err, r)
	}
}

func TestAKindNeedsNothingButItsOwnFile(t *testing.T) {
	n := newNursery(t)
	older, newer := n.toy("older", 5*time.Hour), n.toy("newer", time.Hour)
	n.Config("[toys]\nttl = '2h'")
	var document strings.Builder
	n.Must(sweep.Scan(t.Context(), n.open(), kind.List{toys}).Audit(false).Write(&document, report.Options{Format: report.Markdown}))
	if text := document.String(); !strings.Contains(text, "toy-older") || strings.Contains(text, "toy-newer") ||
		!strings.Contains(text, "trip over") || !strings.Contains(text, "janitor reap toys") {
		t.Errorf("the audit is %s", text)
	}
	n.apply(n.plan(sweep.Ask{}))
	t.Setenv("JANITOR_TOYS_REAP", "true")
	n.Write(".janitor.toml", "toys.ttl = '6h'")
	n.apply(n.plan(sweep.Ask{}))
	n.Stays(older)

	n.Write(".janitor.toml", "toys.ttl = '1s'")
	n.apply(n.plan(sweep.Ask{}))
	n.Gone(older)
	n.Stays(newer)
	n.apply(n.plan(sweep.Ask{Names: []string{newer}, Force: true}))
	n.Gone(newer)

	_, err := sweep.Undo(t.Context(), n.open(), 1)
	if to, _ := os.Readlink(older); err != nil || to != "to \xffolder" {
		t.Errorf("undo gave a link to %q: %v", to, err)
	}
	n.Config("toys.tll = '2h'")
	if _, err := sweep.Open(t.Context(), sweep.Options{Kinds: kind.List{toys}}); err == nil || !strings.Contains(err.Error(), "Did you mean toys.ttl?") {
		t.Errorf("a mistyped key gave %v", err)
	}
}

func TestWhatNeedsAnotherItemGoesOnlyWithIt(t *testing.T) {
	n := newNursery(t)
	toy, box := map[string]string{}, map[string]string{}
	for _, name := range []string{"left", "kept", "taken"} {
		toy[name], box[name] = n.toy(name, 48*time.Hour), n.Write(n.Tmp+"/box-"+name, "")
	}
	n.apply(n.plan(sweep.Ask{Names: []string{"boxes"}}))
	n.Stays(box["taken"])

	plan := n.plan(sweep.Ask{Names: []string{"boxes", "toys"}}).Select(func(f report.Finding) bool { return f.Target != toy["left"] })
	for _, f := range plan.DryRun().Findings {
		if f.Target == box["left"] || f.Kind == "boxes" && f.Fix != "janitor reap boxes toys" {
			t.Errorf("the plan has %+v", f)
		}
	}
	_, err := sweep.Keep(t.Context(), n.open(), toy["kept"], 0)
	n.Must(err)
	n.apply(plan)
	n.Stays(toy["left"], box["left"], toy["kept"], box["kept"])
	n.Gone(toy["taken"], box["taken"])
}

func TestAnItemStaysIfItsUserCouldNotBeRemoved(t *testing.T) {
	n := newNursery(t)
	n.toy("stuck", 48*time.Hour)
	box, free := n.Write(n.Tmp+"/box-stuck", ""), n.Write(n.Tmp+"/box-free", "")
	plain := unlink.Remove
	t.Cleanup(func() { unlink.Remove = plain })
	unlink.Remove = func(_ context.Context, _ *kind.Job, items []*kind.Item) {
		kind.FailAll(items, errors.New("it will not go"))
	}
	_, err := n.plan(sweep.Ask{Names: []string{"boxes", "toys"}}).Apply(t.Context(), sweep.ApplyOptions{})
	n.Must(err)
	n.Stays(box)
	n.Gone(free)
}

func TestSelectKeepsAMarkerUntilItsRunIsGone(t *testing.T) {
	n := newNursery(t)
	part, whole := n.ShellRun("1-Part00", 48*time.Hour), n.ShellRun("2-Whole0", 48*time.Hour)
	n.apply(n.plan(sweep.Ask{}).Select(func(f report.Finding) bool { return f.Target != part.Diff }))
	n.Stays(part.Diff, part.Marker)
	n.Reaped(whole)
	if !n.open().Repos[0].Store().Stamped(store.LastGoodSweep).IsZero() {
		t.Error("a part of a plan counts as the last good sweep")
	}
}
