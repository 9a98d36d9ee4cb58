package processes

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/report"
)

// record is what the journal keeps of a tree: what ran where.
type record struct {
	Command store.Text `json:"command"`
	Dir     store.Text `json:"directory,omitempty"`
	Agent   string     `json:"agent,omitempty"`
	PIDs    []int      `json:"pids"`
	Began   time.Time  `json:"began"`

	// These are for the last look.
	members []proc.Process
	forced  bool
	urge    kind.Urge
}

// Check implements [kind.Payload].
func (r *record) Check() error {
	if len(r.PIDs) == 0 {
		return errors.New("it names no process")
	}
	return nil
}

var remover = &kind.Remover{
	Name: "process", Stage: kind.StageProcesses, NewData: func() kind.Payload { return new(record) },
	Remove: end, Kills: true,
	Final: "a process that was ended cannot be brought back; start it again",
}

// end takes a last look, since the journal has taken time.
func end(ctx context.Context, job *kind.Job, items []*kind.Item) {
	ended := remove.BeforeEnding(ctx, job, workplaces(ctx, job.Env, items))
	env, byTarget := job.Env.Fresh(), map[string]*kind.Item{}
	env.Only, env.Forced = func(target string) bool { return byTarget[target] != nil }, map[string]bool{}
	env.Urged = map[string]kind.Urge{}
	for _, it := range items {
		asked := it.Data.(*record)
		byTarget[it.Target], env.Forced[it.Target], env.Urged[it.Target] = it, asked.forced, asked.urge
	}
	s, err := newSurvey(ctx, env)
	if err != nil {
		kind.FailAll(items, err)
		return
	}
	var doomed []*remove.Processes
	for _, t := range s.trees {
		it := byTarget[t.target()]
		if it.Stamp != t.stamp() {
			continue
		}
		delete(byTarget, it.Target)
		if j := judge(t.evidence, env.Now); j.verdict != report.Dead {
			it.Spare("at the last look, " + j.reason)
			continue
		}
		shells := slices.DeleteFunc(slices.Clone(t.members), func(p *process) bool { return !p.isShell() })
		doomed = append(doomed, &remove.Processes{
			Item: it, Members: bare(t.members), Shells: bare(shells),
			Claims: func(p proc.Own, grouped bool) bool { return t.claims(ctx, p, grouped) },
		})
	}
	for _, it := range byTarget {
		if slices.ContainsFunc(it.Data.(*record).members, func(p proc.Process) bool { return !p.Ended() }) {
			it.Spare("it has changed since the scan")
		} else {
			it.Gone()
		}
	}
	remove.EndProcesses(ctx, doomed, s.all, agents.Variables())
	if len(doomed) > 0 {
		ended()
	}
}

// claims knows a child whose parent has ended by the tree's marks, together with its process group or its output.
func (t *tree) claims(ctx context.Context, orphan proc.Own, grouped bool) bool {
	if grouped && orphan.Blank {
		return true
	}
	output := t.top().open.Out.Channel
	if !grouped && output == "" || orphan.Homeless || orphan.Outside || agents.Signature(orphan.Env) != t.top().marks {
		return false
	}
	return grouped || proc.Inspect(ctx, []proc.Process{orphan.Process})[0].Out.Channel == output
}
