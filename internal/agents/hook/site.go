package hook

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// What [Site.Check] may find. [Site.Install] mends both.
var (
	ErrNotInstalled = errors.New("the hook is not installed")
	ErrStale        = errors.New("install it again")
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
	edit := withEntries
	if s.Agent.Hook.Plugin != "" {
		edit = withPlugin
	}
	after, err := edit(s.Agent.Hook, before, command)
	if err != nil {
		return Change{}, fault.Usage("%s: %w. Nothing was changed: mend the file, and run this again", s.File, err)
	}
	return Change{s, after, before}, nil
}

func (s Site) read() ([]byte, error) {
	content, err := fsx.ReadFile(s.File, MaxSettings)
	if fsx.Missing(err) {
		return nil, nil
	}
	return content, err
}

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

// Check returns nil if the hook is installed, and nothing that can be seen from
// here keeps it from running. It starts no process.
func (s Site) Check() error {
	file, err := s.read()
	if err != nil {
		return err
	}
	var lines []string
	if s.Agent.Hook.Plugin != "" {
		lines, err = pluginLines(file)
	} else {
		lines, err = entryLines(s.Agent.Hook, file, s.Command)
	}
	for _, line := range lines {
		err = cmp.Or(err, runnable(line))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s.File, err)
	}
	return nil
}

// runnable looks for the program of a hook's line, unless that takes the agent's shell.
func runnable(line string) error {
	program := strings.TrimSuffix(strings.TrimSpace(line), " hook")
	if strings.HasPrefix(program, "'") {
		program = strings.ReplaceAll(strings.Trim(program, "'"), `'\''`, "'")
	} else if strings.ContainsAny(program, `$~" `) {
		return nil
	}
	if _, err := exec.LookPath(program); err == nil {
		return nil
	} else if strings.Contains(program, "/") {
		return fmt.Errorf("it runs %s, which is not there: %w", program, ErrStale)
	}
	return fmt.Errorf("it runs %s, which is not on PATH", program)
}
