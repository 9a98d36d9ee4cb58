package bench

import (
	"os"
	"os/exec"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
)

// BenchmarkBesideReleased times what runs before every review and every tool
// call against the released binary.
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
			// Both are copied: how a file came into the page cache changes its start by a tenth.
			contestant := func(name, program string) contender {
				r := testenv.New(b).Repo("repo")
				r.Run("cp", r.Command(program).Path, r.Root+"/janitor").Exits(0)
				return work.by(r, name, r.Root+"/janitor")
			}
			race(b, 1001, contestant("released", released), contestant("now", "janitor"))
		})
	}
}

func idleReap(r *testenv.Repo, name, program string) contender {
	c := janitor(r.Sandbox, name, "Nothing to do")
	c.command = func() *exec.Cmd { return r.Command(program, "reap") }
	return c
}
