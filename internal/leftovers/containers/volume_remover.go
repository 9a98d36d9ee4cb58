package containers

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/engine"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// volumeRemover only writes a ticket. The volume goes when the sweep expires, after its containers, whose remover comes first by name.
var volumeRemover = &kind.Remover{
	Name: "container-volume", Stage: kind.StageContainers, NewData: func() kind.Payload { return new(volume) }, Stops: true,
	Remove: takeVolumes, Restore: restoreVolumes, Expire: expireVolumes,
	Elsewhere: func(job *kind.Job, it *kind.Item) []string { return []string{it.Data.(*volume).ticketPath(job.Env)} },
}

// volume is what the journal keeps of one.
type volume struct {
	Engine engine.Engine `json:"engine"`
	Name   string        `json:"name"`
	// Last is as in [link].
	Last time.Time `json:"last"`
}

// Check implements [kind.Payload].
func (v *volume) Check() error {
	if v.Name == "" || v.Last.IsZero() {
		return errors.New("it names no volume")
	}
	return v.Engine.Check()
}

func (l link) ticket() string { return "volume-" + store.FileName(l.key()) }

func (v *volume) link() link { return link{Engine: v.Engine, Name: v.Name, Last: v.Last} }

func (v *volume) ticketPath(env *kind.Env) string { return ticketPath(env, v.link().ticket()) }

func takeVolumes(ctx context.Context, job *kind.Job, items []*kind.Item) {
	for _, it := range items {
		v := it.Data.(*volume)
		if job.TrashDir == "" {
			it.Finish(kind.Removed, v.remove(ctx))
			it.Outcome().Freed = it.Cost.Disk
		} else {
			it.Finish(kind.Removed, writeTicket(job.Env, v.link().ticket()))
			it.Outcome().Trashed = it.Cost.Disk
		}
	}
}

func restoreVolumes(_ context.Context, job *kind.Job, items []*kind.Item) {
	for _, it := range items {
		it.Finish(kind.Restored, fsx.Unlink(it.Data.(*volume).ticketPath(job.Env)))
	}
}

// expireVolumes leaves one whose ticket a look has taken back, on finding it in use.
func expireVolumes(ctx context.Context, job *kind.Job, items []*kind.Item) {
	for _, it := range items {
		v := it.Data.(*volume)
		if !fsx.Exists(v.ticketPath(job.Env)) || !v.Engine.Running() {
			continue
		}
		if err := v.remove(ctx); err != nil {
			job.Env.Warn(fmt.Sprintf("%s of sweep %d stays: %v", it.Target, job.Sweep, err))
		}
	}
}

func (v *volume) remove(ctx context.Context) error {
	found, err := v.Engine.Volumes(ctx, []string{v.Name})
	if err != nil || len(found) == 0 || isLater(found[0], v.link()) {
		return err
	}
	return v.Engine.RemoveVolumes(ctx, []string{v.Name})
}
