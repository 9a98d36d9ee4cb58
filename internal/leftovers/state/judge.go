package state

import (
	"cmp"
	"context"
	"os"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/inuse"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/report"
)

// judge gives the items of one shape their verdicts.
type judge struct {
	env     *kind.Env
	agent   *agents.Agent
	scratch agents.Scratch
	shape   shape
	missed  *missed
	// base is the directory in which the shape begins.
	base string
}

const ruleOwn = "own"

// item judges what [shape.find] gave. It clears the Target of one that has vanished.
func (j judge) item(ctx context.Context, it *kind.Item) {
	switch form := j.scratch.Form; {
	case it.Verdict != "":
	case j.scratch.Owner == agents.ByWorktree:
		j.cache(ctx, it)
		return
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
	it.Owner.Agent, it.Rule = j.agent.Name, cmp.Or(j.scratch.Rule, ruleOwn)
	if it.Target != "" && it.Verdict != report.Foreign {
		it.Owner.Session = j.sessionOf(it.Target)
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
	it.Cost.Disk = survey.Size
	it.SetAge(survey.Newest, j.env.Now)
	if err != nil {
		it.Reason += "; part of it cannot be: " + err.Error()
	}
}

func (j judge) file(ctx context.Context, it *kind.Item, remover *kind.Remover) {
	it.Remover = remover
	j.byLife(it, it.File.ModTime())
	inuse.Note(ctx, j.env, it)
	if j.scratch.Owner == agents.ByLink {
		inuse.NotePointers(ctx, j.env, it, it.File.ModTime())
	}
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
	if it.Verdict != "" {
		return
	}
	j.byLife(it, remove.RealChange(j.env, it.Path, survey.Newest))
	if it.Verdict != report.Dead {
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
	it.UsedBy = users.Users().Uses()
	atHand := slices.IndexFunc(j.env.Repos, func(r *kind.Repo) bool {
		// To name a clone is to open it.
		named := r.ForTarget && git.MainDir(r.Git.CommonDir) == it.Path
		return !named && fsx.Within(r.Git.CommonDir, it.Path)
	})
	switch {
	case atHand >= 0:
		it.Judged(report.Held, "it holds the main worktree "+git.MainDir(j.env.Repos[atHand].Git.CommonDir))
	case j.scratch.Fetched:
	case survey.Repo != "":
		j.hold(it, "it holds the checkout "+survey.Repo)
	case j.scratch.Owner == agents.ByClaim && (survey.Bare == "" || fsx.Within(survey.Bare, it.Target+"/.git")):
		j.holdClone(ctx, it)
	case survey.Bare != "" && j.scratch.Owner != agents.ByDirectory:
		j.hold(it, "it holds the repository "+survey.Bare)
	}
	inuse.NotePointers(ctx, j.env, it, survey.Newest)
}

// byLife judges by the clock and then by the owner.
func (j judge) byLife(it *kind.Item, changed time.Time) {
	it.Judged(report.Dead, "unchanged for "+human.Duration(max(j.env.Now.Sub(changed), 0))+" (limit "+human.Duration(j.limit(it))+")")
	j.wait(it, "changed", changed)
	if it.Verdict == report.Dead && j.scratch.Lock != "" {
		j.byInstaller(it)
	}
	if it.Verdict == report.Dead && j.scratch.Owner != agents.ByNobody {
		j.byOwner(it, changed)
	}
}

func (j judge) limit(it *kind.Item) time.Duration {
	return j.env.IdleLimit(it.Target, section.In(j.env.Config).ttl(j.scratch.Spent))
}

// wait makes a dead item live if something happened to it within its limit.
func (j judge) wait(it *kind.Item, happened string, at time.Time) {
	if idle := max(j.env.Now.Sub(at), 0); it.Verdict == report.Dead && idle < j.limit(it) {
		it.Judged(report.Live, happened+" "+human.Duration(idle)+" ago")
		it.SetDue(at.Add(j.limit(it)))
		it.SetAge(at, j.env.Now)
	}
}

// hold keeps a dead item, unless the user insists. It then counts as their work.
func (j judge) hold(it *kind.Item, why string) {
	if j.env.Forces(it.Target) {
		it.Work = true
		return
	}
	it.Judged(report.Held, why)
	it.Fix = kind.ByForce("if it is not needed", it.Target)
}
