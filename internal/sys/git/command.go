// Package git is the one way in which janitor talks to git. It finds
// repositories and lists plain refs by reading files; everything else, and every
// write, is a git process. It imports only fsx and parallel.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// redirecting lists the variables that would turn git to another repository,
// index or output than the one asked for. Hooks export several of them.
var redirecting = []string{
	"GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX",
	"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_NAMESPACE",
	"GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_REPLACE_REF_BASE", "GIT_CONFIG", "GIT_EXTERNAL_DIFF", "GIT_DIFF_OPTS",
	"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS",
}

// cleanupTime is how long git gets to drop its locks after SIGTERM.
const cleanupTime = 10 * time.Second

// Command builds a git command that runs in dir with a pinned environment.
// Callers may append to its Env.
func Command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	pinned := []string{"-C", dir, "--no-pager", "--no-optional-locks", "-c", "core.fsmonitor=", "-c", "color.ui=false"}
	cmd := exec.CommandContext(ctx, "git", append(pinned, args...)...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(redirecting, name)
	}), "LC_ALL=C", "GIT_NO_REPLACE_OBJECTS=1")
	// SIGKILL would strand packed-refs.lock.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = cleanupTime
	return cmd
}

// Error is a git command that failed.
type Error struct {
	Verb   string
	Stderr string
	// Status is git's exit status, or -1 if it had none.
	Status int
	cause  error
}

func (e *Error) Error() string {
	if e.Stderr == "" {
		return fmt.Sprintf("git %s: %v", e.Verb, e.cause)
	}
	return fmt.Sprintf("git %s: %s", e.Verb, strings.Join(strings.Fields(e.Stderr), " "))
}

func (e *Error) Unwrap() error { return e.cause }

// ExitedWith reports whether err is git ending with the given status.
func ExitedWith(err error, status int) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Status == status
}

// Run runs a command from [Command] and returns its output, unless the caller
// gave it a Stdout. A failure is an [*Error].
func Run(cmd *exec.Cmd) ([]byte, error) {
	stdout, _, err := runBoth(cmd)
	return stdout, err
}

func runBoth(cmd *exec.Cmd) (stdout []byte, stderr string, err error) {
	var out, errOut bytes.Buffer
	if cmd.Stdout == nil {
		cmd.Stdout = &out
	}
	cmd.Stderr = &errOut
	// A daemon that git started, such as an ssh master, may keep the pipes open.
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return out.Bytes(), "", &Error{verb(cmd.Args), strings.TrimSpace(errOut.String()), cmd.ProcessState.ExitCode(), err}
	}
	return out.Bytes(), errOut.String(), nil
}

func verb(args []string) string {
	for i := 1; i < len(args); i++ {
		if args[i] == "-C" || args[i] == "-c" {
			i++
		} else if !strings.HasPrefix(args[i], "-") {
			return args[i]
		}
	}
	return ""
}

// Command builds a git command for this repository.
func (r *Repo) Command(ctx context.Context, args ...string) *exec.Cmd {
	return Command(ctx, r.Dir(), args...)
}

// Output runs git in this repository and returns its output without the last newline.
func (r *Repo) Output(ctx context.Context, args ...string) (string, error) {
	return r.Feed(ctx, "", args...)
}

// Feed is Output for a command that reads standard input.
func (r *Repo) Feed(ctx context.Context, input string, args ...string) (string, error) {
	cmd := r.Command(ctx, args...)
	if input != "" {
		cmd.Stdin = strings.NewReader(input)
	}
	out, err := Run(cmd)
	return strings.TrimSuffix(string(out), "\n"), err
}
