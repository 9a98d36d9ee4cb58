package git

import (
	"context"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// Offline builds a command that reads these lines, and fails where a partial
// clone would fetch. A git that predates GIT_NO_LAZY_FETCH is left no protocol to fetch by.
func (r *Repo) Offline(ctx context.Context, lines []string, args ...string) *Cmd {
	cmd := r.Command(ctx, args...)
	cmd.Env = append(cmd.Env, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=")
	cmd.Env = append(cmd.Env, "GIT_FLUSH=0") // Into a pipe, git would write each record by itself.
	if len(lines) > 0 {
		cmd.Stdin = strings.NewReader(strings.Join(lines, "\n") + "\n")
	}
	return cmd
}

// Ask runs a command from [Repo.Offline] and returns its output.
func (r *Repo) Ask(ctx context.Context, lines []string, args ...string) (string, error) {
	out, err := Run(r.Offline(ctx, lines, args...))
	return string(out), err
}

// Partial reports whether the repository is a partial clone, which may lack objects and be whole.
func (r *Repo) Partial() bool {
	packs, _ := fsx.Names(r.CommonDir + "/objects/pack")
	return slices.ContainsFunc(packs, func(name string) bool { return strings.HasSuffix(name, ".promisor") })
}
