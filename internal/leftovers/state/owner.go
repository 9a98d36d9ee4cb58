package state

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/format/config"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/inuse"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/report"
)

// byOwner leaves an idle item dead only if its owner is proved gone.
func (j judge) byOwner(it *kind.Item, changed time.Time) {
	owners, err := j.env.Owners()
	if err != nil {
		it.Judged(report.Unknown, err.Error())
		return
	}
	proof := filepath.Join(it.Target, j.scratch.Proof)
	if _, err := fsx.Lstat(proof); j.scratch.Proof != "" && fsx.Missing(err) {
		j.hold(it, "it has no "+j.scratch.Proof+" to say whose it is")
		return
	}
	switch j.scratch.Owner {
	case agents.BySession, agents.ByClaim, agents.ByPID, agents.ByRecord:
		clue := j.clue(it.Target, changed)
		answer := owners.Of(clue)
		j.wait(it, "its session was active", answer.Active)
		switch {
		case it.Verdict != report.Dead:
		case answer.State == owner.Unnamed:
			j.hold(it, "nothing says whether its session has ended")
		default:
			share(it, answer)
		}
		if record, ok := clue.(owner.PID); ok && it.Verdict == report.Dead && j.scratch.Owner == agents.ByRecord {
			j.byOrphans(it, owners, record.PID)
		}
	case agents.ByClient:
		share(it, owners.Of(owner.Client{Agent: j.agent, At: changed}))
	case agents.ByLock:
		share(it, owners.Of(owner.Lock{Agent: j.agent, Path: proof}))
	case agents.ByDirectory:
		j.byDirectory(it, proof, changed)
	case agents.ByLink:
		j.byLink(it)
	}
}

// clue is what names the item's session, or nil.
func (j judge) clue(target string, changed time.Time) owner.Clue {
	switch j.scratch.Owner {
	case agents.BySession:
		return owner.Session{Agent: j.agent, ID: j.shape.id(target), Touched: changed}
	case agents.ByPID, agents.ByRecord:
		pid, _ := strconv.Atoi(j.shape.id(target))
		return owner.PID{Agent: j.agent, PID: pid}
	case agents.ByClaim:
		return owner.Made{Path: target}
	}
	return nil
}

func (j judge) sessionOf(target string) string {
	clue := j.clue(target, time.Time{})
	if clue == nil {
		return ""
	}
	owners, err := j.env.Owners()
	if err != nil {
		return ""
	}
	return owners.Of(clue).Session
}

// share gives an item the fate of its owner.
func share(it *kind.Item, answer owner.Answer) {
	if answer.State == owner.Gone {
		it.Reason = answer.Reason + "; " + it.Reason
	} else {
		it.Judgement = kind.JudgeOwner(answer)
	}
}

// byOrphans keeps the record of a dead client while it is needed to judge what that left running.
func (j judge) byOrphans(it *kind.Item, owners *owner.Look, pid int) {
	left, err := owners.LeftBy(j.agent, pid)
	if err != nil {
		it.Judged(report.Unknown, err.Error())
		return
	}
	for _, p := range left {
		reason := "it is the evidence about " + inuse.User{PID: p.PID, Name: p.Name}.String() + ", which that session left running"
		it.UsedBy = append(it.UsedBy, kind.Use{By: kind.Process(p.PID), Reason: reason})
	}
}

func (j judge) byDirectory(it *kind.Item, proof string, changed time.Time) {
	dir, err := namedIn(proof)
	if err != nil {
		it.Judged(report.Unknown, err.Error())
		return
	} else if !filepath.IsAbs(dir) {
		j.hold(it, "its "+j.scratch.Proof+" names no directory")
		return
	}
	doubt := ""
	if _, err = fsx.Lstat(dir); err == nil {
		it.Judged(report.Live, "its directory "+dir+" exists")
		return
	} else if fsx.Missing(err) {
		doubt, err = dirtree.DoubtDeleted(filepath.Dir(dir), proof)
	}
	switch {
	case err != nil:
		it.Judged(report.Unknown, err.Error())
	case reapedSince(j.env, dir, changed):
		it.Reason = dir + " was reaped; " + it.Reason
	case doubt != "":
		j.hold(it, dir+" may be on a disk that is not mounted, or outside this container: "+doubt)
	default:
		j.byAbsence(it, dir, changed)
	}
}

// byAbsence gives a project that was renamed, or deleted by mistake, the whole limit to come back.
func (j judge) byAbsence(it *kind.Item, dir string, changed time.Time) {
	since, err := j.missed.since(it.Target, changed)
	if err != nil {
		it.Judged(report.Unknown, err.Error())
		return
	}
	it.Reason = dir + " has been missing for " + human.Duration(j.env.Now.Sub(since)) + "; " + it.Reason
	j.wait(it, dir+" was first missed", since)
}

const maxProof = 64 << 10

// namedIn reads a file that is a path, git's config or a plist.
func namedIn(proof string) (string, error) {
	data, err := fsx.ReadNoFollow(proof, maxProof)
	data = fsx.CleanText(data)
	if filepath.Ext(proof) == ".plist" {
		return filepath.Clean(workspaceIn(data)), err
	}
	if err != nil || filepath.Base(proof) != "config" {
		return filepath.Clean(strings.TrimSpace(string(data))), err
	}
	settings := config.New()
	if err := config.NewDecoder(bytes.NewReader(data)).Decode(settings); err != nil {
		return "", fmt.Errorf("%s: %w", proof, err)
	}
	return filepath.Clean(settings.Section("core").Option("worktree")), nil
}
