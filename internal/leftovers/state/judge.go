package state

import (
	"context"
	"os"
	"time"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/inuse"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/report"
)

// judge gives the items of one shape their verdicts.
type judge struct {
	env     *kind.Env
	agent   *agents.Agent
	scratch agents.Scratch
	shape   shape
}

const ruleOwn = "own"

// item judges what [shape.find] gave. It clears the Target of one that has vanished.
func (j judge) item(ctx context.Context, it *kind.Item) {
	switch form := j.scratch.Form; {
	case it.Verdict != "":
	case j.scratch.Owner == agents.ByUser:
		j.own(ctx, it)
	case !it.File.Mine():
		it.Judged(report.Foreign, "it is another user's")
	case form == agents.Tree && it.File.IsDir():
		j.tree(ctx, it)
	case form == agents.File && it.File.IsRegular():
		j.file(ctx, it, remove.File)
	case form == agents.Socket && isSocket(it.Target):
		j.file(ctx, it, sockets)
	default:
		it.Judged(report.Foreign, "it is not "+[...]string{agents.File: "a plain file", agents.Tree: "a directory", agents.Socket: "a socket"}[form])
	}
	if it.Owner, it.Rule = j.agent.Name, j.scratch.Rule; j.scratch.Owner == agents.ByUser {
		it.Rule = ruleOwn
	}
}

func isSocket(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().Type() == os.ModeSocket
}

func (j judge) own(ctx context.Context, it *kind.Item) {
	it.Judged(report.Foreign, "it is your own, and is only measured")
	if !it.File.IsDir() {
		return
	}
	survey, err := dirtree.Measure(ctx, it.Target, dirtree.Options{Progress: remove.Sizing(j.env, it.Target)})
	it.Size = survey.Size
	if it.SetAge(survey.Newest, j.env.Now); err != nil {
		it.Reason += "; part of it cannot be: " + err.Error()
	}
}

func (j judge) file(ctx context.Context, it *kind.Item, remover *kind.Remover) {
	it.Remover = remover
	j.byLife(it, it.File.ModTime())
	inuse.Spare(ctx, j.env, it)
}

func (j judge) tree(ctx context.Context, it *kind.Item) {
	var (
		dirs   []dirtree.Inode
		survey dirtree.Survey
	)
	*it, survey = remove.TreeItem(ctx, j.env, it.Target, func(dir dirtree.Inode) { dirs = append(dirs, dir) })
	if it.Verdict == report.Unknown {
		if _, err := fsx.Lstat(it.Target); fsx.Missing(err) {
			it.Target = ""
		}
		return
	}
	main := j.countOnce(ctx, it, survey)
	if it.Verdict != "" {
		return
	}
	if j.byLife(it, survey.Newest); it.Verdict != report.Dead {
		return
	}
	look, err := inuse.Seen(ctx, j.env)
	if err != nil {
		it.Judged(report.Unknown, err.Error())
		return
	}
	users := look.Tree(it.Target)
	for _, dir := range dirs {
		users.Visit(dir)
	}
	switch users.Users().Spare(j.env, it); {
	case it.Verdict != report.Dead:
	case main != "":
		it.Judged(report.Held, "it holds the main worktree "+main)
	case survey.Repo != "":
		j.hold(it, "it holds the checkout "+survey.Repo)
	case survey.Bare != "" && j.scratch.Owner != agents.ByDirectory:
		j.hold(it, "it holds the repository "+survey.Bare)
	}
}

// byLife judges by the clock and then by the owner, so that young scratch costs no look at the processes.
func (j judge) byLife(it *kind.Item, changed time.Time) {
	ttl := j.env.IdleLimit(it.Target, section.In(j.env.Config).TTL.Duration)
	idle := max(j.env.Now.Sub(changed), 0)
	if idle < ttl {
		it.Judged(report.Live, "changed "+human.Duration(idle)+" ago")
		it.SetDue(changed.Add(ttl))
		return
	}
	it.Judged(report.Dead, "unchanged for "+human.Duration(idle)+" (limit "+human.Duration(ttl)+")")
	if j.scratch.Owner != agents.ByNobody {
		j.byOwner(it, changed)
	}
}

// hold keeps a dead item, unless the user insists. It then counts as their work.
func (j judge) hold(it *kind.Item, why string) {
	if j.env.Forces(it.Target) {
		it.Work = true
		return
	}
	it.Judged(report.Held, why)
	it.Fix = "if it is not needed: janitor reap --force " + human.Quote(it.Target)
}
