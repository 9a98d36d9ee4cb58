package hook

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/owner/claim"
	"github.com/janitor/janitor/internal/owner/marker"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/proc"
)

// Wrapped is the session of a program that has no hook.
type Wrapped struct {
	id, agent string
	user      store.Store
	warn      func(string)
	trace     *claim.Trace
}

// socketPrefix begins the name of a session's socket in the temp dir.
const socketPrefix = "janitor-session-"

// Wrap begins a session, which this process owns until [Wrapped.RunsAs].
func Wrap(ctx context.Context, agent string, warn func(string)) (*Wrapped, error) {
	user, err := store.OfUser()
	if err != nil {
		return nil, err
	}
	self, err := proc.Identify(os.Getpid())
	if err != nil {
		return nil, err
	}
	var id [6]byte
	_, _ = rand.Read(id[:]) // It never fails.
	dir, _ := os.Getwd()    // A session needs none.
	w := &Wrapped{id: hex.EncodeToString(id[:]), agent: agent, user: user, warn: warn}
	socket, _ := filepath.Abs(filepath.Join(os.TempDir(), socketPrefix+w.id))
	err = marker.Update(ctx, user, w.id, func(m *marker.Marker) {
		m.Agent, m.Wrapped, m.Dir, m.Owner, m.Socket = agent, true, store.Text(dir), &self, store.Text(socket)
		m.Outer = agents.OuterSignature(agents.OwnMarks())
	})
	if err != nil {
		return nil, err
	}
	if err := w.listen(ctx, socket); err != nil {
		warn("the worktrees that the command makes will not be its session's: " + err.Error())
	}
	return w, nil
}

func (w *Wrapped) listen(ctx context.Context, socket string) (err error) {
	if theirs := os.Getenv(claim.TraceVariable); theirs != "" && !strings.Contains(theirs, socketPrefix) {
		return errors.New("$" + claim.TraceVariable + " is in use: unset it")
	}
	w.trace, err = claim.Listen(socket, func(c marker.Claim) {
		w.update(ctx, func(m *marker.Marker) { m.Add(c) })
		_ = claim.NoteRepos(w.user, c) // A sweep in that repository still finds it.
	})
	return err
}

// update only warns: the command matters more than its marker.
func (w *Wrapped) update(ctx context.Context, change func(*marker.Marker)) {
	err := marker.Update(ctx, w.user, w.id, func(m *marker.Marker) {
		m.Agent, m.Wrapped = w.agent, true // Someone may have removed the marker.
		change(m)
	})
	if err != nil {
		w.warn("session " + w.id + ": " + err.Error())
	}
}

// Environ is the variables for the command.
func (w *Wrapped) Environ() []string {
	all := []string{agents.SessionVariable + "=" + w.id}
	if w.trace != nil {
		all = append(all, w.trace.Setting())
	}
	return all
}

// RunsAs makes the command's process the owner, so that the session goes on if janitor alone is killed.
func (w *Wrapped) RunsAs(ctx context.Context, pid int) {
	if process, err := proc.Identify(pid); err == nil { // It may have ended already.
		w.update(ctx, func(m *marker.Marker) { m.Owner = &process })
	}
}

// End notes the session's last activity.
func (w *Wrapped) End() {
	if w.trace != nil {
		w.trace.Close()
	}
	_ = marker.Beat(w.user, w.id) // A sweep may have found that it left nothing.
}
