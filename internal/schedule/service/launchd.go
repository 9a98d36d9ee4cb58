package service

import (
	"context"
	"errors"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/config/cronspec"
	"github.com/janitor/janitor/internal/sys/fsx"
)

const (
	agentLabel = "io.github.janitor.janitor"
	agentLog   = "Library/Logs/janitor.log"
	// maxIntervals bounds a calendar, which launchd takes only as a list of single times.
	maxIntervals = 2000
)

func launchd() Manager {
	return Manager{
		Name: "launchd", Logs: "~/" + agentLog, Render: renderLaunchd, install: installAgent, remove: removeAgent,
		usable: func(context.Context) bool { return onPath("launchctl") },
		check: func(ctx context.Context, _ bool) error {
			if err := launchctl(ctx, "print", agentTarget()); err != nil {
				return fmt.Errorf("launchd has not loaded it: %w", err)
			}
			return nil
		},
	}
}

func launchctl(ctx context.Context, args ...string) error {
	_, err := tool(ctx, "", "launchctl", args...)
	return err
}

func agentDomain() string { return fmt.Sprintf("gui/%d", os.Getuid()) }
func agentTarget() string { return agentDomain() + "/" + agentLabel }

func agentPath(home string) string {
	return filepath.Join(home, "Library", "LaunchAgents", agentLabel+".plist")
}

const agentPlist = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- ` + signature + `, which will overwrite any change. -->
<plist version="1.0">
<dict>
	<key>Label</key><string>` + agentLabel + `</string>
	<key>ProgramArguments</key>
	<array>
%s	</array>
	<key>EnvironmentVariables</key>
	<dict>
%s	</dict>
%s	<key>RunAtLoad</key><true/>
	<key>ProcessType</key><string>Background</string>
	<key>StandardErrorPath</key><string>%s</string>
</dict>
</plist>
`

func renderLaunchd(spec Spec) ([]File, error) {
	home, homeErr := fsx.Home()
	_, wordErr := spec.argv()
	when, whenErr := agentTrigger(spec)
	if err := errors.Join(homeErr, wordErr, whenErr); err != nil {
		return nil, err
	}
	// Login Items and privacy grants go by the first program, so that must be janitor and not env.
	var args, env strings.Builder
	for _, word := range append([]string{spec.Program}, spec.Args...) {
		fmt.Fprintf(&args, "\t\t<string>%s</string>\n", html.EscapeString(word))
	}
	for _, pair := range spec.Env {
		name, value, _ := strings.Cut(pair, "=")
		fmt.Fprintf(&env, "\t\t<key>%s</key><string>%s</string>\n", html.EscapeString(name), html.EscapeString(value))
	}
	return []File{{agentPath(home), fmt.Sprintf(agentPlist, args.String(), env.String(), when, html.EscapeString(filepath.Join(home, agentLog)))}}, nil
}

func agentTrigger(spec Spec) (string, error) {
	calendar, ok := spec.Schedule.Calendar()
	switch {
	case spec.Watch:
		return "\t<key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>\n\t<key>ThrottleInterval</key><integer>30</integer>\n", nil
	case !ok:
		return fmt.Sprintf("\t<key>StartInterval</key><integer>%d</integer>\n", spec.Schedule.Every()/time.Second), nil
	case calendar.Zone != "":
		return "", zoneError("launchd", spec)
	}
	// Unlike an interval, a calendar time that was slept through fires on waking.
	var times []string
	for _, c := range calendar.Alternatives() {
		times = append(times, intervals(c)...)
	}
	if len(times) > maxIntervals {
		return "", fault.Usage("%q is too intricate for launchd: simplify it, or use --watch", spec.Schedule)
	}
	return "\t<key>StartCalendarInterval</key>\n\t<array>\n\t\t<dict>" + strings.Join(times, "</dict>\n\t\t<dict>") + "</dict>\n\t</array>\n", nil
}

// intervals returns every combination of a calendar's values.
func intervals(c cronspec.Calendar) []string {
	all := []string{""}
	for _, field := range []struct {
		key    string
		values []int
	}{{"Month", c.Months}, {"Day", c.Days}, {"Weekday", c.Weekdays}, {"Hour", c.Hours}, {"Minute", c.Minutes}} {
		if field.values == nil || len(all) > maxIntervals {
			continue
		}
		var longer []string
		for _, start := range all {
			for _, n := range field.values {
				longer = append(longer, fmt.Sprintf("%s<key>%s</key><integer>%d</integer>", start, field.key, n))
			}
		}
		all = longer
	}
	return all
}

func installAgent(ctx context.Context, _ Spec, files []File) (bool, error) {
	old, err := outdated(files)
	if err != nil {
		return false, err
	}
	if len(old) == 0 && launchctl(ctx, "print", agentTarget()) == nil {
		return false, nil
	}
	if err := unloadAgent(ctx); err != nil {
		return false, err
	}
	if err = put(files); err == nil {
		err = launchctl(ctx, "bootstrap", agentDomain(), files[0].Path)
	}
	if err != nil {
		if err = errors.Join(err, put(old)); isOwn(files[0].Path) {
			_ = launchctl(context.WithoutCancel(ctx), "bootstrap", agentDomain(), files[0].Path) // The first error is the one to show.
		}
		return false, fmt.Errorf("%w. Nothing was installed. Without a desktop login, use --with cron", err)
	}
	return true, nil
}

// unloadAgent also waits for the agent to go, as it cannot be loaded again until then.
func unloadAgent(ctx context.Context) error {
	if launchctl(ctx, "print", agentTarget()) != nil {
		return nil
	}
	err := launchctl(ctx, "bootout", agentTarget())
	for range 50 {
		if launchctl(ctx, "print", agentTarget()) != nil {
			return ctx.Err()
		}
		time.Sleep(100 * time.Millisecond)
	}
	return err
}

func removeAgent(ctx context.Context) (bool, error) {
	home, err := fsx.Home()
	if err != nil || !isOwn(agentPath(home)) {
		return false, err
	}
	if err := unloadAgent(ctx); err != nil {
		return true, err
	}
	return true, fsx.Unlink(agentPath(home))
}
