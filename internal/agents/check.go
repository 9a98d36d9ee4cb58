package agents

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/base/glob"
)

// Check says what is wrong with a list of agents. A loose shape would license a deletion, so each must be exact.
func Check(all []*Agent) error {
	var errs []error
	named := map[string]bool{"": true}
	pidMarks := map[string]bool{}
	for _, a := range all {
		if a.Marks.PID != "" && pidMarks[a.Marks.PID] {
			errs = append(errs, fmt.Errorf("%s: the variable %s is another agent's", a.Name, a.Marks.PID))
		}
		pidMarks[a.Marks.PID] = true
		if named[a.Name] {
			errs = append(errs, fmt.Errorf("the name %q is empty or taken: give each agent its own", a.Name))
		}
		named[a.Name] = true
		if err := a.check(); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", a.Name, err))
		}
	}
	return errors.Join(errs...)
}

func (a *Agent) check() error {
	var errs []error
	for _, p := range a.Worktrees {
		errs = append(errs, a.checkPlace(p))
	}
	for _, s := range a.Scratch {
		errs = append(errs, s.check())
	}
	for _, pattern := range a.Tmux.Patterns {
		errs = append(errs, glob.Check(pattern))
	}
	if slices.Contains(a.BranchPrefixes, "") || slices.Contains(a.Markers, "") {
		errs = append(errs, errors.New("a branch prefix or a marker is empty, and would fit anything"))
	}
	if reason, err := regexp.Compile(a.Life.LockReason); err != nil || a.Life.LockReason != "" && reason.NumSubexp() != 2 {
		errs = append(errs, errors.New("its lock reason needs a group for the pid and one for the start"))
	}
	return errors.Join(errs...)
}

func (a *Agent) checkPlace(p Place) error {
	switch _, err := regexp.Compile(p.Shape); {
	case err != nil:
		return err
	case p.Fits("") || p.Fits("a/b/c/d/e"):
		return fmt.Errorf("the shape %q of its worktrees is not exact", p.Shape)
	case p.In == InOwnDir && a.Dir.Default == "" || p.Dir == "" && p.In != InTemp:
		return fmt.Errorf("its worktrees of the shape %q have no directory", p.Shape)
	}
	return nil
}

func (s Scratch) check() error {
	groups := 0
	for name := range strings.SplitSeq(s.Shape, "/") {
		shape, err := regexp.Compile(name)
		if err != nil {
			return err
		}
		groups = shape.NumSubexp()
	}
	switch {
	case (s.Rule == "") != (s.Owner == ByUser):
		return fmt.Errorf("the scratch %q needs both a rule and an owner", s.Shape)
	case groups != 1 && (s.Owner == BySession || s.Owner == ByPID || s.Owner == ByRecord || s.Owner == ByLink):
		return fmt.Errorf("the last name of the scratch %q needs one group, for its owner", s.Shape)
	case s.Proof == "" && (s.Owner == ByLock || s.Owner == ByDirectory || s.Owner == ByWorktree):
		return fmt.Errorf("the scratch %q names no file as its proof", s.Shape)
	case s.Link == "" && s.Owner == ByLink:
		return fmt.Errorf("the scratch %q names no link to the version in use", s.Shape)
	}
	return nil
}
