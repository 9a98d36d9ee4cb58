package tmux

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/internal/sys/tmuxctl"
	"github.com/janitor/janitor/report"
)

var remover = &kind.Remover{
	Name: "session", Stage: kind.StageSessions, Remove: kill, Kills: true, Restore: keepScrollback,
	NewData: func() kind.Payload { return new(sessionData) },
}

// sessionData is what it takes to find the very session again.
type sessionData struct {
	Socket   store.Text `json:"socket"`
	Name     store.Text `json:"name"`
	ID       store.Text `json:"id"`
	Identity store.Text `json:"identity"`
	State    store.Text `json:"state"`
	// Panes is their IDs, with spaces between.
	Panes string `json:"panes"`

	// These are what a kill waits for.
	ending    []proc.Process
	serverPID int
}

// Check implements [kind.Payload]. An undo goes by none of it.
func (*sessionData) Check() error { return nil }

func dataOf(s *tmuxctl.Session, ending []proc.Process) *sessionData {
	panes := make([]string, len(s.Panes))
	for i, pane := range s.Panes {
		panes[i] = pane.ID
	}
	return &sessionData{
		store.Text(s.Server.Socket), store.Text(s.Name), store.Text(s.ID), store.Text(s.Identity), store.Text(s.State), strings.Join(panes, " "),
		ending, s.ServerPID,
	}
}

func sessionOf(it *kind.Item) *tmuxctl.Session {
	d := it.Data.(*sessionData)
	s := &tmuxctl.Session{Server: tmuxctl.Server{Socket: string(d.Socket)}, Name: string(d.Name), ID: string(d.ID), Identity: string(d.Identity), State: string(d.State)}
	for id := range strings.FieldsSeq(d.Panes) {
		s.Panes = append(s.Panes, tmuxctl.Pane{ID: id})
	}
	return s
}

// recheck scans again, this time with the state that the kill will insist on.
func recheck(ctx context.Context, env *kind.Env, items []*kind.Item) {
	again, err := scan(ctx, env, tmuxctl.Exact)
	now := make(map[string]*kind.Item, len(again))
	for i := range again {
		if it := &again[i]; it.Rule == sessionRule || it.Rule == serverRule {
			now[it.Target] = it
		}
	}
	for _, it := range items {
		switch seen, silent := now[it.Target], now[sessionOf(it).Server.Socket]; {
		case len(again) == 0 && err != nil:
			it.Judged(report.Unknown, err.Error())
		case silent != nil:
			it.Judged(report.Unknown, silent.Reason)
		case seen == nil:
			it.Spare("it has ended, or been renamed, since the scan")
		case seen.Verdict != report.Dead:
			it.Judged(seen.Verdict, seen.Reason)
		case seen.Stamp != it.Stamp:
			it.Spare("another session has its name now")
		default:
			it.Data, it.Config, it.Provides = seen.Data, seen.Config, seen.Provides
		}
	}
}

// batchSize bounds the scrollback in memory, and the time for which a server is kept from its users.
const batchSize = 100

func kill(ctx context.Context, job *kind.Job, items []*kind.Item) {
	byServer := map[tmuxctl.Server][]*kind.Item{}
	for _, it := range items {
		server := sessionOf(it).Server
		byServer[server] = append(byServer[server], it)
	}
	servers := slices.Collect(maps.Keys(byServer))
	parallel.Each(len(servers), func(i int) {
		var err error
		for batch := range slices.Chunk(byServer[servers[i]], batchSize) {
			if err == nil { // A server that has hung is not waited for again.
				err = killBatch(ctx, job, servers[i], batch)
			}
			for _, it := range batch {
				if it.Pending() {
					it.Fail(err)
				}
			}
		}
		if err == nil {
			forgetEnded(ctx, job.Env, servers[i])
		}
	})
}

// killBatch gives every item an outcome, unless the server fails. No session
// is killed before its scrollback is durable.
func killBatch(ctx context.Context, job *kind.Job, server tmuxctl.Server, items []*kind.Item) error {
	if job.TrashDir != "" {
		texts, err := server.Scrollback(ctx, sessionsOf(items))
		if err != nil {
			return err
		}
		parallel.Each(len(items), func(i int) {
			if texts[i] == nil {
				items[i].Spare(remove.Changed)
			} else if err := fsx.WriteFile(job.TrashPath(items[i]), texts[i], 0o600); err != nil {
				items[i].Fail(kind.TrashError(err))
			} else {
				items[i].Outcome().Trashed = int64(len(texts[i]))
			}
		})
	}
	if items = slices.DeleteFunc(slices.Clone(items), func(it *kind.Item) bool { return !it.Pending() }); len(items) == 0 {
		return nil
	}
	sessions := sessionsOf(items)
	left, err := server.Kill(ctx, sessions)
	if err != nil {
		return err
	}
	var ending []proc.Process
	for i, it := range items {
		if !left[sessions[i].Identity] {
			it.Finish(kind.Removed, nil)
			ending = append(ending, it.Data.(*sessionData).ending...)
			continue
		}
		it.Spare(remove.Changed)
		if job.TrashDir != "" {
			_ = fsx.Unlink(job.TrashPath(it)) // Otherwise it goes with the rest of the trash.
		}
	}
	if p, err := proc.Find(items[0].Data.(*sessionData).serverPID); err == nil && len(left) == 0 && !server.StaysEmpty(ctx) {
		ending = append(ending, p)
	}
	await(ctx, ending)
	return nil
}

// await gives processes time to notice their hang-up, so that the same sweep can take the
// directories that they work in. One that outlasts it keeps those at their last look.
func await(ctx context.Context, ending []proc.Process) {
	const poll = 2 * time.Millisecond
	for deadline := time.Now().Add(remove.TermWait); ctx.Err() == nil && time.Now().Before(deadline); time.Sleep(poll) {
		ending = slices.DeleteFunc(ending, proc.Process.Ended)
		if len(ending) == 0 {
			return
		}
	}
}

func sessionsOf(items []*kind.Item) []*tmuxctl.Session {
	sessions := make([]*tmuxctl.Session, len(items))
	for i, it := range items {
		sessions[i] = sessionOf(it)
	}
	return sessions
}

// keepScrollback is all that undo can do for a killed session: it moves the
// scrollback out of the trash, which is about to go.
func keepScrollback(_ context.Context, job *kind.Job, items []*kind.Item) {
	const dir = "scrollback"
	for _, it := range items {
		trash := job.TrashPath(it)
		kept := job.Env.User.Path(dir, fmt.Sprintf("%d-%s.txt", job.Sweep, filepath.Base(trash)))
		err := job.Env.User.Ensure(dir)
		if err == nil {
			err = fsx.Move(trash, kept)
		}
		if fsx.Missing(err) { // An undo that was cut short may have moved it.
			_, err = fsx.Lstat(kept)
		}
		switch {
		case fsx.Missing(err):
			it.Spare("it has no scrollback in the trash, so the sweep did not kill it")
		case err != nil:
			it.Fail(fmt.Errorf("cannot move its scrollback out of the trash: %w", err))
		default:
			it.Spare("a killed session cannot come back; its scrollback is in " + kept)
		}
	}
}
