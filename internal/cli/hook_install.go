package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/agents/hook"
	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/sweep"
)

type hookInstallOptions struct {
	agents                     []string
	file                       string
	project, printOnly, remove bool
}

func (a *app) hookInstallCommand() *cobra.Command {
	var opts hookInstallOptions
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Add the hook to an agent's settings",
		Long:  "Add the hook to an agent's settings, by default the user's for Claude Code. All\nelse in the file stays, and a second install changes nothing.",
		Example: `  janitor hook install
  janitor hook install --agent codex --agent gemini
  janitor hook install --project --print
  janitor hook install --remove`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.installHooks(cmd.Context(), opts) },
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&opts.agents, "agent", []string{agents.Claude.Name}, "install it for `AGENT`: "+strings.Join(hookableNames(), ", ")+" (may be repeated)")
	flags.BoolVar(&opts.project, "project", false, "use this repository's settings, such as .claude/settings.json")
	flags.StringVar(&opts.file, "settings", "", "use this settings `FILE`")
	flags.BoolVar(&opts.printOnly, "print", false, "print the hook's own entries, and change nothing")
	flags.BoolVar(&opts.remove, "remove", false, "take the hook out again")
	cmd.MarkFlagsMutuallyExclusive("project", "settings")
	_ = cmd.RegisterFlagCompletionFunc("agent", cobra.FixedCompletions(hookableNames(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func hookableNames() (names []string) {
	for _, agent := range agents.Hookable() {
		names = append(names, agent.Name)
	}
	return names
}

func (a *app) installHooks(ctx context.Context, opts hookInstallOptions) error {
	sites, err := a.hookSites(ctx, opts)
	if err != nil {
		return err
	}
	plan := hook.Site.Install
	if opts.remove {
		plan = hook.Site.Remove
	}
	// All are planned first, so that one bad file changes none.
	changes := make([]hook.Change, len(sites))
	for i, site := range sites {
		if changes[i], err = plan(site); err != nil {
			return err
		}
	}
	for _, change := range changes {
		if opts.printOnly {
			err = a.printHook(change.Site, len(changes) > 1)
		} else {
			err = a.applyHook(change, opts.remove)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *app) printHook(site hook.Site, named bool) error {
	entries, err := site.Entries()
	if err != nil {
		return err
	}
	if named {
		a.say("==> %s <==", site.File)
		entries = append(entries, '\n')
	}
	_, err = a.stdout.Write(entries)
	return err
}

func (a *app) applyHook(change hook.Change, remove bool) error {
	if err := change.Apply(); err != nil {
		return err
	}
	if remove {
		a.say("The hook is not in %s.", change.File)
		return nil
	}
	a.say("The hook is in %s.", change.File)
	if notice := change.Agent.Hook.Notice; notice != "" {
		a.say("%s", notice)
	}
	if err := change.Check(); errors.Is(err, hook.ErrUntrusted) {
		a.say("But %s.", err)
	} else if err != nil {
		a.warn("the hook will not run: " + err.Error())
	}
	return nil
}

func (a *app) hookSites(ctx context.Context, opts hookInstallOptions) (sites []hook.Site, err error) {
	var top string
	if opts.project {
		if top, err = a.projectTop(ctx); err != nil {
			return nil, err
		}
	}
	for _, name := range opts.agents {
		i := slices.Index(hookableNames(), strings.ToLower(strings.TrimSpace(name)))
		if i < 0 {
			return nil, fault.Usage("--agent %q has no hook: give one of %s", name, strings.Join(hookableNames(), ", "))
		}
		site := hook.Site{Agent: agents.Hookable()[i], File: opts.file, Command: hook.Hook()}
		if opts.project {
			site = hook.ProjectSite(site.Agent, top)
		} else if opts.file == "" {
			if site, err = hook.UserSite(site.Agent); err != nil {
				return nil, err
			}
		}
		if !slices.Contains(sites, site) {
			sites = append(sites, site)
		}
	}
	switch {
	case len(sites) == 0:
		return nil, fault.Usage("--agent is empty: give one of %s", strings.Join(hookableNames(), ", "))
	case len(sites) > 1 && opts.file != "":
		return nil, fault.Usage("--settings is the file of one agent: give one --agent")
	}
	return sites, nil
}

// projectTop is the work tree that --project means.
func (a *app) projectTop(ctx context.Context) (string, error) {
	_, repo, err := sweep.OpenOne(ctx, a.sweepOptions())
	if err != nil {
		return "", err
	}
	if repo.Git.WorkTree == "" {
		return "", fault.Usage("--project needs a work tree: change to one, or pass -C DIR")
	}
	return repo.Git.WorkTree, nil
}
