package containers

import (
	"cmp"
	"slices"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/report"
)

// evidence is all that the verdict on a stack rests on. Each text is a clause, and empty if it does not hold.
type evidence struct {
	// dirs is those that it names.
	dirs []dir
	// session is the liveliest of their owners.
	session owner.Answer
	// server is whose MCP server it is. unsure is why its client cannot be told, and paired says that one is running.
	server, unsure string
	paired         bool
	// connected says that it has a client on a port, and traffic that it has had one since the last look.
	connected, traffic bool
	reaperGone         bool
	// blind is why what janitor sees from here proves nothing.
	blind string
	err   error

	forced bool
	urge   kind.Urge
}

type judgement struct {
	verdict report.Verdict
	reason  string
	// serves is the worktrees that are there. A dead stack goes only if they do.
	serves []kind.Use
}

func is(v report.Verdict, reason string) judgement { return judgement{verdict: v, reason: reason} }

// judge is the verdict of the table, but for a stack that its session or the user wants gone.
func judge(e evidence) judgement {
	j := byTable(e)
	switch {
	case j.verdict == report.Foreign || j.verdict == report.Unknown:
	case e.urge == kind.Disowned:
		return is(report.Dead, "its own session has asked for its end")
	case e.forced && (j.verdict == report.Held || len(j.serves) > 0):
		return is(report.Dead, "taken by force")
	}
	return j
}

// byTable applies the first row of the table in docs/containers.md that fits. What a worktree's own verdict means is the plan's to say.
func byTable(e evidence) judgement {
	alien, doubted := e.first(foreign), e.first(doubtful)
	switch {
	case alien != nil:
		return is(report.Foreign, alien.path+" is "+alien.why)
	case e.session.State == owner.Alive:
		return is(report.Live, e.session.Reason)
	case e.err != nil:
		return is(report.Unknown, e.err.Error())
	case e.session.State == owner.Unknown && e.session.Reason != "":
		return is(report.Unknown, e.session.Reason)
	case e.reaperGone:
		return is(report.Held, "Testcontainers has made it, and its reaper is gone")
	case len(e.dirs) == 0 && e.server == "":
		return is(report.Live, "nothing says that an agent has left it")
	case doubted != nil:
		return is(report.Held, "its worktree "+doubted.path+" is missing, but "+doubted.why)
	}
	j := is(report.Dead, "it is an MCP server of "+e.server+" whose client is gone")
	if e.paired {
		j.reason = "it is an MCP server of " + e.server + " whose client goes"
	}
	for _, d := range e.dirs {
		j.reason = "its worktree " + d.path + " is deleted"
		if d.state == there {
			j.serves = append(j.serves, kind.Use{By: kind.Checkout(d.path), Reason: "its worktree " + d.path + " stays"})
		}
	}
	if present := e.first(there); present != nil {
		j.reason = "its worktree " + present.path + " goes"
	}
	switch hold := e.hold(); {
	case hold == "":
		return j
	case len(j.serves) > 0:
		return judgement{report.Held, hold, j.serves}
	case len(e.dirs) == 0:
		return is(report.Held, "it is an MCP server of "+e.server+", but "+hold)
	default:
		return is(report.Held, j.reason+", but "+hold)
	}
}

// hold is what keeps a stack that would be dead.
func (e evidence) hold() string {
	switch {
	case e.connected:
		return "a client is connected to it"
	case e.traffic && e.urge != kind.Hurried:
		return "it has had traffic from outside since the last look"
	}
	return cmp.Or(e.unsure, e.blind)
}

func (e evidence) first(state dirState) *dir {
	if i := slices.IndexFunc(e.dirs, func(d dir) bool { return d.state == state }); i >= 0 {
		return &e.dirs[i]
	}
	return nil
}
