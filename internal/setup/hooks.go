package setup

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/agents/hook"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
)

const hooksTitle = "Hooks, which keep a working agent's runs alive"

// hookRecord is a hook that was added to one of an agent's files.
type hookRecord struct {
	Agent   string     `json:"agent"`
	File    store.Text `json:"file"`
	Created bool       `json:"created,omitempty"`
	// Before is the file as it was. It comes back while the file has the digest After.
	Before []byte `json:"before,omitempty"`
	After  string `json:"after"`
}

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// planHooks leaves a hook that is there, even one that needs mending.
func planHooks() *Step {
	step := &Step{Title: hooksTitle}
	sites, err := hook.Present()
	if step.Err = err; len(sites) == 0 {
		step.row(Note, "found no agent that takes a hook", "")
	}
	var missing []hook.Site
	for _, site := range sites {
		name, state := site.Agent.Name, site.Check()
		if _, err := install(site); err != nil {
			step.Err = errors.Join(step.Err, fmt.Errorf("%s can have no hook: %w", name, err))
		} else if errors.Is(state, hook.ErrNotInstalled) {
			missing = append(missing, site)
			step.row(Add, name+" in "+site.File, site.Agent.Hook.Notice)
		} else if step.row(Keep, name+" in "+site.File, ""); errors.Is(state, hook.ErrStale) {
			step.row(Note, fmt.Sprintf("%v: janitor hook install --agent %s", state, name), "")
		} else if state != nil {
			step.row(Note, state.Error(), "")
		}
	}
	if len(missing) > 0 {
		step.apply = func(_ context.Context, r *record) (err error) {
			for _, site := range missing {
				err = errors.Join(err, step.addHook(r, site))
			}
			return err
		}
	}
	return step
}

func install(site hook.Site) (hook.Change, error) {
	if err := checkNotDangling(site.File); err != nil {
		return hook.Change{}, err
	}
	return site.Install()
}

func (s *Step) addHook(r *record, site hook.Site) error {
	change, err := install(site)
	if err != nil || !change.Needed() {
		return err
	}
	before, err := fsx.ReadFile(site.File, hook.MaxSettings)
	file, absErr := filepath.Abs(site.File)
	if absErr != nil || err != nil && !fsx.Missing(err) {
		return errors.Join(err, absErr)
	}
	r.forgetHook(file)
	r.Hooks = append(r.Hooks, &hookRecord{site.Agent.Name, store.Text(file), err != nil, before, digest(change.After)})
	if err = r.willWrite(file); err == nil {
		err = change.Apply()
	}
	if err != nil {
		r.forgetHook(file)
	} else if state := site.Check(); state != nil {
		s.Afterwards = append(s.Afterwards, "The hook does not run yet: "+state.Error()+".")
	}
	return err
}

func (r *record) forgetHook(file string) {
	r.Hooks = slices.DeleteFunc(r.Hooks, func(h *hookRecord) bool { return string(h.File) == file })
}

func planHooksRemoval(r *record) *Step {
	if len(r.Hooks) == 0 {
		return nil
	}
	step := &Step{Title: hooksTitle}
	var removable []*hookRecord
	for _, h := range r.Hooks {
		change, err := h.removal()
		if step.Err = errors.Join(step.Err, err); err != nil {
			continue
		}
		if removable = append(removable, h); change.Needed() {
			step.row(Remove, h.Agent+" in "+string(h.File), "")
		}
	}
	step.apply = func(_ context.Context, r *record) (all error) {
		for _, h := range removable {
			err := h.remove()
			if all = errors.Join(all, err); err == nil {
				r.forgetHook(string(h.File))
			}
		}
		return all
	}
	return step
}

func (h *hookRecord) removal() (hook.Change, error) {
	for _, agent := range agents.Hookable() {
		if agent.Name == h.Agent {
			return hook.Site{Agent: agent, File: string(h.File)}.Remove()
		}
	}
	return hook.Change{}, fmt.Errorf("the hook in %s is for %q, which this janitor does not know: upgrade it", h.File, h.Agent)
}

// remove puts back the very bytes, which an edit of JSON cannot, unless the file has changed since.
func (h *hookRecord) remove() error {
	file := string(h.File)
	if now, err := fsx.ReadFile(file, hook.MaxSettings); err == nil && digest(now) == h.After {
		if h.Created {
			return fsx.Unlink(file)
		}
		return hook.Save(file, h.Before)
	}
	change, err := h.removal()
	if err != nil {
		return err
	}
	return change.Apply()
}
