package hook

import (
	"bytes"
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// Site is a file in which one agent looks for the hook.
type Site struct {
	Agent *agents.Agent
	File  string
	// Command is the line that it is to run.
	Command string
}

// UserSite is where the hook serves all of the user's sessions.
func UserSite(a *agents.Agent) (Site, error) {
	dir, err := cmp.Or(a.Hook.Dir, a.Dir).Path()
	return Site{a, filepath.Join(dir, a.Hook.File), Hook()}, err
}

// ProjectSite is where it serves those in one work tree. Other machines share that file.
func ProjectSite(a *agents.Agent, top string) Site {
	return Site{a, filepath.Join(top, a.ProjectDir, a.Hook.File), PortableHook}
}

// Present returns the user's sites of the agents that are on PATH, or have run here.
func Present() (sites []Site, _ error) {
	for _, a := range agents.Hookable() {
		site, err := UserSite(a)
		if err != nil {
			return nil, err
		}
		isDir := func(path string) bool { info, err := fsx.Stat(path); return err == nil && info.IsDir() }
		if _, err := exec.LookPath(a.Name); err == nil || slices.ContainsFunc(append(a.Dir.Paths(), a.Hook.Dir.Paths()...), isDir) {
			sites = append(sites, site)
		}
	}
	return sites, nil
}

// Change is what a site's file is to become. Nothing has been written yet.
type Change struct {
	Site
	// After is the file's new content; with none, it goes.
	After  []byte
	before []byte
}

// Install plans that the file runs the hook.
func (s Site) Install() (Change, error) { return s.plan(s.Command) }

// Remove plans that it does not.
func (s Site) Remove() (Change, error) { return s.plan("") }

func (s Site) plan(command string) (Change, error) {
	before, err := s.read()
	if err != nil {
		return Change{}, err
	}
	after, err := s.edit(before, command)
	if err != nil {
		return Change{}, fault.Usage("%s: %w. Nothing was changed: mend the file, and run this again", s.File, err)
	}
	return Change{s, after, before}, nil
}

func (s Site) edit(file []byte, command string) ([]byte, error) {
	if s.Agent.Hook.Plugin != "" {
		return withPlugin(s.Agent.Hook, file, command)
	}
	return withEntries(s.Agent.Hook, file, command)
}

func (s Site) read() ([]byte, error) {
	content, err := fsx.ReadFile(s.File, MaxSettings)
	if fsx.Missing(err) {
		return nil, nil
	}
	return content, err
}

// Entries is the file as it would be with nothing but the hook in it. The rest of an agent's settings may hold keys.
func (s Site) Entries() ([]byte, error) { return s.edit(nil, s.Command) }

// Needed reports whether the file is not yet as it should be.
func (c Change) Needed() bool { return !bytes.Equal(c.before, c.After) }

// Apply writes the file, if that is needed.
func (c Change) Apply() (err error) {
	switch {
	case !c.Needed():
	case len(c.After) == 0:
		err = fsx.Unlink(c.File)
	default:
		err = Save(c.File, c.After)
	}
	if err != nil {
		return fmt.Errorf("cannot change the settings: %w", err)
	}
	return nil
}
