// Package scopestate is the kind of scope requests and work that was set aside.
// It imports only kind, the stores of internal/scope and what those import.
package scopestate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/scope/aside"
	"github.com/janitor/janitor/internal/scope/ledger"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/report"
)

// Kind is scope requests and work that was set aside. Both wait for a person.
var Kind = &kind.Kind{
	Name: aside.Kind, Doc: "scope requests and work that was set aside",
	About: aside.About, ScanRepo: scan, Removers: []*kind.Remover{aside.Remover}, NeverSwept: true,
}

func scan(_ context.Context, env *kind.Env, repo *kind.Repo) ([]kind.Item, error) {
	requests, requestErr := pending(env, repo)
	work, workErr := setAside(env, repo)
	return append(requests, work...), errors.Join(requestErr, workErr)
}

// waiting starts an item. One path may be in several, so each has an ID from its origin.
func waiting(repo *kind.Repo, rule, origin string, path store.Text) kind.Item {
	const idLength = 16
	return kind.Item{
		ID:   store.FileName(repo.Git.CommonDir + "\x00" + origin + "\x00" + string(path))[:idLength],
		Rule: rule, Target: string(path), Judgement: kind.Judgement{Severity: report.Medium, Effort: report.Trivial},
	}
}

func pending(env *kind.Env, repo *kind.Repo) (items []kind.Item, _ error) {
	requests, err := ledger.Of(repo.Git.CommonDir).Requests()
	for _, r := range requests {
		if r.State != ledger.Pending {
			continue
		}
		it := waiting(repo, "scope-request", r.ID, r.Path)
		it.Reason = fmt.Sprintf("request %s waits for a decision: %s", r.ID, r.Reason)
		it.Fix = kind.Advice("", "janitor", "scope", "approve", r.ID).Or(kind.Advice("", "janitor", "scope", "deny", r.ID))
		it.Details = map[string]string{"request": r.ID, "contract": string(r.Contract), "phase": r.Phase}
		it.SetAge(r.Time, env.Now)
		items = append(items, it)
	}
	return items, err
}

func setAside(env *kind.Env, repo *kind.Repo) (items []kind.Item, _ error) {
	st := repo.Store()
	sweeps, err := st.Open()
	for _, n := range sweeps {
		j, readErr := lasting(st, n)
		if readErr != nil && !fsx.Missing(readErr) && !errors.Is(readErr, store.ErrNotMine) {
			err = errors.Join(err, fmt.Errorf("cannot tell whether sweep %d holds someone's work: %w. To drop it: janitor trash empty %[1]d", n, readErr))
		}
		for _, e := range j.Entries {
			if e.Kind != aside.Kind || j.Restored[e.Slot] {
				continue
			}
			data, number := new(aside.Data), strconv.Itoa(n)
			_ = json.Unmarshal(e.Data, data) // Undo says what is damaged.
			it := waiting(repo, "set-aside", number, data.Path)
			it.Judged(report.Held, "out-of-scope work that scope commit set aside in sweep "+number)
			it.Fix = kind.Advice("restore it", "janitor", "undo", number).Or(kind.Advice("drop it", "janitor", "trash", "empty", number))
			it.Cost.Disk, it.Details = e.Size, map[string]string{"sweep": number, "worktree": string(data.WorkTree)}
			it.SetAge(j.Time, env.Now)
			items = append(items, it)
		}
	}
	return items, err
}

// lasting reads a sweep's entries only if it never expires.
func lasting(st store.Store, sweep int) (store.Journal, error) {
	if h, err := st.Header(sweep); err != nil || !h.Forever {
		return store.Journal{}, err
	}
	return st.Journal(sweep)
}
