package service

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/janitor/janitor/internal/base/fault"
)

const (
	// cronTag ends janitor's line, and is a comment to the shell that runs it.
	cronTag = " # janitor-schedule"
	// maxCronCommand is the most that Vixie cron and its heirs read.
	maxCronCommand = 998
)

func cron() Manager {
	return Manager{
		Name: "cron", Logs: "cron's mail", Render: renderCron,
		usable: func(context.Context) bool { return onPath("crontab") },
		install: func(ctx context.Context, _ Spec, files []File) (bool, error) {
			return editCrontab(ctx, files[0].Content)
		},
		remove: func(ctx context.Context) (bool, error) {
			if !onPath("crontab") {
				return false, nil
			}
			return editCrontab(ctx, "")
		},
		check: func(ctx context.Context, _ bool) error {
			table, err := readCrontab(ctx)
			for line := range strings.Lines(table) {
				if isOwnLine(line) && !strings.HasPrefix(strings.TrimSpace(line), "#") {
					return nil
				}
			}
			return errors.Join(err, errors.New("its line is not in the crontab, or is commented out"))
		},
	}
}

func renderCron(spec Spec) ([]File, error) {
	c, ok := spec.Schedule.Calendar()
	switch {
	case spec.Watch:
		return nil, fault.Usage("cron cannot keep the watcher running: leave out --watch, or use systemd or launchd")
	case !ok:
		return nil, fault.Usage("cron cannot run %q: use minutes that divide an hour, hours that divide a day, or five cron fields", spec.Schedule)
	case c.Zone != "":
		return nil, zoneError("cron", spec)
	}
	command, err := spec.quoted(quoteForCron)
	if err != nil {
		return nil, err
	}
	if command = "nice -n 10 " + command + cronTag; len(command) > maxCronCommand {
		return nil, fault.Usage("the job's command has %d bytes, and cron reads %d: move JANITOR_* variables to the config file, and use roots in place of -C",
			len(command), maxCronCommand)
	}
	line := fmt.Sprintln(numbers(c.Minutes), numbers(c.Hours), numbers(c.Days), numbers(c.Months), numbers(c.Weekdays), command)
	return []File{{"crontab", line}}, nil
}

func zoneError(manager string, spec Spec) error {
	return fault.Usage("%s keeps the machine's time zone: take the zone out of %q", manager, spec.Schedule)
}

// quoteForCron quotes for cron and then the shell. Crons differ over "\%" and
// "\\", so the first stands outside the quotes, where the shell reads it the
// same either way, and the second never appears.
func quoteForCron(word string) string {
	if plain(word) {
		return word
	}
	return "'" + strings.NewReplacer("'", `'\''`, "%", `'\%'`, `\`, `\''`).Replace(word) + "'"
}

func isOwnLine(line string) bool {
	return strings.HasSuffix(strings.TrimRight(line, " \t\r\n"), cronTag)
}

// readCrontab tells a user who has no crontab from one that cannot be read,
// which must not be overwritten.
func readCrontab(ctx context.Context) (string, error) {
	table, err := tool(ctx, "", "crontab", "-l")
	if err != nil {
		said := err.Error()
		busybox := strings.Contains(said, "can't open") && strings.Contains(said, "No such file")
		if !strings.Contains(said, "no crontab") && !busybox {
			return "", fmt.Errorf("cannot read the crontab, so it stays as it is: %w", err)
		}
	}
	return table, nil
}

func editCrontab(ctx context.Context, line string) (changed bool, _ error) {
	before, err := readCrontab(ctx)
	after := withLine(before, line)
	if err != nil || after == before {
		return false, err
	}
	_, err = tool(ctx, after, "crontab", "-")
	return true, err
}

// withLine returns the table with line, which may be empty, as janitor's only one.
func withLine(table, line string) string {
	var out strings.Builder
	for have := range strings.Lines(table) {
		if isOwnLine(have) {
			have, line = line, ""
		}
		out.WriteString(have)
	}
	if line != "" && out.Len() > 0 && !strings.HasSuffix(out.String(), "\n") {
		out.WriteByte('\n')
	}
	return out.String() + line
}
