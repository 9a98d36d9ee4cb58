package containers

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/sys/engine"
	"github.com/janitor/janitor/report"
)

func dirs(states ...dirState) (all []dir) {
	for _, state := range states {
		all = append(all, dir{path: "/w", state: state})
	}
	return all
}

func TestJudge(t *testing.T) {
	alive, unsure := owner.Answer{State: owner.Alive}, owner.Answer{State: owner.Unknown, Reason: "unreadable"}
	for name, c := range map[string]struct {
		evidence
		want   report.Verdict
		serves int
	}{
		"deleted":                        {evidence{dirs: dirs(deleted)}, report.Dead, 0},
		"there":                          {evidence{dirs: dirs(deleted, there)}, report.Dead, 1},
		"one of two is no agent's":       {evidence{dirs: dirs(deleted, foreign), forced: true, urge: kind.Disowned}, report.Foreign, 0},
		"its session runs":               {evidence{dirs: dirs(deleted), session: alive, forced: true}, report.Live, 0},
		"its session cannot be read":     {evidence{dirs: dirs(deleted), session: unsure, forced: true}, report.Unknown, 0},
		"an error":                       {evidence{dirs: dirs(deleted), err: errors.New("no"), forced: true}, report.Unknown, 0},
		"only missing":                   {evidence{dirs: dirs(deleted, doubtful)}, report.Held, 0},
		"seen from inside a container":   {evidence{dirs: dirs(deleted), blind: "inside"}, report.Held, 0},
		"a client":                       {evidence{dirs: dirs(there), connected: true, urge: kind.Hurried}, report.Held, 1},
		"traffic":                        {evidence{dirs: dirs(deleted), traffic: true}, report.Held, 0},
		"traffic of a session asked for": {evidence{dirs: dirs(deleted), traffic: true, urge: kind.Hurried}, report.Dead, 0},
		"forced":                         {evidence{dirs: dirs(there), connected: true, forced: true}, report.Dead, 0},
		"disowned":                       {evidence{dirs: dirs(there), session: alive, urge: kind.Disowned}, report.Dead, 0},
		"a server":                       {evidence{server: "claude"}, report.Dead, 0},
		"a server with a twin":           {evidence{server: "claude", unsure: "twin"}, report.Held, 0},
		"no reaper":                      {evidence{reaperGone: true}, report.Held, 0},
		"nothing":                        {evidence{forced: true}, report.Live, 0},
	} {
		if j := judge(c.evidence); j.verdict != c.want || len(j.serves) != c.serves {
			t.Errorf("%s: got %+v, want %s and %d worktrees to wait for", name, j, c.want, c.serves)
		}
	}
}

func TestJudgeVolume(t *testing.T) {
	gone := evidence{dirs: dirs(deleted)}
	for name, c := range map[string]struct {
		evidence
		allowed, older bool
		want           report.Verdict
	}{
		"data":                    {gone, false, false, report.Held},
		"allowed":                 {gone, true, false, report.Dead},
		"older than its worktree": {gone, true, true, report.Held},
		"only missing":            {evidence{dirs: dirs(doubtful)}, true, false, report.Held},
		"forced":                  {evidence{dirs: dirs(deleted), forced: true}, false, true, report.Dead},
	} {
		if j := judgeVolume(c.evidence, c.allowed, c.older); j.verdict != c.want {
			t.Errorf("%s: got %+v, want %s", name, j, c.want)
		}
	}
}

func TestDiffers(t *testing.T) {
	last := counter{Received: 9000, Sent: 5000}
	for name, c := range map[string]struct {
		last, now counter
		want      bool
	}{
		"still":             {last, last, false},
		"broadcasts":        {last, counter{Received: 12000, Sent: 5000}, false},
		"among its members": {last, counter{Received: 29000, Sent: 25100}, false},
		"a request":         {last, counter{Received: 9400, Sent: 7000}, true},
		"a connection":      {counter{Surplus: 2}, counter{Surplus: 3}, true},
		"a client has left": {counter{Connected: true}, counter{}, true},
	} {
		if differs(c.last, c.now) != c.want {
			t.Errorf("%s: want %t", name, c.want)
		}
	}
}

func made(name string, at time.Duration) *engine.Container {
	c := &engine.Container{Name: name, Created: time.Unix(0, 0).Add(at)}
	c.Config.Image, c.Config.Cmd, c.HostConfig.AutoRemove = "docker.io/mcp/git:latest", []string{"serve"}, true
	return c
}

func TestFits(t *testing.T) {
	for line, want := range map[string]bool{
		"docker run -i --rm -e TOKEN mcp/git":           true,
		"podman container run --rm -ti mcp/git serve":   true,
		"docker run --interactive --rm mcp/git ${MODE}": true,
		"docker run -i --rm --name=one mcp/git":         true,
		"docker run -i --rm --name two mcp/git":         false,
		"docker run -i --rm mcp/git other":              false,
		"docker run -i --rm mcp/git:2":                  false,
		"docker run -i mcp/git":                         false,
		"docker run -di --rm mcp/git":                   false,
		"docker run --rm --init mcp/git":                false,
		"docker exec -i --rm mcp/git":                   false,
	} {
		if fits(strings.Fields(line), made("one", 0)) != want {
			t.Errorf("%s: want %t", line, want)
		}
	}
}

func TestPairing(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		began, made []time.Duration
		// want has each client's options.
		want string
	}{
		"one after another":          {[]time.Duration{0, 2 * s}, []time.Duration{s, 3 * s}, "a b"},
		"the first client is gone":   {[]time.Duration{2 * s}, []time.Duration{s, 3 * s}, "b"},
		"a much later one is gone":   {[]time.Duration{0}, []time.Duration{s, 99 * s}, "a"},
		"it may have been overtaken": {[]time.Duration{0}, []time.Duration{s, 3 * s}, "ab"},
		"at one time":                {[]time.Duration{0, 0}, []time.Duration{s, s}, "ab ab"},
		"after a long pull":          {[]time.Duration{0}, []time.Duration{99 * s}, "a"},
	} {
		var (
			open    []*engine.Container
			clients []*client
			got     []string
		)
		for i, at := range c.made {
			open = append(open, made(string(rune('a'+i)), at))
		}
		for _, at := range c.began {
			cl := &client{args: strings.Fields("docker run -i --rm mcp/git"), began: time.Unix(0, 0).Add(at)}
			cl.options, clients = optionsOf(cl, open, clockSlack), append(clients, cl)
		}
		narrow(clients)
		for _, cl := range clients {
			got = append(got, "")
			for _, option := range cl.options {
				got[len(got)-1] += option.Name
			}
		}
		if !slices.Equal(got, strings.Fields(c.want)) {
			t.Errorf("%s: got %v, want %s", name, got, c.want)
		}
	}
}
