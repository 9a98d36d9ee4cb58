package tree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

// These are the steps of git commit, which itself commits whatever its hooks stage.

// RunHook runs one of the user's hooks, if there is one.
func (r Repo) RunHook(ctx context.Context, name string, args ...string) error {
	call, err := r.hookCall(ctx, name)
	if call == nil {
		return err
	}
	// A hook inherits the environment, so this has the user's locale and no literal paths.
	cmd := r.Command(git.Within(ctx, git.Long), append(call, args...)...)
	cmd.Env = slices.Concat(cmd.Env, r.Env, []string{"LC_ALL=" + os.Getenv("LC_ALL"), "GIT_EDITOR=:"})
	if _, err := git.Run(cmd); err != nil {
		return fmt.Errorf("the %s hook failed: %w", name, err)
	}
	return nil
}

// hookCall is the arguments of git that run a hook. Git has had a command for
// that since 2.36, and only that knows the hooks that the config defines.
func (r Repo) hookCall(ctx context.Context, name string) ([]string, error) {
	commands, err := r.Output(ctx, "--list-cmds=builtins")
	if err != nil {
		return nil, err
	}
	if slices.Contains(strings.Fields(commands), "hook") {
		return []string{"hook", "run", "--ignore-missing", name, "--"}, nil
	}
	path, err := r.Output(ctx, "rev-parse", "--path-format=absolute", "--git-path", "hooks/"+name)
	if err != nil || unix.Access(path, unix.X_OK) != nil {
		return nil, err
	}
	return []string{"-c", "alias.hook-file=!exec >&2", "hook-file", path}, nil
}

// Message passes a message through the hooks that may edit or refuse it, and tidies it.
func (r Repo) Message(ctx context.Context, message string) (string, error) {
	const maxSize = 16 << 20
	file := r.GitDir + "/COMMIT_EDITMSG"
	if err := os.WriteFile(file, []byte(strings.TrimRight(message, "\n")+"\n"), 0o666); err != nil {
		return "", err
	}
	if err := r.RunHook(ctx, "prepare-commit-msg", file, "message"); err != nil {
		return "", err
	}
	if err := r.RunHook(ctx, "commit-msg", file); err != nil {
		return "", err
	}
	edited, err := fsx.ReadFile(file, maxSize)
	if err != nil {
		return "", err
	}
	switch cleanup, err := r.answer(ctx, "config", "commit.cleanup"); {
	case err != nil || cleanup == "verbatim":
		return string(edited), err
	case cleanup == "strip":
		return r.Run(ctx, string(edited), "stripspace", "--strip-comments")
	}
	return r.Run(ctx, string(edited), "stripspace")
}

// WriteTree stores the index as a tree.
func (r Repo) WriteTree(ctx context.Context) (string, error) {
	out, err := r.Run(ctx, "", "write-tree")
	return strings.TrimSpace(out), err
}

// WriteCommit stores a commit, which nothing refers to yet. parent is empty for the first.
func (r Repo) WriteCommit(ctx context.Context, tree, parent, message string) (string, error) {
	if strings.TrimSpace(message) == "" {
		return "", errors.New("a hook or commit.cleanup has left the message empty")
	}
	args := []string{"commit-tree", tree}
	if parent != "" {
		args = append(args, "-p", parent)
	}
	if sign, err := r.answer(ctx, "config", "--type=bool", "commit.gpgSign"); err != nil {
		return "", err
	} else if sign == "true" {
		args = append(args, "--gpg-sign")
	}
	return r.Feed(git.Within(ctx, git.Long), message, args...)
}

// Advance moves HEAD to a commit, if it is still at that commit's parent.
func (r Repo) Advance(ctx context.Context, parent, commit, message string) error {
	subject, _, _ := strings.Cut(message, "\n")
	if _, err := r.Output(ctx, "update-ref", "-m", "commit: "+subject, "HEAD", commit, parent); err != nil {
		return err
	}
	_ = fsx.Unlink(r.GitDir + "/SQUASH_MSG") // Or the next commit would be offered it.
	return nil
}
