package engine

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// Find returns the engines that are running and that this user may use, and those that are not
// local. It starts none, and where there is none it runs no program.
func Find(ctx context.Context) (engines []Engine, _ error) {
	if ctx.Value(unasked{}) != nil {
		return nil, nil
	}
	dockers, err := dockers(ctx)
	var sockets []string
	for _, e := range append(dockers, podmans()...) {
		socket := ""
		if e.Local() && e.Host != "" {
			socket = fsx.Resolve(strings.TrimPrefix(e.Host, "unix://"))
		}
		if socket != "" && slices.Contains(sockets, socket) || !e.Running() || slices.Contains(engines, e) {
			continue
		}
		engines, sockets = append(engines, e), append(sockets, socket)
	}
	return engines, err
}

// dockers is the one that DOCKER_HOST names, or else those of all contexts: a mount counts whichever is current.
func dockers(ctx context.Context) (all []Engine, _ error) {
	if host := os.Getenv("DOCKER_HOST"); host != "" {
		return []Engine{{Docker, host}}, nil
	}
	all = []Engine{{Docker, "unix:///var/run/docker.sock"}}
	config := os.Getenv("DOCKER_CONFIG")
	if home, err := fsx.Home(); config == "" && err == nil {
		config = home + "/.docker"
	}
	if dir := os.Getenv("XDG_RUNTIME_DIR"); dir != "" {
		all = append(all, Engine{Docker, "unix://" + dir + "/docker.sock"})
	}
	if contexts, _ := fsx.Names(config + "/contexts/meta"); len(contexts) == 0 || pathOf(Docker) == "" {
		return all, nil
	}
	out, err := Engine{Program: Docker}.run(ctx, lookPatience, "context", "ls", "--format", "{{.DockerEndpoint}}")
	for line := range strings.Lines(string(out)) {
		if host := strings.TrimSpace(line); host != "" {
			all = append(all, Engine{Docker, host})
		}
	}
	return all, err
}

// podmans is the one that CONTAINER_HOST names, or else the user's own, or on macOS those of its machines.
func podmans() (all []Engine) {
	if host := os.Getenv("CONTAINER_HOST"); host != "" {
		return []Engine{{Podman, host}}
	}
	if runtime.GOOS == "linux" {
		return []Engine{{Program: Podman}}
	}
	home, _ := fsx.Home()
	for _, pattern := range []string{os.TempDir() + "/podman/*-api.sock", home + "/.local/share/containers/podman/machine/*/podman.sock"} {
		sockets, _ := filepath.Glob(pattern)
		for _, socket := range sockets {
			all = append(all, Engine{Podman, "unix://" + socket})
		}
	}
	return all
}

// Running reports whether a call would reach the engine without starting it. One that is not local is taken to run.
func (e Engine) Running() bool {
	switch socket := strings.TrimPrefix(e.Host, "unix://"); {
	case !e.Local():
		return true
	case e.Host == "":
		return podmanHasRun() && pathOf(Podman) != ""
	default:
		return fsx.Exists(socket) && !startsOnDemand(fsx.Resolve(socket)) && pathOf(e.Program) != "" && accepts(socket)
	}
}

// podmanHasRun goes by the state that Podman keeps until the next boot. Its first call would set that up.
func podmanHasRun() bool {
	return slices.ContainsFunc(podmanRunDirs(), func(dir string) bool { return fsx.Exists(dir + "/libpod") })
}

func podmanRunDirs() []string {
	if os.Geteuid() == 0 {
		return []string{"/run"}
	}
	uid := strconv.Itoa(os.Geteuid())
	// A scheduled job may have no XDG_RUNTIME_DIR.
	return []string{cmp.Or(os.Getenv("XDG_RUNTIME_DIR"), "/run/user/"+uid), "/tmp/podman-run-" + uid, "/tmp/storage-run-" + uid}
}

// startsOnDemand reports whether systemd listens on a socket for a service that a connection would start.
// Podman's service comes and goes, and its containers are seen without it.
func startsOnDemand(socket string) bool {
	if socket == "/run/docker.sock" {
		return fsx.Exists("/etc/systemd/system/sockets.target.wants/docker.socket") && fsx.Exists("/run/systemd/units") &&
			!fsx.Exists("/run/systemd/units/invocation:docker.service") && !fsx.Exists("/run/docker.pid")
	}
	dir := podmanRunDirs()[0]
	return socket == dir+"/podman/podman.sock" && fsx.Exists(dir+"/systemd/units") && os.Getenv("CONTAINER_HOST") == "" && pathOf(Podman) != ""
}

// accepts is false only if that is proved: an engine that is too busy to accept is still there.
func accepts(socket string) bool {
	conn, err := net.DialTimeout("unix", socket, time.Second)
	if err == nil {
		_ = conn.Close()
	}
	absent := []error{fs.ErrNotExist, fs.ErrPermission, syscall.ECONNREFUSED, syscall.ENOTSOCK}
	return !slices.ContainsFunc(absent, func(e error) bool { return errors.Is(err, e) })
}

// pathOf also looks where installers put a program, as a scheduled job has a short PATH. It is empty if there is none.
func pathOf(program string) string {
	if path, err := exec.LookPath(program); err == nil {
		return path
	}
	home, _ := fsx.Home()
	for _, dir := range []string{"/usr/local/bin", "/opt/homebrew/bin", "/opt/podman/bin", "/snap/bin", home + "/.docker/bin", home + "/.orbstack/bin", home + "/.rd/bin", home + "/bin"} {
		if path, err := exec.LookPath(dir + "/" + program); err == nil {
			return path
		}
	}
	return ""
}
