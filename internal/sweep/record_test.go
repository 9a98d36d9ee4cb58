package sweep_test

import (
	"context"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sweep"
)

// The crash test meets this moment only by chance.
func TestTheRecordComesFirst(t *testing.T) {
	n := newNursery(t)
	toy := n.toy("old", 48*time.Hour)
	var seen store.Journal
	var err error
	plain := unlink.Remove
	t.Cleanup(func() { unlink.Remove = plain })
	unlink.Remove = func(ctx context.Context, job *kind.Job, items []*kind.Item) {
		seen, err = job.Env.User.Journal(job.Sweep)
		plain(ctx, job, items)
	}
	n.apply(n.plan(sweep.Ask{Names: []string{"toys"}}))
	n.Gone(toy)
	if err != nil || len(seen.Entries) != 1 || string(seen.Entries[0].Target) != toy {
		t.Errorf("just before the removal, the journal had %+v: %v", seen.Entries, err)
	}
}
