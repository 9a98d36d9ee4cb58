package bench

import (
	"os"
	"os/exec"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
)

// BenchmarkBesideReleased times what runs before every review and every tool
// call against the released binary. now/released must stay at or below 1.15.
func BenchmarkBesideReleased(b *testing.B) {
	released := os.Getenv("RELEASED_JANITOR")
	if released == "" {
		b.Skip("this benchmark needs RELEASED_JANITOR, which make bench sets")
	}
	for _, work := range []struct {
		name string
		by   func(r *testenv.Repo, name, program string) contender
	}{{"reap", idleReap}, {"hook", idleHook}} {
		b.Run(work.name, func(b *testing.B) {
			// Each has a machine of its own, so that neither pays for what the other stores.
			race(b, 1001, work.by(testenv.New(b).Repo("repo"), "released", released), work.by(testenv.New(b).Repo("repo"), "now", "janitor"))
		})
	}
}

func idleReap(r *testenv.Repo, name, program string) contender {
	c := janitor(r.Sandbox, name, map[string]string{"released": "All clean", "now": "Nothing to do"}[name])
	c.command = func() *exec.Cmd { return r.Command(program, "reap") }
	return c
}
