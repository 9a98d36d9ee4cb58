package tmux

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/janitor/janitor/internal/base/glob"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/internal/sys/tmuxctl"
	"github.com/janitor/janitor/report"
)

// item gathers the evidence about a session and judges it.
func (v *survey) item(s *tmuxctl.Session) kind.Item {
	it := kind.Item{Rule: sessionRule, Target: s.Target(), Remover: remover, Stamp: s.Identity}
	dirs := []string{s.Dir}
	for _, pane := range s.Panes {
		dirs = append(dirs, pane.Dir)
	}
	var settingsErr error
	it.Config, settingsErr = v.env.ConfigAt(dirs...)
	settings, forced := section.In(it.Config), v.env.Forces(it.Target)
	e := evidence{
		named: forced || fits(settings.Patterns, s), attached: s.Attached, quiet: v.env.Now.Sub(s.Active), runErr: cmp.Or(v.adoptionErr, settingsErr),
	}
	e.listing = v.registries.of(s, e.named)
	it.Owner.Run, e.run = v.runOf(s)
	shown := v.inspect(s, &e)

	if forced {
		e.distrust = ""
	}
	it.Judged(judge(&e, v.env.Capped(it.Target, settings.Idle.Duration)))
	it.SetAge(s.Active, v.env.Now)
	it.Cost.Memory, it.Command, it.Dir = shown.memory, shown.command, shown.dir
	for _, p := range shown.ending {
		it.Provides = append(it.Provides, kind.Process(p.PID))
	}
	it.Shares = []kind.Resource{kind.Process(s.ServerPID)} // A server works where its first client did.
	it.Details = shown.details(s, &e)
	if name, words := drift(&e); name != "" {
		it.Details["drift"] = name
		if it.Verdict == report.Live {
			it.Reason, it.Severity, it.Effort = words+"; "+it.Reason, report.Low, report.Small
			it.Fix = kind.Advice("mend the registry, or if it is not needed", "janitor", "stop", "--", it.Target)
		}
	}
	switch it.Verdict {
	case report.Unknown:
		return it // Its reason stays bare, so that like troubles are said once.
	case report.Dead:
		it.Data = dataOf(s, shown.ending)
	case report.Held:
		if e.run == nil {
			it.Fix = kind.Advice("to trust that registry, set tmux.registry to its absolute path").Or(kind.Advice("", "janitor", "stop", "--", it.Target))
		}
	case report.Live:
		if e.run != nil {
			it.SetDue(e.run.Due)
		} else if due := s.Active.Add(e.limit(settings.Idle.Duration)); !e.attached && (e.work == prompts || over(e.status)) && due.After(v.env.Now) {
			it.SetDue(due)
		}
	}
	if shown.command != "" {
		it.Reason += "; " + shown.command + " in " + shown.dir
	}
	return it
}

// fits reports whether a pattern fits the session.
func fits(patterns []string, s *tmuxctl.Session) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if strings.Contains(pattern, ":") {
			return glob.Match(pattern, s.Target())
		}
		return glob.Match(pattern, s.Name)
	})
}

// look is what a person is shown of a session: its busiest pane, and the memory of all.
type look struct {
	command, dir string
	processes    int
	memory       int64
	// ending is the processes of the panes that end with the session.
	ending []proc.Process
}

func (l look) details(s *tmuxctl.Session, e *evidence) map[string]string {
	details := map[string]string{"directory": l.dir, "idle": human.Duration(e.quiet), "panes": strconv.Itoa(len(s.Panes))}
	if l.command != "" {
		details["command"], details["processes"] = l.command, strconv.Itoa(l.processes)
	}
	if e.listed {
		details["registry"], details["status"] = e.file, e.status
	}
	return details
}

// inspect adds to the evidence what the session's panes are doing.
func (v *survey) inspect(s *tmuxctl.Session, e *evidence) look {
	l := look{dir: s.Dir}
	e.dirsGone = true
	for _, pane := range s.Panes {
		if pane.Dead {
			continue
		}
		if e.workErr = v.tableErr; e.workErr != nil {
			break
		}
		var family []proc.Process
		if family, e.workErr = s.Processes(v.table, pane); e.workErr != nil {
			break
		}
		for _, p := range family {
			l.processes, l.memory = l.processes+1, l.memory+v.memory[p.PID]
			e.hasJanitor = e.hasJanitor || p.PID == os.Getpid()
		}
		if !pane.Shared {
			l.ending = append(l.ending, family...)
		}
		var doing work
		if doing, e.workErr = workOf(family, e.managed()); e.workErr != nil {
			break
		}
		if doing > e.work {
			e.work, l.command, l.dir = doing, commandOf(family), cmp.Or(pane.Dir, s.Dir)
		}
		e.dirsGone = e.dirsGone && pane.DirGone()
	}
	return l
}

// workOf says what a live pane is doing. Unless it matters, a shell's name is taken for a prompt.
func workOf(family []proc.Process, matters bool) (work, error) {
	if len(family) == 0 {
		return stirring, nil
	}
	shell := family[0]
	switch {
	case len(family) > 1 || shell.Background || !tmuxctl.IsShell(shell):
		return busy, nil
	case !shell.Asleep:
		return stirring, nil
	case !matters:
		return prompts, nil
	}
	switch prompt, err := tmuxctl.Interactive(shell); {
	case prompt:
		return prompts, nil
	case err != nil && shell.Ended():
		return stirring, nil
	default:
		return busy, err
	}
}

// commandOf names the first program that is no shell, or else the shell.
func commandOf(family []proc.Process) string {
	if len(family) == 0 {
		return ""
	}
	return family[max(slices.IndexFunc(family, func(p proc.Process) bool { return !tmuxctl.IsShell(p) }), 0)].Name
}

// weigh reads the memory of all the sessions' processes, by the same measure as that of any other process.
func (v *survey) weigh(ctx context.Context) {
	if v.table == nil {
		return
	}
	var all []proc.Process
	for _, s := range v.sessions {
		for _, pane := range s.Panes {
			family, _ := s.Processes(v.table, pane) // The verdict has any error.
			all = append(all, family...)
		}
	}
	usages, _ := proc.Measure(ctx, all) // One that cannot be read weighs nothing.
	v.memory = make(map[int]int64, len(all))
	for i, p := range all {
		v.memory[p.PID] = usages[i].Memory
	}
}
