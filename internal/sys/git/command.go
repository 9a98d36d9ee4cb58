// Package git is the one way in which janitor talks to git. It finds
// repositories and lists plain refs by reading files; everything else, and every
// write, is a git process. It imports only child, fsx and parallel.
package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/janitor/janitor/internal/sys/child"
)

// redirecting lists the variables that would turn git to another repository,
// index or output than the one asked for. Hooks export several of them.
var redirecting = []string{
	"GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX",
	"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_NAMESPACE",
	"GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_REPLACE_REF_BASE", "GIT_CONFIG", "GIT_EXTERNAL_DIFF", "GIT_DIFF_OPTS",
	"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS",
}

// pinned follows "git -C DIR" in every command.
var pinned = []string{"--no-pager", "--no-optional-locks", "-c", "core.fsmonitor=", "-c", "color.ui=false"}

// cleanupTime is how long git gets to drop its locks after SIGTERM. SIGKILL would strand packed-refs.lock.
const cleanupTime = 10 * time.Second

// Cmd is a git command. Only [Run] can start it, and so it always has a deadline: see [Within].
type Cmd struct {
	// Env, Stdin, Stdout and ExtraFiles are as in [exec.Cmd].
	Env        []string
	Stdin      io.Reader
	Stdout     io.Writer
	ExtraFiles []*os.File

	ctx  context.Context
	args []string
	// ownGroup lets git survive a kill of our process group.
	ownGroup bool
}

// Command builds a git command that runs in dir with a pinned environment.
// Callers may append to its Env.
func Command(ctx context.Context, dir string, args ...string) *Cmd {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(redirecting, name)
	})
	return &Cmd{Env: append(env, "LC_ALL=C", "GIT_NO_REPLACE_OBJECTS=1"), ctx: ctx, args: slices.Concat([]string{"-C", dir}, pinned, args)}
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
func Run(cmd *Cmd) ([]byte, error) {
	stdout, _, err := runBoth(cmd)
	return stdout, err
}

func runBoth(cmd *Cmd) (stdout []byte, stderr string, err error) {
	limit := limitOf(cmd.ctx)
	ctx, cancel := context.WithTimeoutCause(cmd.ctx, limit, ErrDeadline)
	defer cancel()
	git := exec.CommandContext(ctx, "git", cmd.args...)
	git.Env, git.Stdin, git.ExtraFiles = cmd.Env, cmd.Stdin, cmd.ExtraFiles
	git.SysProcAttr = &syscall.SysProcAttr{Setpgid: cmd.ownGroup}
	git.Cancel = func() error { return child.Stop(git.Process, min(limit, cleanupTime)) }
	git.WaitDelay = cleanupTime

	var out, errOut bytes.Buffer
	if err = runInto(git, cmp.Or[io.Writer](cmd.Stdout, &out), &errOut); err == nil {
		return out.Bytes(), errOut.String(), nil
	}
	failure := &Error{verb(git.Args), strings.TrimSpace(errOut.String()), git.ProcessState.ExitCode(), err}
	if ctx.Err() != nil {
		failure.Status = -1 // The status of a git that was stopped is no answer.
	}
	if errors.Is(context.Cause(ctx), ErrDeadline) {
		failure.Stderr = ""
		failure.cause = fmt.Errorf("%w of %v: look for a hook, a filter, a disk or a remote that hangs", ErrDeadline, limit)
	}
	return out.Bytes(), "", failure
}

// runInto does not wait for a daemon that git or a hook started, such as an ssh master.
func runInto(git *exec.Cmd, stdout, stderr io.Writer) (err error) {
	outPipe, finishOut, err := child.Output(stdout)
	if err != nil {
		return err
	}
	errPipe, finishErr, err := child.Output(stderr)
	if err != nil {
		return errors.Join(err, finishOut())
	}
	git.Stdout, git.Stderr = outPipe, errPipe
	if err = git.Run(); errors.Is(err, exec.ErrWaitDelay) {
		err = nil // Only input was left over.
	}
	return cmp.Or(finishOut(), finishErr(), err)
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
func (r *Repo) Command(ctx context.Context, args ...string) *Cmd {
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
