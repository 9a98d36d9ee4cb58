package processes

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/internal/sys/proc"
)

// workplaces returns the linked worktrees and the scratch in which the items' processes work or write.
func workplaces(ctx context.Context, env *kind.Env, items []*kind.Item) (trees []string) {
	var members []proc.Process
	for _, it := range items {
		members = append(members, it.Data.(*record).members...)
	}
	var dirs, made []string
	for _, dir := range proc.Dirs(ctx, members) {
		dirs = append(dirs, dir.Path)
	}
	if owners, err := env.Owners(); err == nil {
		made = owners.MadeDirs()
	}
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(dirs))) {
		if repo, err := git.Locate(dir); dir != "" && err == nil && repo.GitDir != repo.CommonDir {
			trees = append(trees, repo.WorkTree)
		}
		trees = append(trees, slices.DeleteFunc(slices.Clone(made), func(tree string) bool { return !fsx.Within(dir, tree) })...)
	}
	for _, output := range proc.Outputs(ctx, members) {
		if slices.ContainsFunc(agents.All(), func(a *agents.Agent) bool { return a.Marks.SessionOf(output) != "" }) {
			trees = append(trees, filepath.Dir(filepath.Dir(output)))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(trees)))
}
