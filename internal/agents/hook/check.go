package hook

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// What [Site.Check] may find. [Site.Install] mends the first two.
var (
	ErrNotInstalled = errors.New("the hook is not installed")
	ErrStale        = errors.New("install it again")
	ErrUntrusted    = errors.New("start it, and review the hooks when it asks")
)

// Check returns nil if the hook is installed, and nothing that can be seen from
// here keeps it from running. It starts no process.
func (s Site) Check() error {
	file, err := s.read()
	if err != nil {
		return err
	}
	var entries []entry
	if s.Agent.Hook.Plugin != "" {
		entries, err = pluginEntries(file)
	} else {
		entries, err = settingsEntries(s.Agent.Hook, file, s.Command)
	}
	for _, e := range entries {
		err = cmp.Or(err, runnable(e.line))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s.File, err)
	}
	return s.trusted(entries)
}

// trusted only reads: whether to trust a hook is for the user to say.
func (s Site) trusted(entries []entry) error {
	if s.Agent.Hook.Trust == "" {
		return nil
	}
	dir, err := s.Agent.Dir.Path()
	if err != nil {
		return err
	}
	text, err := fsx.ReadFile(filepath.Join(dir, s.Agent.Hook.Trust), MaxSettings)
	if err != nil && !fsx.Missing(err) {
		return err
	}
	resolved, _ := filepath.EvalSymlinks(filepath.Dir(s.File)) // The file has just been read.
	paths, trust := []string{s.File, filepath.Join(resolved, filepath.Base(s.File))}, string(fsx.CleanText(text))
	for _, e := range entries {
		event := strings.ToLower(regexp.MustCompile(`\B[A-Z]`).ReplaceAllString(e.event, "_$0"))
		if !slices.ContainsFunc(paths, func(path string) bool {
			return strings.Contains(trust, fmt.Sprintf("%s:%s:%d:%d", path, event, e.group, e.handler))
		}) {
			return fmt.Errorf("%s runs it only once you trust it: %w", s.Agent.Name, ErrUntrusted)
		}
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
