package reaper

import (
	"context"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sweep"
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
	// Sweep is the latest that anything came from.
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
	// Sweep is set if the item is from an earlier sweep than the result's.
	Sweep int `json:"sweep,omitempty"`
}

// Undo restores the sweep with this number, or with 0 the latest that reaped
// something and has not been undone. It overwrites nothing, and gives what it
// restores a fresh lease. If it got part of the way, there is a result beside
// the error.
func Undo(ctx context.Context, opts Options, sweepNumber int) (*Undone, error) {
	env, err := opts.open(ctx, nil)
	if err != nil {
		return nil, err
	}
	undone, err := sweep.Undo(ctx, env, sweepNumber)
	return resultOf([]sweep.Undone{undone}, err)
}

// UndoTargets is [Undo] for only the named items: from that sweep, or with 0 each
// from the latest that has it. The rest stays in the trash. A run's marker comes
// back with any item of its run, and stands for them all.
func UndoTargets(ctx context.Context, opts Options, sweepNumber int, targets ...string) (*Undone, error) {
	if len(targets) == 0 {
		return nil, fault.Usage("no target is named: give one from the trash, or undo the whole sweep")
	}
	env, err := opts.open(ctx, targets)
	if err != nil {
		return nil, err
	}
	return resultOf(sweep.UndoTargets(ctx, env, sweepNumber, targets))
}

func resultOf(sweeps []sweep.Undone, err error) (*Undone, error) {
	outcomes := map[kind.State]Outcome{kind.Restored: Restored, kind.Spared: Skipped, kind.Failed: Failed}
	result := &Undone{Items: []UndoneItem{}}
	for _, s := range sweeps {
		result.Sweep = max(result.Sweep, s.Sweep)
		for _, it := range s.Items {
			item := UndoneItem{Kind: it.Kind.Name, Target: it.Target, Outcome: outcomes[it.State()], Reason: it.Outcome().Reason}
			if s.Sweep != result.Sweep {
				item.Sweep = s.Sweep
			}
			result.Items = append(result.Items, item)
		}
	}
	if len(result.Items) == 0 && err != nil {
		return nil, err
	}
	return result, err
}
