package processes

import (
	"time"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/report"
)

// evidence is all that the verdict on a tree rests on. Each text is a clause, and empty if it does not hold.
type evidence struct {
	owner owner.Answer
	// running is the agent that runs above it or in it.
	running string
	// shared is what people use that it is, has started or descends from.
	shared     string
	unreadable error
	// client is what is connected to it from outside.
	client string
	// server is the agent whose MCP server it is, and cutOff says that both its stdin and its stdout have lost their other end.
	server *agents.Agent
	cutOff bool
	// looks is its sign of an agent, which proves nothing.
	looks string
	// tie is what bound it to its owner.
	tie string
	// apart is what in it was not bound to that owner, or has another.
	apart string
	// stirred is the start of its youngest process, or the last change to its output if that is later.
	stirred time.Time
	idle    time.Duration
	// busy says that it used the CPU during the sample.
	busy   bool
	forced bool
}

type judgement struct {
	verdict report.Verdict
	reason  string
	// due is when it will have been quiet for long enough.
	due time.Time
	// ifStill says that the verdict holds only if a sample shows no use of the CPU.
	ifStill bool
}

// judge applies the first row of the table in docs/processes.md that fits.
func judge(e evidence, now time.Time) judgement {
	is := func(v report.Verdict, reason string) judgement { return judgement{verdict: v, reason: reason} }
	switch {
	case e.owner.State == owner.Alive:
		return is(report.Live, e.owner.Reason)
	case e.running != "":
		return is(report.Live, e.running)
	case e.shared != "":
		return is(report.Foreign, e.shared)
	case e.owner.State == owner.Unknown:
		return is(report.Unknown, e.owner.Reason)
	case e.unreadable != nil:
		return is(report.Unknown, e.unreadable.Error())
	case e.client != "":
		return is(report.Live, e.client)
	case e.server != nil && e.cutOff:
		return is(report.Dead, "an MCP server of "+e.server.Name+" whose input and output have lost their other end")
	case e.forced:
		return is(report.Dead, "taken by force")
	case e.owner.State != owner.Gone:
		return is(report.Held, e.looks+", but no owner can be proved gone")
	case e.tie == "":
		return is(report.Held, e.owner.Reason+", but it was detached on purpose")
	case e.apart != "":
		return is(report.Held, e.owner.Reason+", but "+e.apart)
	}
	leak, quiet := e.owner.Reason+", and "+e.tie, now.Sub(e.stirred)
	switch {
	case quiet < e.idle:
		reason := leak + ", but it was active " + human.Duration(max(quiet, 0)) + " ago (limit " + human.Duration(e.idle) + ")"
		return judgement{verdict: report.Live, reason: reason, due: e.stirred.Add(e.idle)}
	case e.busy:
		return is(report.Live, leak+", but it is still computing")
	}
	return judgement{verdict: report.Dead, reason: leak + "; quiet for " + human.Duration(quiet), ifStill: true}
}
