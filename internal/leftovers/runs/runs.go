// Package runs has the three kinds that make up a review run: markers, refs
// and diffs. They are one package because they share one verdict.
// It imports only kind, remove, lease and what those import.
package runs

import (
	"fmt"
	"time"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/run/lease"
	"github.com/janitor/janitor/report"
)

// share gives an item the verdict on its run. A nil marker is a run that has none.
func share(it *kind.Item, m *lease.Marker, repo *kind.Repo, now time.Time) {
	j := lease.Judge(m, repo.Config.Runs.TTL.Duration, now)
	it.Judged(j.Verdict, j.Reason)
	it.SetDue(j.Due)
	if m == nil {
		return
	}
	if j.Verdict == report.Unknown {
		it.Fix = "if the run is over: janitor run end " + it.Run
	}
	if m.Owner != nil {
		it.Owner = fmt.Sprintf("pid %d on %s", m.Owner.PID, m.Owner.Host)
	}
	if m.Err == nil {
		it.SetAge(m.Info.ModTime(), now)
	}
}

// unreadable is the verdict on an item whose markers cannot be listed.
func unreadable(it *kind.Item, err error) {
	it.Judged(report.Unknown, err.Error())
	it.Fix = "make that readable; until then nothing that it may protect is reaped"
}

// keyOf is the run of an item that a scan or the journal has named one for.
func keyOf(it *kind.Item) lease.Key {
	key, _ := lease.ParseKey(it.Run)
	return key
}

// renew gives an item's run a fresh lease.
func renew(job *kind.Job, it *kind.Item) error {
	key, ok := lease.ParseKey(it.Run)
	if !ok || job.Repo == nil {
		return fmt.Errorf("the journal is damaged: %q is not a run of a repository", it.Run)
	}
	return lease.Renew(job.Repo.Git.CommonDir, key)
}
