package plan

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/report"
)

var (
	process = &kind.Remover{Stage: kind.StageProcesses, Kills: true}
	session = &kind.Remover{Stage: kind.StageSessions, Kills: true}
	tree    = &kind.Remover{Stage: kind.StageTrees}
	ref     = &kind.Remover{Stage: kind.StageRefs}
	anchor  = &kind.Remover{Stage: kind.StageAnchors}

	things = &kind.Kind{Name: "things", Removers: []*kind.Remover{process, session, tree, ref, anchor}, MightUse: (*kind.Item).Anchor}
	// optional is a kind whose switch is off, and unasked one that no policy wants.
	optional = &kind.Kind{Name: "optional", Removers: things.Removers, Enabled: func(*config.Config) bool { return false }}
	unasked  = &kind.Kind{Name: "unasked", Removers: things.Removers}
)

type option func(*kind.Item)

// item is dead unless an option says otherwise. A target with a slash is its path too.
func item(target string, by *kind.Remover, options ...option) *kind.Item {
	it := &kind.Item{Kind: things, Target: target, Remover: by, Config: config.Default()}
	it.Judged(report.Dead, "old")
	if strings.HasPrefix(target, "/") {
		it.Path = strings.TrimSuffix(target, "'")
	}
	for _, o := range options {
		o(it)
	}
	return it
}

func is(v report.Verdict) option         { return func(it *kind.Item) { it.Verdict = v } }
func of(k *kind.Kind) option             { return func(it *kind.Item) { it.Kind = k } }
func provides(r ...kind.Resource) option { return func(it *kind.Item) { it.Provides = r } }
func shares(r ...kind.Resource) option   { return func(it *kind.Item) { it.Shares = r } }
func costs(disk, memory int64) option {
	return func(it *kind.Item) { it.Cost = kind.Cost{Disk: disk, Memory: memory} }
}
func usedBy(r kind.Resource) option {
	return func(it *kind.Item) { it.UsedBy = append(it.UsedBy, kind.Use{By: r, Reason: "used"}) }
}
func waits(it *kind.Item)                  { it.Verdict, it.Due = report.Live, 1 }
func part(it *kind.Item)                   { it.Part = true }
func inRun(it *kind.Item)                  { it.Owner.Run = "1-Ab12Cd" }
func items(all ...*kind.Item) []*kind.Item { return all }

// holds keeps the targets that say so, and cannot tell of those that say that.
func holds(it *kind.Item) (*kind.Hold, error) {
	switch {
	case strings.HasSuffix(it.Target, "kept"):
		return &kind.Hold{Why: "kept"}, nil
	case strings.HasSuffix(it.Target, "keeper"):
		return &kind.Hold{Why: "a file in it is kept", Inside: true}, nil
	case strings.HasSuffix(it.Target, "unreadable"):
		return nil, errors.New("damaged")
	}
	return nil, nil
}

func keys(all []*kind.Item, target string) map[kind.Key]bool {
	i := slices.IndexFunc(all, func(it *kind.Item) bool { return it.Target == target })
	if i < 0 {
		return nil
	}
	return map[kind.Key]bool{all[i].Key(): true}
}

// fates has a word for each node: "goes", with what it follows after a "<"; "with:" and its taker; or its verdict.
func fates(p *Plan) string {
	var words []string
	for _, n := range p.Nodes {
		word := string(n.Verdict)
		if n.With != nil {
			word = "with:" + n.With.Target
		} else if n.Goes {
			word = "goes"
		}
		for _, needed := range n.Needs {
			word += "<" + needed.Target
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func TestResolve(t *testing.T) {
	live, held, unknown, foreign := is(report.Live), is(report.Held), is(report.Unknown), is(report.Foreign)
	for name, c := range map[string]struct {
		items           []*kind.Item
		purpose         Purpose
		kill, failed    bool
		forced, skipped string
		want            string
	}{
		"own verdicts stand":         {items: items(item("a", ref), item("b", ref, live), item("c", ref, held), item("d", nil)), want: "goes live held dead"},
		"a hold":                     {items: items(item("kept", ref), item("unreadable", ref), item("b-kept", ref, live)), want: "held unknown live"},
		"the outermost takes":        {items: items(item("/a/b/c", tree), item("/a", tree), item("/a/b", tree), item("/ab", tree)), want: "with:/a goes with:/a goes"},
		"live contents":              {items: items(item("/a", tree), item("/a/b", tree), item("/a/b/c", tree, waits)), want: "live live live"},
		"held contents":              {items: items(item("/a", tree), item("/a/b", tree, held), item("/a/c", tree)), want: "held held goes"},
		"unknown contents":           {items: items(item("/a", tree), item("/a/b", tree, unknown)), forced: "/a", want: "unknown unknown"},
		"foreign contents":           {items: items(item("/a", tree), item("/a/link", nil, foreign)), want: "goes with:/a"},
		"a part has no clock":        {items: items(item("/a", tree), item("/a/b", tree, waits, part)), want: "goes with:/a"},
		"a part that is used":        {items: items(item("/a", tree), item("/a/b", tree, part, usedBy(""))), want: "live live"},
		"force passes the clock":     {items: items(item("/a", tree), item("/a/b", tree, waits), item("/a/c", tree, held)), forced: "/a", want: "goes with:/a with:/a"},
		"force passes no life":       {items: items(item("/a", tree), item("/a/b", tree, live)), forced: "/a", want: "live live"},
		"kept inside":                {items: items(item("/a", tree), item("/a/kept", tree, waits, part), item("/a/b", tree)), forced: "/a", want: "held live goes"},
		"kept around":                {items: items(item("/kept", tree, live), item("/kept/b", tree)), want: "live held"},
		"kept beside":                {items: items(item("/keeper", tree), item("/keeper/b", tree)), want: "held goes"},
		"unwanted contents":          {items: items(item("/a", tree), item("/a/b", tree, live, of(unasked))), want: "live live"},
		"one path, the first lives":  {items: items(item("/a", tree, live), item("/a'", tree)), want: "live live"},
		"one path, the second lives": {items: items(item("/a", tree), item("/a'", tree, live)), want: "live live"},

		"a chain of users":                  {items: items(item("b", ref, usedBy("w")), item("/w", tree, provides("w"), usedBy("p")), item("p", process, provides("p"))), want: "goes</w goes<p goes"},
		"a chain that is kept":              {items: items(item("b", ref, usedBy("w")), item("/w", tree, provides("w"), usedBy("p")), item("kept", process, provides("p"))), want: "live live held"},
		"one user stays":                    {items: items(item("/w", tree, usedBy("p"), usedBy("q")), item("p", process, provides("p"))), want: "live goes"},
		"a user that is not asked for":      {items: items(item("/w", tree, usedBy("p")), item("p", process, provides("p"), of(unasked))), want: "live dead"},
		"a user that goes too late":         {items: items(item("/w", tree, usedBy("r")), item("r", ref, provides("r"))), want: "live goes"},
		"users of each other":               {items: items(item("p", process, provides("p"), usedBy("q")), item("q", process, provides("q"), usedBy("p"))), want: "goes<q goes<p"},
		"users of each other, and one more": {items: items(item("p", process, provides("p"), usedBy("q")), item("q", process, provides("q"), usedBy("p"), usedBy("x"))), want: "live live"},
		"use outranks doubt":                {items: items(item("a", ref, unknown, usedBy("")), item("b", ref, foreign, usedBy(""))), want: "live foreign"},
		"all that share it go":              {items: items(item("/w", tree, usedBy("s")), item("a", session, shares("s")), item("b", session, shares("s"))), want: "goes<a<b goes goes"},
		"one that shares it stays":          {items: items(item("/w", tree, usedBy("s")), item("a", session, shares("s")), item("b", session, shares("s"), live)), want: "live goes live"},
		"what runs in a session":            {items: items(item("s", session, provides("1", "2", "3")), item("p", process, provides("2"), live, part), item("q", process, provides("3"), part)), want: "goes with:s goes"},
		"a kept process":                    {items: items(item("s", session, provides("1")), item("kept", process, provides("1"), part)), want: "held held"},

		"a run goes whole":          {items: items(item("m", anchor, inRun), item("r", ref, inRun)), want: "goes goes"},
		"a run with a part unknown": {items: items(item("m", anchor, inRun), item("r", ref, inRun, unknown), item("other", anchor)), want: "dead unknown goes"},
		"a run with a part skipped": {items: items(item("m", anchor, inRun), item("r", ref, inRun)), skipped: "r", want: "dead dead"},
		"a failed scan":             {items: items(item("m", anchor), item("r", ref)), failed: true, want: "unknown goes"},

		"a switch":              {items: items(item("a", ref, of(optional)), item("b", ref)), purpose: ReapEnabled, want: "held goes"},
		"a kind that is named":  {items: items(item("a", ref, of(optional))), purpose: ReapNamed, want: "goes"},
		"clean kills nothing":   {items: items(item("p", process, of(optional), provides("p")), item("/w", tree, usedBy("p")), item("a", ref, of(optional))), purpose: Clean, want: "held live goes"},
		"clean is told to kill": {items: items(item("p", process, of(optional)), item("q", process)), purpose: Clean, kill: true, want: "goes goes"},
	} {
		g := Graph{Items: c.items}
		if c.failed {
			g.Failures = []Failure{{Kind: things, Err: errors.New("it cannot be listed")}}
		}
		var before []kind.Judgement
		for _, it := range c.items {
			before = append(before, it.Judgement)
		}
		policy := Policy{Purpose: c.purpose, Kinds: kind.List{things, optional}, Kill: c.kill, Forced: keys(c.items, c.forced), Skipped: keys(c.items, c.skipped)}
		if got := fates(Resolve(g, holds, policy)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
		if !slices.EqualFunc(c.items, before, func(it *kind.Item, j kind.Judgement) bool { return it.Judgement == j }) {
			t.Errorf("%s: an item's own judgement was changed", name)
		}
	}
}

func TestEachByteCountsOnce(t *testing.T) {
	p := Resolve(Graph{Items: items(
		item("/dead", tree, costs(1000, 0)), item("/dead/out", tree, costs(900, 0)),
		item("/held", tree, costs(100, 0), is(report.Held)), item("/held/web", tree, costs(70, 0), of(unasked)), item("/held/web/out", tree, costs(60, 0)),
		item("s", session, costs(0, 10), provides("1", "2"), is(report.Live)), item("p", process, costs(0, 7), provides("2")),
	)}, holds, Policy{Kinds: kind.List{things}})
	want := []report.Sum{{Name: "all", Items: 6, Disk: 1100, DeadDisk: 1060, Memory: 10, DeadMemory: 7}}
	if got := SumsBy(slices.Collect(p.Wanted), func(*Node) string { return "all" }); !slices.Equal(got, want) {
		t.Errorf("the sums are %+v, want %+v", got, want)
	}
	totals := []report.Total{
		{Kind: "things", Verdict: report.Dead, Count: 4, Bytes: 1060}, {Kind: "things", Verdict: report.Held, Count: 1, Bytes: 40}, {Kind: "things", Verdict: report.Live, Count: 1},
	}
	if got := p.Totals(); !slices.Equal(got, totals) {
		t.Errorf("the totals are %+v, want %+v", got, totals)
	}
}

func TestHoldsAreAskedOnlyOfWhatWouldGo(t *testing.T) {
	var asked []string
	Resolve(Graph{Items: items(item("/live", tree, is(report.Live)), item("/other", tree, of(unasked)), item("/dead", tree))},
		func(it *kind.Item) (*kind.Hold, error) {
			asked = append(asked, it.Target)
			return nil, nil
		}, Policy{Kinds: kind.List{things}})
	if !slices.Equal(asked, []string{"/dead"}) {
		t.Errorf("asked of %q", asked)
	}
}
