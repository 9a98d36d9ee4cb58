package containers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/engine"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// The trash of a stack is its stopped containers, which the engine keeps. For each, an empty file in the store,
// its ticket, says that a sweep has taken it. A ticket goes with the sweep's trash, so what the engine could not
// remove at that time is simply listed again.
var (
	stopRemover = &kind.Remover{
		Name: "container-stop", Stage: kind.StageContainers, NewData: func() kind.Payload { return new(stopped) }, Stops: true,
		Remove: stop, Restore: start, Expire: removeStacks,
		Elsewhere: func(job *kind.Job, it *kind.Item) (paths []string) {
			for _, m := range it.Data.(*stopped).Members {
				paths = append(paths, ticketPath(job.Env, m.ticket()))
			}
			return paths
		},
	}
	endRemover = &kind.Remover{
		Name: "container-end", Stage: kind.StageContainers, NewData: func() kind.Payload { return new(stopped) }, Kills: true,
		Remove: stop, Final: "it was started with --rm, so the engine removed it when it stopped",
	}
)

// stopped is what the journal keeps of a stack.
type stopped struct {
	Engine  engine.Engine `json:"engine"`
	Project label         `json:"project,omitzero"`
	Members []member      `json:"members"`
	// Sources is the paths that it mounted, and that were there.
	Sources []store.Text `json:"sources,omitempty"`
}

type member struct {
	ID string `json:"id"`
	// Started is its last start. With another, someone has started it since.
	Started time.Time `json:"started"`
	Up      bool      `json:"running,omitempty"`
}

func memberOf(c *engine.Container) member { return member{c.ID, c.State.StartedAt, c.Up()} }

func (m member) ticket() string { return m.ID + "-" + strconv.FormatInt(m.Started.UnixMicro(), 10) }

func idsOf(members []member) (ids []string) {
	for _, m := range members {
		ids = append(ids, m.ID)
	}
	return ids
}

// Check implements [kind.Payload]. An engine would take the start of an id for a whole one.
func (s *stopped) Check() error {
	if len(s.Members) == 0 || slices.ContainsFunc(s.Members, func(m member) bool { return len(m.ID) != 64 || strings.Trim(m.ID, "0123456789abcdef") != "" }) {
		return errors.New("it names no container")
	}
	return s.Engine.Check()
}

func sourcesOf(members []*engine.Container) (sources []store.Text) {
	for _, c := range members {
		for _, path := range c.Binds() {
			if fsx.Exists(path) && !slices.Contains(sources, store.Text(path)) {
				sources = append(sources, store.Text(path))
			}
		}
	}
	return sources
}

const ticketDir = "stopped"

func ticketPath(env *kind.Env, name string) string { return env.User.Path(ticketDir, name) }

func tickets(env *kind.Env) ([]string, error) { return fsx.Names(env.User.Path(ticketDir)) }

func writeTicket(env *kind.Env, name string) error {
	err := os.MkdirAll(env.User.Path(ticketDir), 0o700)
	if err == nil {
		err = os.WriteFile(ticketPath(env, name), nil, 0o600)
	}
	if err != nil {
		return kind.TrashError(err)
	}
	return nil
}

// batch is the stacks of one engine, with their containers as they are now.
type batch struct {
	engine engine.Engine
	items  []*kind.Item
	now    map[string]*engine.Container
}

func batchesOf(items []*kind.Item) (all []*batch) {
	for _, it := range items {
		e := it.Data.(*stopped).Engine
		i := slices.IndexFunc(all, func(b *batch) bool { return b.engine == e })
		if i < 0 {
			i, all = len(all), append(all, &batch{engine: e})
		}
		all[i].items = append(all[i].items, it)
	}
	return all
}

func (b *batch) look(ctx context.Context) error {
	if !b.engine.Running() {
		return fmt.Errorf("%s is not running. Start it, and try again", b.engine)
	}
	found, err := b.engine.Inspect(ctx, idsOf(b.members(func(member) bool { return true })))
	b.now = map[string]*engine.Container{}
	for _, c := range found {
		b.now[c.ID] = c
	}
	return err
}

// members returns those of the items that have no outcome yet.
func (b *batch) members(fits func(member) bool) (all []member) {
	for _, it := range b.items {
		for _, m := range it.Data.(*stopped).Members {
			if it.Pending() && fits(m) {
				all = append(all, m)
			}
		}
	}
	return all
}

func (b *batch) fail(err error) {
	for _, it := range b.items {
		if it.Pending() {
			it.Fail(err)
		}
	}
}

func (b *batch) exists(m member) bool { return b.now[m.ID] != nil }
func (b *batch) isUp(m member) bool   { return b.exists(m) && b.now[m.ID].Up() }
func (b *batch) restarted(m member) bool {
	return b.exists(m) && !b.now[m.ID].State.StartedAt.Equal(m.Started)
}

// stop takes a last look, since the journal has taken time. A container that has ended with its client counts as stopped.
func stop(ctx context.Context, job *kind.Job, items []*kind.Item) {
	for _, b := range batchesOf(items) {
		if err := b.look(ctx); err != nil {
			b.fail(err)
			continue
		}
		for _, it := range b.items {
			if slices.ContainsFunc(it.Data.(*stopped).Members, b.restarted) {
				it.Spare("it has been started since the scan")
			}
		}
		stopErr := b.engine.Stop(ctx, idsOf(b.members(b.isUp)))
		if err := b.look(ctx); err != nil {
			b.fail(cmp.Or(stopErr, err))
			continue
		}
		for _, it := range b.items {
			if it.Pending() {
				it.Finish(kind.Removed, b.settle(ctx, job, it, stopErr))
			}
		}
	}
}

// settle writes the tickets of a stack that has stopped. After a kill before that, the next sweep takes it again.
func (b *batch) settle(ctx context.Context, job *kind.Job, it *kind.Item, stopErr error) error {
	data := it.Data.(*stopped)
	switch {
	case slices.ContainsFunc(data.Members, b.isUp):
		return cmp.Or(stopErr, errors.New("it is still running"))
	case it.Final():
		it.Outcome().Freed = it.Cost.Disk
		return nil
	case job.TrashDir == "":
		it.Outcome().Freed = it.Cost.Disk
		return b.remove(ctx, data)
	}
	for _, m := range data.Members {
		if err := writeTicket(job.Env, m.ticket()); err != nil {
			return err
		}
	}
	it.Outcome().Trashed = it.Cost.Disk
	return nil
}

// start starts what was running, in the order in which that had started.
func start(ctx context.Context, job *kind.Job, items []*kind.Item) {
	for _, b := range batchesOf(items) {
		if err := b.look(ctx); err != nil {
			b.fail(err)
			continue
		}
		for _, it := range b.items {
			b.prepare(it)
		}
		down := func(m member) bool { return m.Up && b.exists(m) && !b.isUp(m) }
		wanted := b.members(down)
		slices.SortStableFunc(wanted, func(a, b member) int { return a.Started.Compare(b.Started) })
		startErr := b.engine.Start(ctx, idsOf(wanted))
		if startErr != nil && b.look(ctx) != nil {
			b.fail(startErr)
		}
		for _, it := range b.items {
			members := it.Data.(*stopped).Members
			switch {
			case !it.Pending():
			case startErr != nil && slices.ContainsFunc(members, down):
				it.Fail(startErr)
			default:
				it.Finish(kind.Restored, dropTickets(job.Env, members))
			}
		}
	}
}

// prepare sees that a stack has all that it mounts. Docker would make a missing directory as root,
// where a worktree may be about to come back, and Podman would refuse to start.
func (b *batch) prepare(it *kind.Item) {
	data := it.Data.(*stopped)
	if !slices.ContainsFunc(data.Members, b.exists) {
		it.Spare("its containers have been removed since")
		return
	}
	var bare []string
	for _, m := range data.Members {
		if m.Up && b.exists(m) && !b.isUp(m) {
			bare = append(bare, slices.DeleteFunc(b.now[m.ID].Binds(), fsx.Exists)...)
		}
	}
	if i := slices.IndexFunc(bare, func(path string) bool { return slices.Contains(data.Sources, store.Text(path)) }); i >= 0 {
		it.Fail(fmt.Errorf("it mounts %s, which is missing. Restore that first", bare[i]))
		return
	}
	for _, path := range bare {
		_ = os.MkdirAll(filepath.Clean(path), 0o755) // It had been deleted before the sweep. The engine says if it needs more.
	}
}

func dropTickets(env *kind.Env, members []member) (err error) {
	for _, m := range members {
		err = errors.Join(err, fsx.Unlink(ticketPath(env, m.ticket())))
	}
	return err
}

// removeStacks leaves the whole of a stack of which someone has started any part.
func removeStacks(ctx context.Context, job *kind.Job, items []*kind.Item) {
	for _, b := range batchesOf(items) {
		err := b.look(ctx)
		for i := 0; i < len(b.items) && err == nil; i++ {
			data := b.items[i].Data.(*stopped)
			if !slices.ContainsFunc(data.Members, func(m member) bool { return b.restarted(m) || b.isUp(m) }) {
				err = b.remove(ctx, data)
			}
		}
		if err != nil {
			job.Env.Warn(fmt.Sprintf("the containers of sweep %d stay for a later one: %v", job.Sweep, err))
		}
	}
}

// remove deletes a stopped stack, and its networks unless another checkout has a project of that name.
func (b *batch) remove(ctx context.Context, data *stopped) error {
	if err := b.engine.Remove(ctx, idsOf(data.Members)); err != nil || data.Project.Key == "" {
		return err
	}
	_ = b.engine.RemoveNetworks(ctx, data.Project.Key, data.Project.Value) // The engine refuses one that is in use.
	return nil
}
