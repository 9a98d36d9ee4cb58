// Package enginetest runs tests beside a real Docker or Podman of their own, which is all that they can
// reach. That takes Linux, root, and in ENGINES the directory that unpack.sh has filled.
package enginetest

import (
	_ "embed"
	"flag"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
)

// Image is the only one. It has busybox's sh, sleep, cat, httpd and wget.
const Image = "localhost/tiny:1"

// Host is the engine's address.
const Host = "unix:///run/test/engine.sock"

const inside = "TESTENV_ENGINE"

//go:embed machine.sh
var machine string

var namespaces = []string{"--pid", "--net", "--ipc", "--uts", "--fork", "--mount-proc", "--kill-child"}

var whyNot = sync.OnceValue(func() string {
	switch {
	case runtime.GOOS != "linux" || os.Geteuid() != 0:
		return "an engine of its own takes Linux and root"
	case os.Getenv("ENGINES") == "":
		return "no engines: fill a directory with internal/testenv/enginetest/unpack.sh, and name it in ENGINES"
	case exec.Command("unshare", append(namespaces, "--cgroup", "sh", "-c", "mount -t cgroup2 none /mnt && test -w /mnt && ip link set lo up")...).Run() != nil:
		return "an engine of its own takes new namespaces, a cgroup, unshare and ip"
	}
	return ""
})

// Inside reports whether this process runs beside an engine of its own.
func Inside() bool { return os.Getenv(inside) != "" }

// Again runs this test binary with some flags beside an engine, and returns its output. It skips where none can start.
func Again(t testing.TB, engine string, flags ...string) (string, error) {
	t.Helper()
	if why := whyNot(); why != "" {
		t.Skip(why)
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	args := append(namespaces[:len(namespaces):len(namespaces)], "sh", "-c", machine, machine, "outer", engine, self)
	cmd := exec.CommandContext(t.Context(), "unshare", append(args, flags...)...)
	cmd.Env = append(os.Environ(), inside+"="+engine)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// Each runs body beside each engine. Its subtests share the engine, and so must take turns.
func Each(t *testing.T, body func(t *testing.T, engine string)) {
	t.Helper()
	t.Parallel()
	for _, engine := range []string{"docker", "podman"} {
		t.Run(engine, func(t *testing.T) {
			if Inside() {
				body(t, engine)
				return
			}
			t.Parallel()
			only := "^" + strings.ReplaceAll(t.Name(), "/", "$/^") + "$"
			if levels := strings.SplitN(flag.Lookup("test.run").Value.String(), "/", 3); len(levels) == 3 {
				only += "/" + levels[2]
			}
			out, err := Again(t, engine, "-test.v", "-test.run="+only, "-test.timeout="+flag.Lookup("test.timeout").Value.String())
			if err != nil || !strings.Contains(out, "--- PASS: "+t.Name()+" ") {
				t.Fatalf("beside its engine: %v\n%s", err, out)
			}
			t.Log(out)
		})
	}
}

// New makes a sandbox that reaches the engine, and empties that after the test.
// There janitor talks to Podman as most people's does: by its own command line, with no service.
func New(t testing.TB, engine string) (janitor, docker *testenv.Sandbox) {
	t.Helper()
	if !Inside() {
		t.Fatal("this test is not beside an engine of its own")
	}
	s := testenv.New(t)
	docker = s.With("DOCKER_HOST=" + Host)
	t.Cleanup(func() {
		docker.Run("sh", "-c", `docker ps -aq | xargs -r docker rm -f -v; docker volume ls -q | xargs -r docker volume rm; docker network prune -f`)
	})
	if engine == "podman" {
		return s.With("CONTAINER_HOST"), docker
	}
	return docker, docker
}
