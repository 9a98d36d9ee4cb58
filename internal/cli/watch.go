package cli

import (
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/schedule/daemon"
)

func (a *app) watchCommand() *cobra.Command {
	var opts daemon.Options
	logFormat := "text"
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Keep sweeping: on a schedule, and as soon as something dies",
		Long: `Sweep now, on the schedule, when a lease runs out, when a run's owner ends, and when
markers, refs, diffs, cursors or tmux sockets change. With -C it watches those
repositories, and otherwise every one that janitor knows or comes to know.

It logs to stderr. SIGHUP reloads the config, and SIGTERM ends it.`,
		Example: `  janitor watch
  janitor watch --dry-run --schedule '@every 1h'
  janitor schedule install --watch     # as a service`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.fillUnattended(cmd, &opts); err != nil {
				return err
			}
			reload := make(chan os.Signal, 1)
			signal.Notify(reload, syscall.SIGHUP)
			if os.Getenv("GOGC") == "" {
				debug.SetGCPercent(100) // This process is not short-lived.
			}
			var handler slog.Handler = slog.NewTextHandler(a.stderr, nil)
			if logFormat == "json" {
				handler = slog.NewJSONHandler(a.stderr, nil)
			}
			return daemon.Watch(cmd.Context(), opts, slog.New(handler), reload)
		},
	}
	scheduleFlag(cmd, &opts)
	metricsFlag(cmd, &opts)
	cmd.Flags().BoolVarP(&opts.DryRun, "dry-run", "n", false, "only log what would be reaped")
	choiceFlag(cmd, &logFormat, "log-format", "`FORMAT` of the log", "text", "json")
	return cmd
}

func scheduleFlag(cmd *cobra.Command, opts *daemon.Options) {
	cmd.Flags().StringVar(&opts.Schedule, "schedule", "", "sweep on `SCHEDULE`, such as '@every 1h' or '0 3 * * *' (default: watch.schedule)")
}

func metricsFlag(cmd *cobra.Command, opts *daemon.Options) {
	cmd.Flags().StringVar(&opts.Metrics, "metrics", "", "write Prometheus metrics to `FILE` after each sweep (default: watch.metrics)")
}

// fillUnattended adds the global flags to opts.
func (a *app) fillUnattended(cmd *cobra.Command, opts *daemon.Options) error {
	for _, name := range []string{"schedule", "metrics"} {
		if f := cmd.Flags().Lookup(name); f != nil && f.Changed && f.Value.String() == "" {
			return fault.Usage("--%s is empty: give it a value, or leave it out", name)
		}
	}
	opts.Dirs, opts.AllRepos, opts.ConfigFile = a.dirs, a.allRepos, a.configFile
	return nil
}
