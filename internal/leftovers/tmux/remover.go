package tmux

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/tmuxctl"
	"github.com/janitor/janitor/report"
)

var remover = &kind.Remover{Name: "session", Stage: kind.StageSessions, Remove: kill, Restore: keepScrollback}

// dataOf is what it takes to find the very session again, and [sessionOf] reads it back.
func dataOf(s *tmuxctl.Session) map[string]store.Text {
	panes := make([]string, len(s.Panes))
	for i, pane := range s.Panes {
		panes[i] = pane.ID
	}
	return map[string]store.Text{
		"socket": store.Text(s.Server.Socket), "name": store.Text(s.Name), "id": store.Text(s.ID),
		"identity": store.Text(s.Identity), "state": store.Text(s.State), "panes": store.Text(strings.Join(panes, " ")),
	}
}

func sessionOf(it *kind.Item) *tmuxctl.Session {
	get := func(name string) string { return string(it.Data[name]) }
	s := &tmuxctl.Session{Server: tmuxctl.Server{Socket: get("socket")}, Name: get("name"), ID: get("id"), Identity: get("identity"), State: get("state")}
	for id := range strings.FieldsSeq(get("panes")) {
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
		switch seen, silent := now[it.Target], now[string(it.Data["socket"])]; {
		case len(again) == 0 && err != nil:
			it.Judged(report.Unknown, err.Error())
		case silent != nil:
			it.Judged(report.Unknown, silent.Reason)
		case seen == nil:
			it.Spare("it has ended, or been renamed, since the scan")
		case seen.Verdict != report.Dead:
			it.Judged(seen.Verdict, seen.Reason)
		case seen.Data["identity"] != it.Data["identity"]:
			it.Spare("another session has its name now")
		default:
			it.Data = seen.Data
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
				if it.Action == "" {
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
			}
		})
	}
	if items = slices.DeleteFunc(slices.Clone(items), func(it *kind.Item) bool { return it.Action != "" }); len(items) == 0 {
		return nil
	}
	sessions := sessionsOf(items)
	left, err := server.Kill(ctx, sessions)
	if err != nil {
		return err
	}
	for i, it := range items {
		if !left[sessions[i].Identity] {
			it.Done()
		} else if it.Spare(remove.Changed); job.TrashDir != "" {
			_ = fsx.Unlink(job.TrashPath(it)) // Otherwise it goes with the rest of the trash.
		}
	}
	return nil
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
