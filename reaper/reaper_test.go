package reaper_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/reaper"
	"github.com/janitor/janitor/report"
)

func TestMain(m *testing.M) { testenv.Examples(m) }

func Example() {
	// A review left its diff behind two days ago.
	diff, then := filepath.Join(os.TempDir(), "cross-review-pr7.Ab12Cd"), time.Now().Add(-48*time.Hour)
	if os.WriteFile(diff, nil, 0o600) != nil || os.Chtimes(diff, then, then) != nil {
		log.Fatal("cannot write ", diff)
	}

	ctx := context.Background()
	plan, err := reaper.NewPlan(ctx, reaper.Options{}, "diffs")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(plan.Report().Findings[0].Action)
	result, err := plan.Apply(ctx, reaper.ApplyOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Findings[0].Action)
	undone, err := reaper.Undo(ctx, reaper.Options{}, result.Sweep)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(undone.Items[0].Outcome)
	// Output:
	// would-reap
	// reaped
	// restored
}

const old = 30 * time.Hour

func TestApplyCanOnlyShrinkThePlan(t *testing.T) {
	r := testenv.New(t).Repo("repo")
	r.Enter()
	dead, revived := r.ShellRun("1-Dead00", old), r.ShellRun("2-Revive", old)
	rewritten := r.Write(r.Tmp+"/cross-review-pr4.Orphan", "old")
	r.Age(old, rewritten)
	plan, err := reaper.NewPlan(t.Context(), reaper.Options{})
	r.Must(err)

	r.Age(0, revived.Marker)
	r.Write(rewritten, "new")
	later := r.ShellRun("3-Later0", old)
	result, err := plan.Apply(t.Context(), reaper.ApplyOptions{NoTrash: true})
	r.Must(err)
	r.Reaped(dead)
	r.Whole(revived, later)
	r.Stays(rewritten)
	for _, f := range result.Findings {
		if (f.Action == report.Reaped) != (f.Run == dead.Key) {
			t.Errorf("%s was %s", f.Target, f.Action)
		}
	}
	if _, err := plan.Apply(t.Context(), reaper.ApplyOptions{}); err == nil {
		t.Error("the plan was applied twice")
	}
}

func TestCancelledApplyReapsNothing(t *testing.T) {
	r := testenv.New(t).Repo("repo")
	r.Enter()
	run := r.ShellRun("1-Dead00", old)
	ctx, cancel := context.WithCancel(t.Context())
	plan, err := reaper.NewPlan(ctx, reaper.Options{})
	r.Must(err)
	cancel()
	if result, err := plan.Apply(ctx, reaper.ApplyOptions{}); err != nil || !result.Incomplete() {
		t.Errorf("%+v, %v", result, err)
	}
	r.Whole(run)
}

// A sweep that lost the race must not stand between undo and the one that won it.
func TestRacingSweepsLeaveOneToUndo(t *testing.T) {
	r := testenv.New(t).Repo("repo")
	r.Enter()
	run, orphan := r.ShellRun("1-Dead00", old), r.Write(r.Tmp+"/cross-review-pr4.Orphan", "x")
	r.Age(old, orphan)
	plans := make([]*reaper.Plan, 6)
	for i := range plans {
		var err error
		plans[i], err = reaper.NewPlan(t.Context(), reaper.Options{})
		r.Must(err)
	}
	var wg sync.WaitGroup
	for _, plan := range plans {
		wg.Go(func() {
			if result, err := plan.Apply(t.Context(), reaper.ApplyOptions{}); err != nil || result.Incomplete() {
				t.Errorf("%+v, %v", result, err)
			}
		})
	}
	wg.Wait()
	r.Reaped(run)
	_, err := reaper.Undo(t.Context(), reaper.Options{}, 0)
	r.Must(err)
	r.Whole(run)
	r.Stays(orphan)
	if undone, err := reaper.Undo(t.Context(), reaper.Options{}, 0); err == nil {
		t.Errorf("there was more to undo: %+v", undone)
	}
}
