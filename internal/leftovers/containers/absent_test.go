package containers_test

import (
	"net"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

// standIn is a repository whose docker and podman only fail, and leave the file "called".
func standIn(t *testing.T) dock {
	t.Parallel()
	s := testenv.New(t)
	for _, name := range []string{"docker", "podman"} {
		s.Script("fake/"+name, "touch "+s.Path("called")+"; echo 'Error response from daemon: it is paused' >&2; exit 1")
	}
	return dock{Repo: repoIn(s.With("PATH=" + s.Path("fake") + ":" + s.Getenv("PATH")))}
}

// listen makes a socket that never answers, and that stays when it is closed.
func (d dock) listen() (host string, _ net.Listener) {
	l, err := net.ListenUnix("unix", &net.UnixAddr{Name: d.Root + "/mute.sock"})
	d.Must(err)
	l.SetUnlinkOnClose(false)
	d.T.Cleanup(func() { _ = l.Close() })
	return "unix://" + l.Addr().String(), l
}

func TestAnEngineThatIsNotRunningIsNoError(t *testing.T) {
	d := standIn(t)
	dir := d.worktree("old")
	d.Janitor("status").Exits(0)
	host, l := d.listen()
	d.Must(l.Close())
	d.With("DOCKER_HOST="+host, "CONTAINER_HOST="+host).Report(0, "clean", "--yes", "--kill").Did(report.Reaped, dir)
	d.Gone(d.Root + "/called")
}

func TestAnEngineThatIsNotLocalIsNeverAsked(t *testing.T) {
	d := standIn(t)
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	d.Must(err)
	defer l.Close()
	s := d.With("DOCKER_HOST=tcp://me:secret@" + l.Addr().String())
	s.Report(0, "audit", "containers", "--all").Judges(report.Foreign, "docker at tcp://"+l.Addr().String())
	dir := d.worktree("old")
	s.Report(0, "clean", "--yes", "--kill").Did(report.Reaped, dir)
	d.Gone(d.Root + "/called")
	d.Must(l.SetDeadline(time.Now().Add(10 * time.Millisecond)))
	if _, err := l.Accept(); err == nil {
		t.Error("something has connected")
	}
}

func TestAnEngineThatFailsKeepsWhatItMayMount(t *testing.T) {
	d := standIn(t)
	host, _ := d.listen()
	d.keptBy("DOCKER_HOST="+host, "it is paused")
}

func anEngineThatHangsKeepsWhatItMayMount(d dock) {
	host, _ := d.listen()
	d.keptBy(map[string]string{"docker": "DOCKER_HOST=", "podman": "CONTAINER_HOST="}[d.engine]+host, "did not answer")
}

// keptBy expects a sweep to leave a worktree, and to take a branch all the same.
func (d dock) keptBy(engine, why string) {
	dir := d.worktree("old")
	d.Git("branch", "worktree-merged")
	r := d.With(engine).Report(3, "clean", "--yes", "--kill", "--idle", "1ms")
	d.because(r, report.Unknown, dir, why)
	r.Did(report.Reaped, "refs/heads/worktree-merged")
	d.Stays(dir)
}
