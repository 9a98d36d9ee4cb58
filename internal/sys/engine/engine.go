// Package engine is the only way to Docker and Podman. It asks their own command lines, a few
// times for any number of containers, and each call has a deadline. It imports only fsx and base.
package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

// The command lines.
const (
	Docker = "docker"
	Podman = "podman"
)

// Engine is one engine, and the command line that talks to it.
type Engine struct {
	Program string `json:"program"`
	// Host is its address. It is empty for a Podman that needs no service.
	Host string `json:"host,omitempty"`
}

func (e Engine) String() string {
	if e.Host == "" {
		return e.Program
	}
	return e.Program + " at " + withoutUser(e.Host)
}

// withoutUser leaves out what may be a password.
func withoutUser(host string) string {
	scheme, rest, found := strings.Cut(host, "://")
	if at := strings.LastIndexByte(rest, '@'); found && at >= 0 && scheme != "unix" {
		return scheme + "://" + rest[at+1:]
	}
	return host
}

// Local reports whether it is reached without a network. Only such an engine is ever asked.
func (e Engine) Local() bool { return e.Host == "" || strings.HasPrefix(e.Host, "unix://") }

// Check refuses what a damaged journal gave.
func (e Engine) Check() error {
	if e.Program != Docker && e.Program != Podman || !e.Local() {
		return errors.New("it names no local engine")
	}
	return nil
}

const (
	// lookPatience is far above a list of a thousand containers.
	lookPatience = 10 * time.Second
	// actPatience lets a database shut down in the time that its own settings give it.
	actPatience = 3 * time.Minute
)

type unasked struct{}

// Unasked returns a context in which there is no engine, for work that someone is waiting for.
func Unasked(ctx context.Context) context.Context { return context.WithValue(ctx, unasked{}, true) }

// errMissing is a call that failed only because some of the things that it names are gone.
var errMissing = errors.New("it is gone")

var errSilent = errors.New("did not answer")

func (e Engine) silence(patience time.Duration) error {
	return fmt.Errorf("%s %w in %s. Restart it, or stop it", e, errSilent, patience)
}

// run returns the output also with an error: a call for several things goes on after one has failed.
func (e Engine) run(ctx context.Context, patience time.Duration, args ...string) ([]byte, error) {
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(limited, pathOf(e.Program), args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = "/", e.environ(), &stdout, &stderr, time.Second
	err := cmd.Run()
	said := strings.TrimSpace(stderr.String())
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return stdout.Bytes(), nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case limited.Err() != nil:
		return nil, e.silence(patience)
	case onlyMissing(said):
		return stdout.Bytes(), errMissing
	}
	return stdout.Bytes(), fmt.Errorf("%s: %s failed: %.300s (%w)", e, args[0], said, err)
}

func onlyMissing(said string) bool {
	for line := range strings.Lines(strings.ToLower(said)) {
		if strings.HasPrefix(line, "error") && !strings.Contains(line, "no such") {
			return false
		}
	}
	said = strings.ToLower(said)
	return strings.Contains(said, "no such container") || strings.Contains(said, "no such volume") || strings.Contains(said, "no such object")
}

// environ leaves the program no other engine to turn to.
func (e Engine) environ() (env []string) {
	for _, entry := range os.Environ() {
		switch name, _, _ := strings.Cut(entry, "="); name {
		case "DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_TLS", "DOCKER_TLS_VERIFY", "CONTAINER_HOST", "CONTAINER_CONNECTION":
		default:
			env = append(env, entry)
		}
	}
	switch {
	case e.Host == "":
		return env
	case e.Program == Podman:
		return append(env, "CONTAINER_HOST="+e.Host)
	}
	return append(env, "DOCKER_HOST="+e.Host)
}

// Versions describes each engine in a line, such as "docker at unix:///run/docker.sock: 27.1.1".
// The error is of those that are there and do not answer.
func Versions(ctx context.Context) (lines []string, failed error) {
	engines, failed := Find(ctx)
	for _, e := range engines {
		if !e.Local() {
			lines = append(lines, e.String()+": not local, and so not asked")
			continue
		}
		format := "{{.Server.Version}}"
		if e.Host == "" {
			format = "{{.Client.Version}}"
		}
		out, err := e.run(ctx, lookPatience, "version", "--format", format)
		if err == nil {
			lines = append(lines, e.String()+": "+strings.TrimSpace(string(out)))
		}
		failed = errors.Join(failed, err)
	}
	return lines, failed
}
