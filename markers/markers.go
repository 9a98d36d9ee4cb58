// Package markers begins, keeps alive and ends review runs. A run is a marker
// file under the common git dir, two refs and a diff; while the marker is live,
// no sweep touches the rest. Of the public packages it imports only report.
package markers

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/run/alive"
	"github.com/janitor/janitor/internal/run/lease"
	"github.com/janitor/janitor/internal/sweep"
	"github.com/janitor/janitor/report"
)

var (
	// ErrGone marks a run that has ended or been reaped.
	ErrGone = errors.New("is gone")
	// ErrMoved marks a pull request whose head is not the expected one.
	ErrMoved = errors.New("has moved")
)

// Options say which repository to open. The zero value is the one around the current directory.
type Options struct {
	// Dir lies in the repository.
	Dir string
	// ConfigFile replaces the user's config file.
	ConfigFile string
	// Warn, if set, gets messages for the user that are no part of the result.
	Warn func(message string)
}

// Repo is the runs of one repository, shared by all of its worktrees.
// It is safe for concurrent use.
type Repo struct {
	env  *kind.Env
	repo *kind.Repo
}

// Open opens a repository.
func Open(ctx context.Context, opts Options) (*Repo, error) {
	o := sweep.Options{ConfigFile: opts.ConfigFile, Warn: opts.Warn}
	if opts.Dir != "" {
		o.Dirs = []string{opts.Dir}
	}
	env, repo, err := sweep.OpenOne(ctx, o)
	if err != nil {
		return nil, err
	}
	return &Repo{env: env, repo: repo}, nil
}

func (r *Repo) commonDir() string { return r.repo.Git.CommonDir }

// Run is the names that a review works with.
type Run struct {
	// Key is "<pull request>-<SID>".
	Key     string `json:"run"`
	SID     string `json:"sid"`
	Marker  string `json:"runmark"`
	HeadRef string `json:"prref"`
	BaseRef string `json:"baseref"`
	Diff    string `json:"diffpath"`
	// HeadSHA and BaseSHA are empty if nothing was fetched.
	HeadSHA string `json:"head_sha"`
	BaseSHA string `json:"base_sha"`
}

// Environ returns the run as NAME=value pairs, for a child's environment.
func (r Run) Environ() []string {
	return []string{
		"RUN=" + r.Key, "SID=" + r.SID, "RUNMARK=" + r.Marker, "PRREF=" + r.HeadRef, "BASEREF=" + r.BaseRef,
		"DIFFPATH=" + r.Diff, "HEAD_SHA=" + r.HeadSHA, "BASE_SHA=" + r.BaseSHA,
	}
}

func runOf(m *lease.Marker) Run {
	return Run{m.Key.String(), m.Key.SID(), m.Path, m.Key.HeadRef(), m.Key.BaseRef(), m.Diff, m.HeadSHA, m.BaseSHA}
}

// Status is a run and the verdict on it.
type Status struct {
	Run
	Verdict   report.Verdict `json:"verdict"`
	Reason    string         `json:"reason"`
	Heartbeat time.Time      `json:"heartbeat"`
	// OwnerPID is 0 if the run has no recorded owner.
	OwnerPID int `json:"owner_pid,omitempty"`
}

// List returns every run that has a marker, the latest heartbeat first.
func (r *Repo) List(ctx context.Context) ([]Status, error) {
	markers, err := lease.Snapshot(r.commonDir())
	if err != nil {
		return nil, err
	}
	var all []*lease.Marker
	for _, m := range markers {
		all = append(all, m)
	}
	slices.SortFunc(all, func(a, b *lease.Marker) int { return b.Info.ModTime().Compare(a.Info.ModTime()) })
	return r.statuses(ctx, all)
}

// Show returns one run. If it has no marker, the error is [ErrGone].
func (r *Repo) Show(ctx context.Context, key string) (Status, error) {
	m, err := r.read(key)
	if err != nil {
		return Status{}, err
	}
	one, err := r.statuses(ctx, []*lease.Marker{m})
	if err != nil {
		return Status{}, err
	}
	return one[0], nil
}

// statuses looks up what a shell's marker does not say.
func (r *Repo) statuses(ctx context.Context, markers []*lease.Marker) ([]Status, error) {
	oids := map[string]string{}
	if slices.ContainsFunc(markers, func(m *lease.Marker) bool { return m.HeadSHA == "" }) {
		refs, err := r.repo.Git.Refs(ctx, lease.RefDir)
		if err != nil {
			return nil, err
		}
		for _, ref := range refs {
			oids[ref.Name] = ref.OID
		}
	}
	settings, env := r.repo.Config, r.env.Fresh()
	all := make([]Status, len(markers))
	for i, m := range markers {
		j := alive.Judge(env, r.repo, m)
		s := Status{Run: runOf(m), Verdict: j.Verdict, Reason: j.Reason, Heartbeat: m.Info.ModTime()}
		if m.Owner != nil {
			s.OwnerPID = m.Owner.PID
		}
		if s.HeadSHA == "" {
			s.HeadSHA, s.BaseSHA = oids[s.HeadRef], oids[s.BaseRef]
		}
		if s.Diff == "" {
			s.Diff = append(m.Diffs(settings.Temps()), filepath.Join(settings.NewTempDir(), m.Key.DiffName()))[0]
		}
		all[i] = s
	}
	return all, nil
}

func parseKey(key string) (lease.Key, error) {
	k, ok := lease.ParseKey(key)
	if !ok {
		return k, fault.Usage("%q is not a run: give the value of $RUN, such as 2183-Ab12Cd. See janitor run list", key)
	}
	return k, nil
}

// read returns a run's marker, or says where the run went.
func (r *Repo) read(key string) (*lease.Marker, error) {
	k, err := parseKey(key)
	if err != nil {
		return nil, err
	}
	if m := lease.Read(r.commonDir(), k); m != nil {
		return m, nil
	}
	if _, err := lease.List(r.commonDir()); err != nil {
		return nil, err
	}
	if h, reason, found := sweep.Reaped(r.repo, key); found {
		return nil, fault.Negative("run %s %w: reaped %s ago (%s). Restore it: janitor undo %d",
			key, ErrGone, human.Duration(time.Since(h.Time)), reason, h.Sweep)
	}
	return nil, fault.Negative("run %s %w: it has ended, or was reaped for good. Begin another: janitor run begin --pr %s", key, ErrGone, k.PR())
}

// touchPatience is how long a heartbeat waits for a sweep that may be reaping its run.
const touchPatience = 10 * time.Second

// Touch is a heartbeat: it renews the run's lease. It never creates a marker,
// so for a run that was reaped the error is [ErrGone].
func (r *Repo) Touch(ctx context.Context, key string) error {
	// Without the lock, a sweep still notices the heartbeat and puts the run back.
	lock, _ := r.repo.Store().Lock(ctx, touchPatience)
	defer lock.Release()
	m, err := r.read(key)
	if err != nil {
		return err
	}
	if odd := m.Info.Oddity(); m.Err == nil && odd != "" {
		return fmt.Errorf("cannot touch run %s: its marker is %s", key, odd)
	}
	if err := m.Beat(r.repo.Config.Temps()); err != nil {
		return err
	}
	if j := alive.Judge(r.env.Fresh(), r.repo, lease.Read(r.commonDir(), m.Key)); j.Verdict == report.Dead {
		r.env.Warn(fmt.Sprintf("run %s is dead despite this heartbeat: %s. To go on with it: janitor keep %[1]s", key, j.Reason))
	}
	return nil
}
