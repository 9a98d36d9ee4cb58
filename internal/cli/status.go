package cli

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/agents/hook"
	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/growth"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/overview"
	"github.com/janitor/janitor/internal/schedule/service"
	"github.com/janitor/janitor/internal/sweep"
	"github.com/janitor/janitor/report"
)

func (a *app) statusCommand() *cobra.Command {
	var (
		flags reportFlags
		idle  durationFlag
	)
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show where agents have left disk and memory, on the whole machine",
		Long: `Show on one screen what agents have left on the whole machine, and what can go.
It finds the repositories by itself, needs no config, and removes nothing.`,
		Example: "  janitor status\n  janitor status --idle 1d\n  janitor status --format json",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.status(cmd.Context(), flags, idle.Duration) },
	}
	flags.register(cmd)
	idleFlag(cmd, &idle)
	return cmd
}

// openMachine opens every repository that can be found. Slow work shows after a moment, until stop is called.
func (a *app) openMachine(ctx context.Context) (_ *kind.Env, stop func(), _ error) {
	// The work is nearly all system calls. With few processors, the runtime spends its time handing them among threads.
	runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), 8))
	opts := a.sweepOptions()
	opts.Machine = true
	opts.Progress, stop = a.lateProgress()
	env, err := sweep.Open(ctx, opts)
	return env, stop, err
}

func (a *app) status(ctx context.Context, flags reportFlags, idle time.Duration) error {
	if err := flags.check(); err != nil {
		return err
	}
	env, stop, err := a.openMachine(ctx)
	defer stop()
	if err != nil {
		return err
	}
	env.Idle = idle
	plan := sweep.Scan(ctx, env, env.Kinds)
	sums := overview.Of(plan.Plan)
	if flags.format != report.Table || !flags.toStdout() {
		r := plan.Audit(false)
		r.ByAgent, r.ByRepo, r.BySession, r.Disks = sums.ByAgent, sums.ByRepo, sums.BySession, plan.Disks()
		stop()
		return a.emit(r, flags)
	}
	r, opts := plan.Outline(), a.tableOptions()
	screen := overview.Screen{Coverage: r.Coverage, Home: opts.Home, Width: opts.Width, Color: opts.Color}
	screen.Force = env.Reach.Program + " reap --force"
	outlook := plan.Outlook(ctx)
	screen.Disks, screen.Could, screen.Growing = outlook.Disks, outlook.Could, growth.Look(ctx, env, plan.Plan)
	screen.Next, screen.Effect = nextStep(env, outlook, sums.CanGo())
	describeUpkeep(ctx, env, &screen)
	stop()
	a.warnAll(r.Errors)
	if err := sums.Draw(a.stdout, screen); err != nil || !r.Incomplete() {
		return err
	}
	return fault.Silent(fault.StatusIncomplete)
}

// managerPatience bounds the question to the service manager.
const managerPatience = 3 * time.Second

// describeUpkeep adds the notes on the schedule, the hooks and the trash, and the command that mends the first two.
func describeUpkeep(ctx context.Context, env *kind.Env, screen *overview.Screen) {
	asking, cancel := context.WithTimeout(ctx, managerPatience)
	defer cancel()
	schedule, mendSchedule := describeSchedule(service.Inspect(asking, env.User, "", env.Config.Watch.Settle.Duration))
	hooks, mendHooks := describeHooks(hook.Present())
	screen.Notes = [][2]string{{"Schedule", schedule}, {"Hooks", hooks}}
	screen.Next = cmp.Or(screen.Next, strings.Replace(cmp.Or(mendSchedule, mendHooks), "janitor ", env.Reach.Program+" ", 1))
	if freed := sweep.FreedSince(ctx, env, env.Now.Add(-7*human.Day)); freed > 0 {
		screen.Notes = append(screen.Notes, [2]string{"Freed", human.Size(freed) + " in the last 7 days"})
	}
	if sweeps, bytes := sweep.TrashSize(ctx, env); sweeps > 0 {
		screen.Notes = append(screen.Notes, [2]string{"Trash", human.Size(bytes) + " in " + human.Count(sweeps, "sweep") + ": janitor --all-repos trash list"})
	}
}

func describeSchedule(s service.Status, err error) (text, mend string) {
	switch {
	case err != nil:
		return "cannot tell: " + err.Error(), "janitor schedule status"
	case !s.Installed:
		return "not installed: janitor setup", "janitor setup"
	case len(s.Problems) > 0:
		return "not working: " + s.Problems[0], s.Mend()
	case s.LastRun.IsZero():
		return "works with " + s.With + ", and has not run yet", ""
	}
	return "works with " + s.With + ", and last ran " + human.Duration(time.Since(s.LastRun)) + " ago", ""
}

func describeHooks(sites []hook.Site, err error) (text, mend string) {
	if err != nil {
		return "cannot tell: " + err.Error(), ""
	}
	byState := map[string][]string{}
	states := []string{"working", "not installed", "not trusted yet", "not working"}
	for _, site := range sites {
		state := states[3]
		switch err := site.Check(); {
		case err == nil:
			state = states[0]
		case errors.Is(err, hook.ErrNotInstalled):
			state, mend = states[1], "janitor setup"
		case errors.Is(err, hook.ErrUntrusted):
			state = states[2]
		default:
			mend = cmp.Or(mend, "janitor hook install --agent "+site.Agent.Name) // It says what it cannot mend.
		}
		byState[state] = append(byState[state], site.Agent.Name)
	}
	var parts []string
	for _, state := range states {
		if names := byState[state]; len(names) > 0 {
			parts = append(parts, state+": "+strings.Join(names, ", "))
		}
	}
	if len(parts) == 0 {
		return "no agent that takes one was found", ""
	}
	return strings.Join(parts, "; "), mend
}
