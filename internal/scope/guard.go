package scope

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/scope/ledger"
	"github.com/janitor/janitor/internal/scope/tree"
)

// allowance is how many pushes of a file get only a warning.
func allowance() int {
	switch strings.ToLower(strings.TrimSpace(os.Getenv("EGG_TASK_FILE_RESTRICTIONS_ENFORCE"))) {
	case "true", "1", "yes":
		return 0
	}
	if n, err := strconv.Atoi(strings.TrimSpace(os.Getenv("EGG_TASK_FILE_WARN_THRESHOLD"))); err == nil && n >= 0 {
		return n
	}
	return 1
}

// ruling is what becomes of one ref's stray files.
type ruling struct {
	*update
	warned, blocked []string
}

// Guard judges a push from the input of its hook, and writes what the pusher
// must know. remoteName is empty on the server. Any error refuses the push.
func (p *Project) Guard(ctx context.Context, remoteName, input string, out io.Writer) error {
	updates, err := parseUpdates(input, remoteName)
	if err != nil || len(updates) == 0 {
		return err
	}
	if remoteName == "" {
		p.Repo = tree.Quarantined(p.Repo.Repo)
		p.Repo.WorkTree = "" // A server's checkout is not what it has accepted.
	}
	if err := p.examineAll(ctx, remoteName, updates); err != nil {
		return err
	}
	var rulings []ruling
	if p.ledger().HasWarnings() || slices.ContainsFunc(updates, func(u *update) bool { return len(u.strays) > 0 }) {
		err = p.ledger().ChangeWarnings(ctx, func(warnings []ledger.Warning) []ledger.Warning {
			warnings, rulings = judge(p.confirm(ctx, warnings, updates), updates, allowance())
			return warnings
		})
	}
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(updates, func(u *update) bool { return u.scope != nil && u.scope.Unrestricted != "" }); i >= 0 {
		fmt.Fprintln(out, "janitor: unrestricted:", human.Escape(updates[i].scope.Unrestricted))
	}
	for _, r := range rulings {
		p.explain(out, r, refused(rulings))
	}
	if refused(rulings) {
		return fault.Silent(fault.StatusNegative)
	}
	return nil
}

func (p *Project) examineAll(ctx context.Context, remoteName string, updates []*update) (err error) {
	if p.opts.role() != coder {
		// No contract is read, so that another role can push the mending of a corrupt one.
		updates[0].scope, err = p.build(nil)
		return err
	}
	r, err := p.remote(ctx, remoteName)
	if err != nil {
		return err
	}
	for _, u := range updates {
		if err := p.examine(ctx, r, u); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(updates, func(u *update) bool { return u.scope != nil }) || slices.ContainsFunc(updates, (*update).touchesProtected) {
		return nil
	}
	// The work tree's contract widens nothing, but one that cannot be read is not passed over.
	doc, err := p.readDisk()
	if doc != nil {
		_, err = p.build(doc)
	}
	return err
}

func (u *update) touchesProtected() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(u.strays)), u.scope.Protects)
}

// attempt is a file in any of the pushes that start from one value of a ref. At most one of those arrives.
type attempt struct {
	key  ledger.Key
	from ledger.Push
}

func attemptOf(key ledger.Key, push ledger.Push) attempt {
	push.New = ""
	return attempt{key, push}
}

// confirm settles the warnings of earlier pushes to refs that have moved since,
// which shows whether those arrived. One that did not is forgotten.
func (p *Project) confirm(ctx context.Context, warnings []ledger.Warning, updates []*update) (kept []ledger.Warning) {
	lost, seen := map[ledger.Push]bool{}, map[attempt]bool{}
	for _, w := range warnings {
		earlier := w.Unconfirmed
		i := slices.IndexFunc(updates, func(u *update) bool {
			return u.Remote == earlier.Remote && u.Ref == earlier.Ref && u.Old != earlier.Old
		})
		if i < 0 {
			kept = append(kept, w)
			continue
		}
		if _, known := lost[earlier]; !known {
			// Where git cannot tell, the warning stands.
			shared, err := p.Repo.MergeBase(ctx, earlier.New, updates[i].Old)
			lost[earlier] = err == nil && shared != "" && shared != earlier.New
		}
		if a := attemptOf(w.Key, earlier); !lost[earlier] && !seen[a] {
			kept, seen[a] = append(kept, ledger.Warning{Key: w.Key}), true
		}
	}
	return kept
}

// count leaves out the earlier tries of the push at hand, which have not arrived.
func count(warnings []ledger.Warning, updates []*update) map[ledger.Key]int {
	counts, seen := map[ledger.Key]int{}, map[attempt]bool{}
	for _, w := range warnings {
		a := attemptOf(w.Key, w.Unconfirmed)
		retried := slices.ContainsFunc(updates, func(u *update) bool { return attemptOf(w.Key, u.Push) == a })
		if w.Unconfirmed == (ledger.Push{}) || !retried && !seen[a] {
			counts[w.Key]++
		}
		seen[a] = true
	}
	return counts
}

// judge rules on each stray file, and adds the new warnings unless the push is refused.
func judge(warnings []ledger.Warning, updates []*update, allowance int) (_ []ledger.Warning, rulings []ruling) {
	counts := count(warnings, updates)
	added := slices.Clip(warnings)
	once := map[ledger.Key]bool{}
	for _, u := range updates {
		r := ruling{update: u}
		for _, name := range slices.Sorted(maps.Keys(u.strays)) {
			switch key := u.scope.key(name); {
			case u.strays[name] && counts[key] > 0: // Heeding a warning is no offence.
			case u.scope.Protects(name) || counts[key] >= allowance:
				r.blocked = append(r.blocked, name)
			case !once[key]:
				r.warned, once[key] = append(r.warned, name), true
				added = append(added, ledger.Warning{Key: key, Unconfirmed: u.Push})
			}
		}
		if len(r.warned)+len(r.blocked) > 0 {
			rulings = append(rulings, r)
		}
	}
	if refused(rulings) {
		return warnings, rulings
	}
	return added, rulings
}

func refused(rulings []ruling) bool {
	return slices.ContainsFunc(rulings, func(r ruling) bool { return len(r.blocked) > 0 })
}
