package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/tailscale/hujson"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/internal/sys/tmuxctl"
)

// The events that are more than a heartbeat.
const (
	SessionStart = "SessionStart"
	sessionEnd   = "SessionEnd"
)

// Event is what janitor needs of an agent's hook event.
type Event struct {
	Name    string `json:"hook_event_name"`
	Session string `json:"session_id"`
	Dir     string `json:"cwd"`

	call call
}

// maxEvent bounds an event, which carries a tool's whole input.
const maxEvent = 64 << 20

// ReadEvent reads one event. It does not wait for the input to end.
func ReadEvent(r io.Reader) (Event, error) {
	// A map spares the decoder its study of a struct, which is 2% of a call.
	var fields map[string]json.RawMessage
	err := json.NewDecoder(fsx.Bounded(r, maxEvent)).Decode(&fields)
	e := Event{call: fields}
	for name, into := range map[string]*string{"hook_event_name": &e.Name, "session_id": &e.Session, "cwd": &e.Dir} {
		if value, sent := fields[name]; sent && err == nil {
			err = json.Unmarshal(value, into)
		}
	}
	if err != nil {
		return Event{}, fmt.Errorf("standard input is not a hook event in JSON: %w", err)
	}
	e.Session = cmp.Or(owner.ProcessSession(), clip(e.Session))
	return e, nil
}

// Answer is a line for the agent's context at a session's start, in the form that the agent takes.
func Answer(line string) string {
	if a, _ := sender(); a != nil && a.Hook.AnswersJSON {
		return fmt.Sprintf(`{"hookSpecificOutput":{"hookEventName":%q,"additionalContext":%s}}`, SessionStart, []byte(hujson.String(line)))
	}
	return line
}

// sender is the agent that runs the hook. The environment cannot tell, since one agent may have started another.
func sender() (*agents.Agent, proc.Process) { return owner.Above(tmuxctl.IsShell) }

// Tend does what the event calls for, for the session's marker and its runs. It starts no process.
func (e Event) Tend(ctx context.Context) error {
	if e.Session == "" || e.Name == "" {
		return nil
	}
	user, err := store.OfUser()
	if err != nil {
		return err
	}
	return errors.Join(e.mark(ctx, user), e.tendRuns(user))
}

// tendRuns releases them at the session's end. Any other event is a heartbeat.
func (e Event) tendRuns(user store.Store) error {
	here := ""
	if repo, err := git.Locate(e.Dir); err == nil {
		here = repo.CommonDir
	}
	runs, err := Runs(user, e.Session, here)
	for _, run := range runs {
		tend := run.beat
		if e.Name == sessionEnd {
			tend = run.release
		}
		if tendErr := tend(); !fsx.Missing(tendErr) {
			err = errors.Join(err, tendErr)
		}
	}
	if err == nil && e.Name == sessionEnd {
		return user.OfSession(e.Session).Clear()
	}
	return err
}

// self is the process that the session lives and dies with, if that can be told.
func self() *proc.Identity {
	pid, ok := owner.MarkedPID()
	if a, p := sender(); a != nil {
		pid, ok = p.PID, !owner.IsDaemon(p)
		if named, err := strconv.Atoi(os.Getenv(a.Marks.PID)); err == nil {
			pid, ok = named, true
		}
	}
	if !ok {
		return nil
	}
	id, err := proc.Identify(pid)
	if err != nil {
		return nil
	}
	return &id
}

// beat also makes the agent the owner of a run that has no other. An event
// from a session that had ended shows that it was resumed, in a new process.
func (r Run) beat() error {
	record := r.Record
	record.Released = false
	if record.Owner == nil || record.OwnerIsAgent {
		record.Owner = self()
		record.OwnerIsAgent = record.Owner != nil
	}
	// An agent that cannot be seen from here is still the owner, unless it is provably gone.
	if r.OwnerIsAgent && record.Owner == nil && r.Owner.Check(r.Info.ModTime()) != proc.Gone {
		record.Owner, record.OwnerIsAgent = r.Owner, true
	}
	if record.Released != r.Released || !same(record.Owner, r.Owner) {
		if err := r.Write(record); err != nil {
			return err
		}
	}
	return r.Beat(nil)
}

// release leaves a run to the next sweep, unless a process other than the agent still owns it.
func (r Run) release() error {
	record := r.Record
	record.Released = true
	// The agent's process may go on to another session.
	if record.OwnerIsAgent || same(record.Owner, self()) {
		record.Owner, record.OwnerIsAgent = nil, false
	}
	return r.Write(record)
}

func same(a, b *proc.Identity) bool { return a == b || a != nil && b != nil && *a == *b }
