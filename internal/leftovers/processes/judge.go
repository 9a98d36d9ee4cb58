package processes

import (
	"cmp"
	"time"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/report"
)

// evidence is all that the verdict on a tree rests on. Each text is a clause, and empty if it does not hold.
type evidence struct {
	owner owner.Answer
	// shared is what people use that it is, has started or descends from.
	shared string
	// above is the agent that runs above it, and within the one in it, or janitor itself.
	above, within string
	// unreadable is why what it has open, or its settings, are not known.
	unreadable error
	// blind is why no use of it could be seen. It is asked only of a tree that would go.
	blind error
	// server is the agent whose MCP server it is. inputLost and outputLost say that a stream has no other end.
	server                *agents.Agent
	inputLost, outputLost bool
	// hungUp says that it is an interactive agent whose terminal has hung up. spoke is the last change to its transcript, if it has one.
	hungUp bool
	spoke  time.Time
	// looks is its sign of an agent, which proves nothing.
	looks string
	// client is what is connected to it from outside, and apart the member that is not its owner's to end.
	client, apart string
	// doubt is what may be hurt if it ends, which the system does not show.
	doubt string
	// browser says that it is an automation browser.
	browser bool
	// detached is why its agent's clean exit would have left it running, and waits what it waits for.
	detached, waits string
	// still is the awake time between this look and the first that found the same counters.
	// stirred says that the last look found others.
	still   time.Duration
	stirred bool
	// opaque says that the system's counters would not show that it is used.
	opaque bool
	age    time.Duration

	idle, maxAge time.Duration
	forced       bool
	urge         kind.Urge
	// command says that one of its session's commands has started it, and not the agent for its own use.
	command bool
}

type judgement struct {
	verdict report.Verdict
	reason  string
	// unwatched says that it is held only because it has not been seen to lie still.
	unwatched bool
	// wait is how soon another look could find it dead, or 0.
	wait time.Duration
}

func is(v report.Verdict, reason string) judgement { return judgement{verdict: v, reason: reason} }

// judge is the verdict of the table, but for a tree that its session or the user wants gone, or that is too old.
func judge(e evidence, now time.Time) judgement {
	if e.blind != nil {
		return is(report.Unknown, e.blind.Error())
	}
	j := byTable(e, now)
	limited := e.maxAge > 0 && e.owner.State == owner.Gone
	switch {
	case e.urge == kind.Disowned && e.disownable():
		return is(report.Dead, "its own session has asked for its end")
	case j.verdict != report.Held:
	case e.urge == kind.Hurried && j.unwatched:
		return is(report.Dead, cmp.Or(e.owner.Reason, "its terminal has hung up")+", and all of its session was asked for")
	case e.forced:
		return is(report.Dead, "taken by force")
	case limited && e.age >= e.maxAge:
		return is(report.Dead, e.owner.Reason+", and it has run for "+human.Duration(e.age)+" (processes.max_age is "+human.Duration(e.maxAge)+")")
	case limited && (j.wait == 0 || e.maxAge-e.age < j.wait):
		j.wait = e.maxAge - e.age
	}
	return j
}

// byTable applies the first row of the table in docs/processes.md that fits.
func byTable(e evidence, now time.Time) judgement {
	switch {
	case e.shared != "":
		return is(report.Foreign, e.shared)
	case e.within != "":
		return is(report.Live, e.within)
	case e.owner.State == owner.Unknown && e.above == "":
		return is(report.Unknown, e.owner.Reason)
	case e.unreadable != nil && e.above == "" && e.owner.State != owner.Alive:
		return is(report.Unknown, e.unreadable.Error())
	case e.dropped():
		return is(report.Dead, "an MCP server of "+e.server.Name+" whose input and output have lost their other end")
	case e.hungUp:
		return judgeHungUp(e, now)
	case e.above == "" && e.owner.State == owner.Alive && e.outputLost:
		return is(report.Held, e.owner.Reason+", but its parent is gone and nobody reads its output")
	case e.owner.State == owner.Alive:
		return is(report.Live, e.owner.Reason)
	case e.above != "":
		return is(report.Live, e.above)
	case e.owner.State != owner.Gone:
		return is(report.Held, e.looks+", but no owner can be proved gone")
	}
	return judgeOrphan(e)
}

// disownable reports whether its own session may end it.
func (e evidence) disownable() bool {
	return e.command && e.shared == "" && e.within == "" && e.apart == "" && e.unreadable == nil
}

// dropped reports whether it is an MCP server that nobody can reach any more.
func (e evidence) dropped() bool {
	return e.server != nil && e.inputLost && e.outputLost && e.client == "" && e.unreadable == nil && e.doubt == ""
}

func judgeHungUp(e evidence, now time.Time) judgement {
	const lost = "its terminal has hung up"
	quiet := now.Sub(e.spoke)
	switch {
	case e.spoke.IsZero():
		return is(report.Held, lost+", but it has no transcript to show that it is done")
	case quiet < e.idle:
		reason := lost + ", but its transcript changed " + human.Duration(max(quiet, 0)) + " ago" + e.limit()
		return judgement{verdict: report.Held, reason: reason, unwatched: true, wait: e.idle - quiet}
	}
	return is(report.Dead, lost+", and its transcript has been still for "+human.Duration(quiet))
}

// judgeOrphan judges a tree whose owner is proved gone.
func judgeOrphan(e evidence) judgement {
	but := func(clause string) judgement { return is(report.Held, e.owner.Reason+", but "+clause) }
	switch {
	case e.client != "":
		return but(e.client)
	case e.apart != "":
		return but(e.apart)
	case e.doubt != "":
		return but(e.doubt)
	case e.browser && e.outputLost:
		return is(report.Dead, e.owner.Reason+", and nothing controls this browser")
	case e.detached != "":
		return but("it was detached: " + e.detached)
	case e.waits != "":
		return but("it waits: " + e.waits)
	case e.still > 0 && e.still >= e.idle && !e.opaque:
		return is(report.Dead, e.owner.Reason+", and it has lain still for "+human.Duration(e.still))
	}
	j := but("it has been seen to lie still for only " + human.Duration(e.still) + e.limit())
	switch {
	case e.opaque:
		j = but("this system does not show whether it is used")
	case e.stirred:
		j = but("it has stirred since the last look")
	}
	j.unwatched, j.wait = true, max(e.idle-e.still, time.Second)
	return j
}

func (e evidence) limit() string { return " (limit " + human.Duration(e.idle) + ")" }
