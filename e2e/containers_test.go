package e2e

import (
	"net"
	"os"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
)

func TestAnEngineThatIsClosedToTheUserIsNoError(t *testing.T) {
	t.Parallel()
	s := testenv.New(t)
	socket := s.Path("engine.sock")
	l, err := net.Listen("unix", socket)
	s.Must(err)
	defer l.Close()
	s.Script("fake/docker", "exit 1")
	u := newUser(s.With("DOCKER_HOST=unix://"+socket, "PATH="+s.Path("fake")+":"+s.Getenv("PATH")), 4242)

	s.Must(os.Chmod(socket, 0o666))
	u.run("audit", "containers").Exits(3)
	s.Must(os.Chmod(socket, 0))
	u.run("audit", "containers").Exits(0)
}
