package sweep

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/store"
)

// Search is [Log] with items: those of the sweep with this number, or else those whose target has the word, in any letter case.
func Search(ctx context.Context, env *kind.Env, word string) ([]Record, error) {
	number, _ := strconv.Atoi(word)
	word = strings.ToLower(word)
	return search(ctx, env, func(sweep int, target string) bool {
		return sweep == number || number == 0 && strings.Contains(strings.ToLower(target), word)
	}, number)
}

// Whereabouts returns the sweeps that took what typed names.
func Whereabouts(ctx context.Context, env *kind.Env, typed string) ([]Record, error) {
	t, err := parseTarget(typed)
	if err != nil {
		return nil, err
	}
	return search(ctx, env, func(_ int, target string) bool { return t.spells(target) }, 0)
}

// search leaves out the sweeps with no item that fits, but for the one with the number.
// Of a sweep that has left the trash, only the items that could not come back are on record.
func search(ctx context.Context, env *kind.Env, fits func(sweep int, target string) bool, number int) ([]Record, error) {
	items := map[int][]Trashed{}
	err := journals(env, func(pt *part, j store.Journal, _ store.Fate) {
		for _, e := range j.Entries {
			if target := pt.relocated(j.Header, string(e.Target)); !e.Final && fits(j.Sweep, target) {
				items[j.Sweep] = append(items[j.Sweep], Trashed{Kind: e.Kind, Target: target, Reason: e.Reason, Size: e.Size, OID: e.OID, Fate: fateOf(j, e)})
			}
		}
	})
	records, logErr := Log(ctx, env)
	for i := range records {
		r := &records[i]
		r.Items = items[r.Sweep]
		for _, loss := range r.Final {
			if listed := loss.Partly && r.State == store.Restorable; !listed && fits(r.Sweep, loss.Target) {
				r.Items = append(r.Items, Trashed{Kind: loss.Kind, Target: loss.Target, Reason: loss.Reason, Fate: "final"})
			}
		}
	}
	return slices.DeleteFunc(records, func(r Record) bool { return len(r.Items) == 0 && r.Sweep != number }), cmp.Or(logErr, err)
}

func fateOf(j store.Journal, e store.Entry) string {
	switch {
	case j.Restored[e.Slot]:
		return "restored"
	case j.Dropped[e.Slot]:
		return "dropped"
	}
	return ""
}

// byLastPart replaces a word by the target in the trash that ends in it. It is an error if several do.
func byLastPart(ctx context.Context, env *kind.Env, sweep int, t target) (target, error) {
	if strings.Contains(t.typed, "/") {
		return t, nil
	}
	records, _ := search(ctx, env, func(n int, target string) bool { // The undo says what cannot be read.
		return (sweep == 0 || n == sweep) && (path.Base(target) == t.typed || t.spells(target))
	}, 0)
	var targets []string
	for _, r := range records {
		for _, it := range r.Items {
			if it.Fate == "" && !slices.Contains(targets, it.Target) {
				targets = append(targets, it.Target)
			}
		}
	}
	switch {
	case len(targets) == 0 || slices.ContainsFunc(targets, t.spells):
		return t, nil
	case len(targets) > 1:
		return t, fault.Usage("%s is the name of several items in the trash. Give one or more of: %s", human.Word(t.typed), human.CommandLine(targets))
	}
	return parseTarget(targets[0])
}
