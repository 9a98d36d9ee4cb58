// Package tmuxctl is the one way to talk to tmux: it finds this user's servers,
// lists their sessions, and acts on a session only by its exact identity.
// It imports only proc, fault and helpers.
package tmuxctl

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/janitor/janitor/internal/sys/fsx"
)

const (
	// askDeadline bounds a question. A stopped server hangs its clients for ever.
	askDeadline = 5 * time.Second
	// workDeadline bounds a batch of commands, which may move much scrollback.
	workDeadline = 30 * time.Second
)

// ErrStale marks a socket that no server listens on. tmux leaves one whenever a server ends.
var ErrStale = errors.New("no server is running")

// SocketDir is where tmux keeps this user's sockets. It may not exist.
func SocketDir() string {
	dir := filepath.Join(cmp.Or(os.Getenv("TMUX_TMPDIR"), "/tmp"), "tmux-"+strconv.Itoa(os.Getuid()))
	if abs, err := filepath.Abs(dir); err == nil {
		return abs
	}
	return dir
}

// Server is a socket, with or without a server behind it.
type Server struct{ Socket string }

// Name is what `tmux -L` takes.
func (s Server) Name() string { return filepath.Base(s.Socket) }

// Servers lists this user's sockets in [SocketDir], by name. No symlink is followed.
func Servers() ([]Server, error) {
	dir := SocketDir()
	switch info, err := fsx.Lstat(dir); {
	case fsx.Missing(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("cannot list the tmux servers: %w", err)
	case !info.IsDir() || !info.Mine():
		// Anyone can plant this name in /tmp. tmux refuses it too.
		return nil, fmt.Errorf("cannot list the tmux servers: %s is not a directory of this user. Remove it, or set TMUX_TMPDIR", dir)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot list the tmux servers: %w", err)
	}
	var servers []Server
	for _, e := range entries {
		socket := filepath.Join(dir, e.Name())
		if info, err := fsx.Lstat(socket); e.Type() == os.ModeSocket && (err != nil || info.Mine()) {
			servers = append(servers, Server{socket})
		}
	}
	return servers, nil
}

// stale needs no tmux, so hundreds of old sockets cost no process each.
func (s Server) stale() bool {
	conn, err := net.DialTimeout("unix", s.Socket, time.Second)
	if err == nil {
		_ = conn.Close()
	}
	return errors.Is(err, syscall.ECONNREFUSED) || fsx.Missing(err)
}

// refusal is what tmux said when it failed.
type refusal string

func (r refusal) Error() string { return string(r) }

// run returns what tmux printed, also with an error.
func (s Server) run(ctx context.Context, deadline time.Duration, input string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, deadline, fmt.Errorf("it gave no answer in %s, and may be stopped", deadline))
	defer cancel()
	// Without -u, a C locale turns all that is not ASCII into underscores.
	cmd := exec.CommandContext(ctx, "tmux", append([]string{"-u", "-S", s.Socket}, args...)...)
	// The pane that janitor runs in must not become the default target.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "TMUX=") || strings.HasPrefix(v, "TMUX_PANE=") })
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if input != "" {
		cmd.Stdin = strings.NewReader(input)
	}
	// A client hands its streams to the server, and a stopped one never closes them.
	cmd.WaitDelay = time.Second
	err := cmd.Run()
	switch {
	case err == nil:
		return stdout.String(), nil
	case errors.Is(err, exec.ErrNotFound):
		err = errors.New("tmux is not on PATH. Install it, or add its directory")
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case stderr.Len() > 0:
		err = refusal(strings.TrimSpace(stderr.String()))
	}
	return stdout.String(), fmt.Errorf("cannot ask the tmux server %s: %w", s.Name(), err)
}

// script runs lines of commands in one call, however many there are. An error
// ends only its own line, and a target that has vanished is no error.
func (s Server) script(ctx context.Context, lines []string) (string, error) {
	out, err := s.run(ctx, workDeadline, strings.Join(lines, "\n")+"\n", "source-file", "-")
	if said, ok := errors.AsType[refusal](err); ok {
		vanished := true
		for line := range strings.Lines(string(said)) {
			vanished = vanished && strings.HasPrefix(line, "can't find ")
		}
		if vanished || s.stale() {
			return out, nil
		}
	}
	return out, err
}
