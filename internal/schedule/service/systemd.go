package service

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/config/cronspec"
	"github.com/janitor/janitor/internal/sys/fsx"
)

const sweepUnit, timerUnit, watchUnit = "janitor.service", "janitor.timer", "janitor-watch.service"

func systemd() Manager {
	return Manager{
		Name: "systemd", Logs: "journalctl --user -u 'janitor*'",
		Render: renderSystemd, install: installSystemd,
		usable: func(ctx context.Context) bool { return systemctl(ctx, "show", "--property=Version") == nil },
		remove: func(ctx context.Context) (bool, error) { return removeUnits(ctx, timerUnit, sweepUnit, watchUnit) },
		check: func(ctx context.Context, watch bool) error {
			for _, question := range []string{"is-enabled", "is-active"} {
				if err := systemctl(ctx, question, mainUnit(watch)); err != nil {
					return fmt.Errorf("systemd is not running it: %w", err)
				}
			}
			return nil
		},
	}
}

func systemctl(ctx context.Context, args ...string) error {
	_, err := tool(ctx, "", "systemctl", append([]string{"--user"}, args...)...)
	return err
}

func mainUnit(watch bool) string {
	if watch {
		return watchUnit
	}
	return timerUnit
}

func unitDir() (string, error) {
	home, err := fsx.ConfigHome()
	return filepath.Join(home, "systemd", "user"), err
}

func renderSystemd(spec Spec) ([]File, error) {
	dir, err := unitDir()
	if err != nil {
		return nil, err
	}
	files, err := units(spec)
	for i, f := range files {
		files[i] = File{filepath.Join(dir, f.Path), "# " + signature + ", which will overwrite any change.\n" + f.Content}
	}
	return files, err
}

// The services share the user's temp dirs, so they are not sandboxed. The idle
// I/O class could starve a sweep while it holds a lock that a review waits for.
const (
	lowPriority = `Nice=10
CPUSchedulingPolicy=batch
IOSchedulingClass=best-effort
IOSchedulingPriority=7
KillMode=mixed
SyslogIdentifier=janitor
`
	sweepService = `[Unit]
Description=Reap what dead agent runs leave behind

[Service]
Type=oneshot
ExecStart=%s
` + lowPriority
	sweepTimer = `[Unit]
Description=Reap what dead agent runs leave behind, on a schedule

[Timer]
%s
[Install]
WantedBy=timers.target
`
	watchService = `[Unit]
Description=Watch for what dead agent runs leave behind

[Service]
ExecStart=%s
ExecReload=/bin/sh -c "kill -HUP ${MAINPID}"
Restart=on-failure
RestartSec=30
` + lowPriority + `
[Install]
WantedBy=default.target
`
)

// units returns the unit files under their bare names.
func units(spec Spec) ([]File, error) {
	command, err := spec.quoted(quoteForUnit)
	switch {
	case err != nil:
		return nil, err
	case spec.Watch:
		return []File{{watchUnit, fmt.Sprintf(watchService, command)}}, nil
	}
	return []File{{sweepUnit, fmt.Sprintf(sweepService, command)}, {timerUnit, fmt.Sprintf(sweepTimer, timerLines(spec.Schedule))}}, nil
}

func quoteForUnit(word string) string {
	if plain(word) {
		return word
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%", "$", "$$").Replace(word) + `"`
}

func timerLines(schedule cronspec.Spec) string {
	calendar, ok := schedule.Calendar()
	if !ok {
		// Only a calendar can be persistent, so this one also fires soon after each login.
		every := int64(schedule.Every() / time.Second)
		return fmt.Sprintf("OnActiveSec=%ds\nOnUnitActiveSec=%ds\nAccuracySec=%ds\n", min(every, 60), every, min(max(every/10, 1), 60))
	}
	var lines strings.Builder
	for _, c := range calendar.Alternatives() {
		fmt.Fprintf(&lines, "OnCalendar=%s\n", onCalendar(c))
	}
	return lines.String() + "Persistent=true\n"
}

func onCalendar(c cronspec.Calendar) string {
	two := func(n int) string { return fmt.Sprintf("%02d", n) }
	text := fmt.Sprintf("*-%s-%s %s:%s:00 %s", list(c.Months, two), list(c.Days, two), list(c.Hours, two), list(c.Minutes, two), c.Zone)
	if c.Weekdays != nil {
		text = list(c.Weekdays, func(n int) string { return time.Weekday(n).String()[:3] }) + " " + text
	}
	return strings.TrimSpace(text)
}

func installSystemd(ctx context.Context, spec Spec, files []File) (bool, error) {
	old, err := outdated(files)
	if err != nil {
		return false, err
	}
	unit := mainUnit(spec.Watch)
	steps := [][]string{{"daemon-reload"}, {"enable", "--now", unit}}
	if slices.ContainsFunc(old, func(f File) bool { return f.Content != "" }) {
		steps = append(steps, []string{"restart", unit})
	}
	if len(old) > 0 {
		err = put(files)
	}
	for _, step := range steps {
		if err == nil {
			err = systemctl(ctx, step...)
		}
	}
	if err != nil {
		err = errors.Join(err, put(old))
		_ = systemctl(context.WithoutCancel(ctx), "daemon-reload") // It has failed once, and that is the error to show.
		return false, fmt.Errorf("%w. Nothing was installed. Without a systemd user session, use --with cron", err)
	}
	others := []string{watchUnit}
	if spec.Watch {
		others = []string{timerUnit, sweepUnit}
	}
	removed, err := removeUnits(ctx, others...)
	return removed || len(old) > 0, err
}

// removeUnits stops and removes those of the units that janitor installed.
func removeUnits(ctx context.Context, names ...string) (had bool, _ error) {
	dir, err := unitDir()
	if err != nil {
		return false, err
	}
	for _, name := range names {
		path := filepath.Join(dir, name)
		if !isOwn(path) {
			continue
		}
		had = true
		stop := []string{"disable", "--now", name}
		if name == sweepUnit {
			stop = []string{"stop", name}
		}
		// The file stays if that fails, so that another try finds it.
		if err := systemctl(ctx, stop...); err != nil {
			return true, err
		}
		if err := fsx.Unlink(path); err != nil {
			return true, err
		}
	}
	if !had {
		return false, nil
	}
	return true, systemctl(ctx, "daemon-reload")
}
