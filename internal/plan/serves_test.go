package plan

import (
	"testing"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/report"
)

func TestServes(t *testing.T) {
	serves := func(it *kind.Item) { it.Serves = []kind.Use{{By: "w", Reason: "it stays"}} }
	stack := func(name string, more ...option) *kind.Item {
		return item(name, session, append(more, serves, provides(kind.Resource(name)))...)
	}
	worktree := func(more ...option) *kind.Item { return item("/w", tree, append(more, provides("w"), usedBy("s"))...) }
	held := is(report.Held)
	for name, c := range map[string]struct {
		items []*kind.Item
		want  string
	}{
		"both go, the servant first": {items(stack("s"), worktree()), "goes goes<s"},
		"not scanned":                {items(stack("s")), "live"},
		"not asked for":              {items(stack("s"), worktree(of(unasked))), "live live"},
		"held":                       {items(stack("s"), worktree(held)), "held live"},
		"held, and in use":           {items(stack("s"), worktree(held, usedBy("x"))), "live live"},
		"in use":                     {items(stack("s"), worktree(usedBy("x"))), "live live"},
		"another servant stays":      {items(stack("s"), stack("t", held), worktree(usedBy("t"))), "live held live"},
		"a held servant of the live": {items(stack("s", held), worktree(is(report.Live))), "live live"},
	} {
		if got := fates(Resolve(Graph{Items: c.items}, holds, Policy{Purpose: ReapNamed, Kinds: kind.List{things}})); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
