// Package service installs the scheduled job with systemd, cron or launchd.
// It may import job, cronspec, config and helpers.
package service

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/config/cronspec"
	"github.com/janitor/janitor/internal/schedule/job"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// Spec is a job to install.
type Spec struct {
	// Env is NAME=value pairs, Program is janitor's absolute path, and Args follow it.
	Env      []string
	Program  string
	Args     []string
	Schedule cronspec.Spec
	// Watch says that the command runs for good, and keeps the schedule itself.
	Watch bool
}

// File is something that an installation writes.
type File struct {
	// Path is "crontab" for a line of the user's crontab.
	Path, Content string
}

// Manager is something that can run a job.
type Manager struct {
	Name string
	// Logs says where the job's output goes.
	Logs string
	// Render returns what would be installed.
	Render func(Spec) ([]File, error)

	usable func(context.Context) bool
	// install and remove report whether they changed anything.
	install func(context.Context, Spec, []File) (bool, error)
	remove  func(context.Context) (bool, error)
	// check returns an error unless the manager is set to run the job.
	check func(ctx context.Context, watch bool) error
}

// Managers returns every manager, the best for this system first.
func Managers() []Manager {
	if runtime.GOOS == "darwin" {
		return []Manager{launchd(), cron(), systemd()}
	}
	return []Manager{systemd(), cron(), launchd()}
}

func named(name string) (Manager, bool) {
	all := Managers()
	if i := slices.IndexFunc(all, func(m Manager) bool { return m.Name == name }); i >= 0 {
		return all[i], true
	}
	return Manager{}, false
}

// Pick returns the named manager, or else the one that has the job already, or
// else the first that works here.
func Pick(ctx context.Context, user store.Store, name string, watch bool) (Manager, error) {
	if m, ok := named(name); ok {
		return m, nil
	}
	candidates := Managers()
	if state, _ := job.Load(user); state.Job != nil {
		if m, ok := named(state.Job.With); ok && (!watch || state.Job.Watch) {
			candidates = slices.Insert(candidates, 0, m)
		}
	}
	for _, m := range candidates {
		if m.usable(ctx) {
			return m, nil
		}
	}
	return Manager{}, errors.New("found no systemd user session, crontab or launchd: install one, or run janitor watch under your own supervisor. " +
		"To see the files anyway: --print --with systemd")
}

// Install makes spec the user's one job, and reports whether that changed anything.
func Install(ctx context.Context, user store.Store, m Manager, spec Spec) (changed bool, _ error) {
	files, err := m.Render(spec)
	if err != nil {
		return false, err
	}
	state, err := job.Load(user)
	if errors.Is(err, fsx.ErrNewer) {
		return false, err
	}
	if changed, err = m.install(ctx, spec, files); err != nil {
		return false, err
	}
	// The record's age is evidence, so installing the same job again keeps it.
	if changed || state.Job == nil || state.Job.With != m.Name {
		changed, err = true, job.Save(user, job.Job{With: m.Name, Watch: spec.Watch, Schedule: spec.Schedule.String(), Program: spec.Program})
	}
	if state.Job != nil && state.Job.With != m.Name {
		if old, ok := named(state.Job.With); ok {
			if _, oldErr := old.remove(ctx); oldErr != nil {
				err = errors.Join(err, fmt.Errorf("the new job is installed, but the old one is too: %w. Try: janitor schedule remove --with %s", oldErr, old.Name))
			}
		}
	}
	return changed, err
}

// Remove takes the job from the named manager, or with no name from all of
// them, and returns the names of those that had it.
func Remove(ctx context.Context, user store.Store, name string) (from []string, err error) {
	state, _ := job.Load(user) // A damaged record goes too.
	for _, m := range Managers() {
		recorded := state.Job != nil && state.Job.With == m.Name
		if name != "" && name != m.Name {
			continue
		}
		had, removeErr := m.remove(ctx)
		if had {
			from = append(from, m.Name)
		}
		// A user who may not use cron can still remove a timer.
		if had || recorded || name != "" {
			err = errors.Join(err, removeErr)
		}
	}
	if err == nil && (name == "" || state.Job == nil || state.Job.With == name) {
		err = job.Forget(user)
	}
	return from, err
}

// toolPatience bounds a manager's command; stopping a service can take 90 seconds.
const toolPatience = 2 * time.Minute

// tool runs a manager's command and returns its output.
func tool(ctx context.Context, input, name string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, toolPatience)
	defer cancel()
	cmd := exec.CommandContext(ctx, name, args...)
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	cmd.Env, cmd.WaitDelay = append(cmd.Environ(), "LC_ALL=C"), time.Second
	if err := cmd.Run(); errors.Is(err, exec.ErrNotFound) {
		return "", fault.Usage("%w: install it, or choose another manager with --with", err)
	} else if err != nil {
		said := strings.Join(strings.Fields(stderr.String()+" "+stdout.String()), " ")
		return "", fmt.Errorf("%s %s: %.300s (%w)", name, strings.Join(args, " "), said, err)
	}
	return stdout.String(), nil
}

func onPath(name string) bool {
	_, err := exec.LookPath(name)
	return err == nil
}
