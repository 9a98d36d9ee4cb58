package reaper

import (
	"context"

	"github.com/janitor/janitor/internal/sweep"
	"github.com/janitor/janitor/report"
)

// Outcome is what an undo did with one item.
type Outcome string

// The outcomes.
const (
	Restored Outcome = "restored"
	// Skipped is an item that there was no need, or no way, to bring back.
	Skipped Outcome = "skipped"
	// Failed is an item that stays in the trash for another try.
	Failed Outcome = "failed"
)

// Undone is the result of an undo.
type Undone struct {
	Sweep int          `json:"sweep"`
	Items []UndoneItem `json:"items"`
}

// UndoneItem is one item of an undone sweep.
type UndoneItem struct {
	Kind    string  `json:"kind"`
	Target  string  `json:"target"`
	Outcome Outcome `json:"outcome"`
	// Reason is set unless the item was restored.
	Reason string `json:"reason,omitempty"`
}

// Undo restores the sweep with this number, or with 0 the latest that reaped
// something and has not been undone. It overwrites nothing, and gives what it
// restores a fresh lease. If it got part of the way, there is a result beside
// the error.
func Undo(ctx context.Context, opts Options, sweepNumber int) (*Undone, error) {
	env, err := opts.open(ctx)
	if err != nil {
		return nil, err
	}
	number, items, err := sweep.Undo(ctx, env, sweepNumber)
	if len(items) == 0 && err != nil {
		return nil, err
	}
	outcomes := map[report.Action]Outcome{report.Reaped: Restored, report.Kept: Skipped, report.Failed: Failed}
	result := &Undone{number, make([]UndoneItem, len(items))}
	for i, it := range items {
		result.Items[i] = UndoneItem{it.Kind, it.Target, outcomes[it.Action], it.Reason}
		if it.Action == report.Reaped {
			result.Items[i].Reason = ""
		}
	}
	return result, err
}
