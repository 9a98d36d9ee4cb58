package processes

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/report"
)

func TestJudge(t *testing.T) {
	now := time.Now()
	type change = func(*evidence)
	ownerIs := func(state owner.State) change { return func(e *evidence) { e.owner.State = state } }
	var (
		alive, unnamed = ownerIs(owner.Alive), ownerIs(owner.Unnamed)

		dropped    = func(e *evidence) { e.server, e.inputLost, e.outputLost, e.still = agents.Claude, true, true, 0 }
		shared     = func(e *evidence) { e.shared = "a window" }
		above      = func(e *evidence) { e.above = "an agent above" }
		unreadable = func(e *evidence) { e.unreadable = errors.New("trouble") }
		unread     = func(e *evidence) { e.outputLost = true }
		client     = func(e *evidence) { e.client = "a client" }
		browser    = func(e *evidence) { e.browser, e.still, e.detached = true, 0, "nohup" }
		detached   = func(e *evidence) { e.detached = "nohup" }
		unseen     = func(e *evidence) { e.still = 0 }
		forced     = func(e *evidence) { e.forced = true }
		limited    = func(e *evidence) { e.maxAge = e.age }
	)
	hungUp := func(spoke time.Time) change {
		return func(e *evidence) { e.hungUp, e.spoke, e.owner.State = true, spoke, owner.Unnamed }
	}
	for name, c := range map[string]struct {
		changes   []change
		want      report.Verdict
		because   string
		unwatched bool
	}{
		"still":                   {nil, report.Dead, "lain still for 1h", false},
		"shared":                  {[]change{dropped, shared, forced}, report.Foreign, "a window", false},
		"an agent in it":          {[]change{dropped, forced, func(e *evidence) { e.within = "within" }}, report.Live, "within", false},
		"owner unknown":           {[]change{dropped, ownerIs(owner.Unknown), forced}, report.Unknown, "its owner", false},
		"unreadable":              {[]change{unreadable, forced}, report.Unknown, "trouble", false},
		"unreadable, owner alive": {[]change{dropped, unreadable, alive, above}, report.Live, "its owner", false},
		"dropped by a live agent": {[]change{dropped, alive, above}, report.Dead, "MCP server", false},
		"dropped, with a client":  {[]change{dropped, client}, report.Held, "a client", false},
		"server that writes":      {[]change{dropped, unnamed, func(e *evidence) { e.outputLost = false }}, report.Held, "no owner", false},
		"server that can be told": {[]change{dropped, unnamed, func(e *evidence) { e.inputLost = false }}, report.Held, "no owner", false},
		"hung up and still":       {[]change{hungUp(now.Add(-time.Hour))}, report.Dead, "hung up", false},
		"hung up, and speaking":   {[]change{hungUp(now.Add(-time.Minute))}, report.Held, "changed 60s ago", true},
		"hung up, no transcript":  {[]change{hungUp(time.Time{}), limited}, report.Held, "no transcript", false},
		"lost by a live agent":    {[]change{alive, unread, limited}, report.Held, "its parent is gone", false},
		"owner alive":             {[]change{alive, forced, limited}, report.Live, "its owner", false},
		"an agent above":          {[]change{above, unread, forced}, report.Live, "an agent above", false},
		"no proof":                {[]change{unnamed, limited}, report.Held, "no owner can be proved gone", false},
		"a client":                {[]change{client}, report.Held, "a client", false},
		"another user's member":   {[]change{func(e *evidence) { e.apart = "a stranger" }}, report.Held, "a stranger", false},
		"browser, no controller":  {[]change{browser, unread}, report.Dead, "browser", false},
		"browser that is read":    {[]change{browser}, report.Held, "nohup", false},
		"browser with a client":   {[]change{browser, unread, client}, report.Held, "a client", false},
		"detached":                {[]change{detached}, report.Held, "detached", false},
		"waiting":                 {[]change{func(e *evidence) { e.waits = "a FIFO" }}, report.Held, "a FIFO", false},
		"first look":              {[]change{unseen}, report.Held, "for only 0s", true},
		"first look, no limit":    {[]change{unseen, func(e *evidence) { e.idle = 0 }}, report.Held, "for only 0s", true},
		"not for long enough":     {[]change{func(e *evidence) { e.still-- }}, report.Held, "limit 1h", true},
		"stirring":                {[]change{unseen, func(e *evidence) { e.stirred = true }}, report.Held, "stirred", true},
		"use would not show":      {[]change{func(e *evidence) { e.opaque = true }}, report.Held, "does not show", true},
		"forced":                  {[]change{client, forced}, report.Dead, "force", false},
		"at its greatest age":     {[]change{detached, limited}, report.Dead, "max_age", false},
		"younger than that":       {[]change{detached, limited, func(e *evidence) { e.age-- }}, report.Held, "detached", false},
	} {
		e := evidence{owner: owner.Answer{State: owner.Gone, Reason: "its owner"}, still: time.Hour, idle: time.Hour, age: 3 * time.Hour}
		for _, change := range c.changes {
			change(&e)
		}
		if j := judge(e, now); j.verdict != c.want || !strings.Contains(j.reason, c.because) || j.unwatched != c.unwatched || j.unwatched && j.wait <= 0 {
			t.Errorf("%s: got %+v, want %s because of %q", name, j, c.want, c.because)
		}
	}
}
