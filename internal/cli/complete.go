package cli

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sweep"
)

// completionPatience bounds a scan for the tab key. What is cut short still has its name.
const completionPatience = time.Second

// offers maps what may be typed to a few words on it.
type offers map[string]string

// complete offers what list gives. It keeps quiet about errors, as a shell expects.
func (a *app) complete(list func(context.Context, *kind.Env, offers)) cobra.CompletionFunc {
	return func(cmd *cobra.Command, typed []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionPatience)
		defer cancel()
		opts := a.sweepOptions()
		opts.Warn, opts.Progress = nil, nil
		all := offers{}
		if env, err := sweep.Open(ctx, opts); err == nil {
			list(ctx, env, all)
		}
		here, _ := os.Getwd()
		var found []cobra.Completion
		for _, name := range slices.Sorted(maps.Keys(all)) {
			about := all[name]
			if near, err := filepath.Rel(here, name); err == nil && prefix != "" && !filepath.IsAbs(prefix) {
				name = near
			}
			// The protocol is lines and tabs, so a name that has either cannot be offered.
			if strings.HasPrefix(name, prefix) && !slices.Contains(typed, name) && human.Escape(name) == name {
				found = append(found, strings.TrimSuffix(cobra.CompletionWithDesc(name, about), "\t"))
			}
		}
		if len(found) == 0 {
			return nil, cobra.ShellCompDirectiveDefault // A path may lie in another repository.
		}
		return found, cobra.ShellCompDirectiveNoFileComp
	}
}

func (o offers) add(target, run, about string) {
	if o[target] = about; run != "" {
		o[run] = "run"
	}
}

func offerItems(ctx context.Context, env *kind.Env, all offers) {
	env.Reaping = true
	for it := range sweep.Scan(ctx, env, env.Kinds).Wanted {
		if it.Verdict != "" {
			all.add(it.Target, it.Owner.Run, it.Kind.Name)
		}
	}
}

func offerKindsAndItems(ctx context.Context, env *kind.Env, all offers) {
	offerItems(ctx, env, all)
	for _, k := range env.Kinds.Where((*kind.Kind).Reapable) {
		all[k.Name] = ""
	}
}

func offerTrash(ctx context.Context, env *kind.Env, all offers) {
	records, _ := sweep.Trash(ctx, env)
	for _, r := range records {
		all[strconv.Itoa(r.Sweep)] = countsOf(r)
		for _, it := range r.Items {
			all[it.Target] = it.Kind
		}
	}
}
