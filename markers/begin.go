package markers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/agents/hook"
	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/leftovers"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/run/alive"
	"github.com/janitor/janitor/internal/run/lease"
	"github.com/janitor/janitor/internal/run/pull"
	"github.com/janitor/janitor/internal/sweep"
	"github.com/janitor/janitor/internal/sys/engine"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/internal/sys/proc"
)

// BeginOptions describe a run. Only PR is needed.
type BeginOptions struct {
	// PR is the number of the pull request or merge request.
	PR int
	// Remote is a remote's name or a URL. By default it is the one that has the pull request.
	Remote string
	// Base is the branch that the pull request is aimed at. By default it is detected.
	Base string
	// Head, if set, is the SHA, whole or shortened, that the head must have.
	Head string
	// NoFetch makes only the marker and the names.
	NoFetch bool
	// OwnerPID, if set, is a process that the run lives and dies with.
	// Without one that is the coding agent above this process, if the
	// environment names it, and otherwise the run lives by its heartbeats.
	OwnerPID int
}

// minSHA is the shortest abbreviation that git itself takes.
const minSHA = 4

func (o BeginOptions) check() error {
	switch {
	case o.PR <= 0:
		return fault.Usage("pass --pr N with the number of the pull request, 1 or more")
	case o.Head != "" && (len(o.Head) < minSHA || strings.Trim(o.Head, "0123456789abcdefABCDEF") != ""):
		return fault.Usage("--head %q is not a commit's SHA: give %d or more of its hex digits", o.Head, minSHA)
	case o.Head != "" && o.NoFetch:
		return fault.Usage("--head cannot be checked with --no-fetch: leave one out")
	}
	return nil
}

// Begin is the whole step before a review. It sweeps the repository's dead
// runs, makes a marker, pins the pull request's head and base, and writes the
// diff. After any error, or if ctx is cancelled, nothing of the run is left.
// If the head is not opts.Head, the error is [ErrMoved].
func (r *Repo) Begin(ctx context.Context, opts BeginOptions) (Run, error) {
	if err := opts.check(); err != nil {
		return Run{}, err
	}
	owner, err := r.identify(opts.OwnerPID)
	if err != nil {
		return Run{}, err
	}
	r.sweep(engine.Unasked(git.Within(ctx, git.Brief)))

	// Until it is whole the run is ours, so that if we are killed it is dead at once.
	record := lease.Record{Session: hook.Session()}
	if self, err := proc.Identify(os.Getpid()); err == nil {
		record.Owner = &self
	}
	m, err := lease.Create(r.commonDir(), opts.PR, r.repo.Config.NewTempDir(), record)
	if err != nil {
		return Run{}, fmt.Errorf("cannot create the run's marker: %w", err)
	}
	record = m.Record
	if record.Owner = owner; opts.OwnerPID == 0 {
		record.Owner = callingAgent()
		record.OwnerIsAgent = record.Owner != nil
	}
	if !opts.NoFetch {
		err = r.pin(ctx, m.Key, opts, &record)
	}
	if ctx.Err() != nil {
		err = fmt.Errorf("%w: the run was not begun", context.Cause(ctx))
	}
	if err == nil {
		err = m.Write(record)
	}
	if err != nil {
		if undoErr := r.remove(context.WithoutCancel(ctx), m, func(string) bool { return false }); undoErr != nil {
			r.env.Warn(fmt.Sprintf("could not take back run %s, which a later sweep will reap: %v", m.Key, undoErr))
		}
		return Run{}, err
	}
	alive.Note(r.env.Fresh())
	if record.Session != "" {
		r.env.User.ForgetOldSessions()
		_ = r.env.User.OfSession(record.Session).Add(r.commonDir()) // The hook also looks where the agent works.
	}
	return runOf(m), nil
}

func (r *Repo) identify(pid int) (*proc.Identity, error) {
	if pid == 0 {
		return nil, nil
	}
	owner, err := proc.Identify(pid)
	if errors.Is(err, proc.ErrGone) {
		return nil, fault.Usage("--owner-pid %d: no such process. Name one that runs for as long as the review does", pid)
	} else if err != nil {
		r.env.Warn(fmt.Sprintf("cannot record pid %d as the owner, so the run lives by its heartbeats: %v", pid, err))
		return nil, nil
	}
	return &owner, nil
}

// callingAgent is the agent that this process works for, or nil.
func callingAgent() *proc.Identity {
	if pid, ok := owner.Caller(); ok {
		if id, err := proc.Identify(pid); err == nil {
			return &id
		}
	}
	return nil
}

// sweepPatience is short: whoever has the lock is doing the same work, and a review is waiting.
const sweepPatience = 3 * time.Second

// sweep never stops a review.
func (r *Repo) sweep(ctx context.Context) {
	env := r.env.Fresh()
	env.Reaping = true
	result, err := sweep.Scan(ctx, env, leftovers.OfRuns()).Apply(ctx, sweep.ApplyOptions{Patience: sweepPatience, Brief: true})
	if err != nil {
		r.env.Warn("the sweep before this run failed: " + err.Error())
		return
	}
	for _, e := range result.Errors {
		r.env.Warn("the sweep before this run could not finish: " + e.Message)
	}
	if result.Sweep != 0 {
		reaped := 0
		for _, t := range result.Totals {
			reaped += t.Reaped
		}
		r.env.Warn(fmt.Sprintf("reaped %s of dead runs. Undo: janitor undo %d", human.Count(reaped, "leftover"), result.Sweep))
	}
}

// pin fetches the pull request, writes its diff and notes both commits in record.
func (r *Repo) pin(ctx context.Context, key lease.Key, opts BeginOptions, record *lease.Record) error {
	source, err := pull.Find(ctx, r.repo.Git, opts.PR, opts.Remote, opts.Base)
	if err != nil {
		return err
	}
	pinned, err := source.Fetch(ctx, r.repo.Git, key.HeadRef(), key.BaseRef())
	if err != nil {
		return err
	}
	if !strings.HasPrefix(pinned.Head, strings.ToLower(opts.Head)) {
		return fault.Negative("pull request %d %w: its head is %s, not %s. Look at it again, and pass the new --head",
			opts.PR, ErrMoved, pinned.Head, opts.Head)
	}
	record.HeadSHA, record.BaseSHA = pinned.Head, pinned.Base

	f, err := os.OpenFile(record.Diff, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return fmt.Errorf("cannot write the diff: %w. Set TMPDIR to a directory that you can write", err)
	}
	err = pinned.Diff(ctx, r.repo.Git, f)
	info, statErr := fsx.Fstat(f)
	if err = errors.Join(err, statErr, f.Close()); err == nil && info.Size == 0 {
		return fmt.Errorf("the diff of pull request %d is empty: %s adds nothing to %s. It may be merged already; if not, pass --base",
			opts.PR, pinned.Head, source.Base)
	}
	return err
}
