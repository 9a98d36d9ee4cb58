package sweep

import (
	"path/filepath"
	"sync"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/report"
)

// holder applies `keep`, the command and the setting, to the items of any kind.
// It reads a store's holds only when an item of that store is dead.
type holder struct {
	env    *kind.Env
	mu     sync.Mutex
	byRepo map[*kind.Repo]loadedHolds
}

type loadedHolds struct {
	holds store.Holds
	err   error
}

func newHolder(env *kind.Env) *holder { return &holder{env: env, byRepo: map[*kind.Repo]loadedHolds{}} }

// of returns a repository's holds, or for nil the user's.
func (h *holder) of(repo *kind.Repo) loadedHolds {
	h.mu.Lock()
	defer h.mu.Unlock()
	loaded, ok := h.byRepo[repo]
	if !ok {
		loaded.holds, loaded.err = storeOf(h.env, repo).Holds(h.env.Now)
		h.byRepo[repo] = loaded
	}
	return loaded
}

func storeOf(env *kind.Env, repo *kind.Repo) store.Store {
	if repo == nil {
		return env.User
	}
	return repo.Store()
}

func (h *holder) apply(it *kind.Item) {
	if it.Verdict != report.Dead {
		return
	}
	settings := h.env.Config
	if it.Home != nil {
		settings = it.Home.Config
	}
	if settings.Keeps(it.Target) || it.Run != "" && settings.Keeps(it.Run) {
		hold(it, "the setting keep covers it", "take it out of the setting keep")
		return
	}
	if it.Home != nil {
		h.applyFrom(it, it.Home)
	}
	// A ref's name means something only in its repository. Any other item may
	// have been kept from outside one, and may outlive its repository's marker.
	if it.Verdict == report.Dead && (it.Home == nil || filepath.IsAbs(it.Target)) {
		h.applyFrom(it, nil)
	}
}

func (h *holder) applyFrom(it *kind.Item, repo *kind.Repo) {
	loaded := h.of(repo)
	if loaded.err != nil {
		it.Judged(report.Unknown, loaded.err.Error())
		it.Severity, it.Effort, it.Fix = report.High, report.Small, "mend that file, or remove it to release every hold"
		return
	}
	for _, name := range [...]string{it.Target, it.Run} {
		held, ok := loaded.holds[name]
		if !ok {
			continue
		}
		why := "kept"
		if held.Restored {
			why = "restored by undo, and kept"
		}
		if !held.Until.IsZero() {
			why += " for another " + human.Duration(held.Until.Sub(h.env.Now))
		}
		hold(it, why, "janitor keep --release "+human.Quote(name))
		it.SetDue(held.Until)
		return
	}
}

// hold is only information: the user asked for it.
func hold(it *kind.Item, why, fix string) {
	it.Judged(report.Held, why+"; "+it.Reason)
	it.Severity, it.Effort, it.Fix = report.Info, report.Trivial, fix
}
