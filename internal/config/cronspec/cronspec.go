// Package cronspec reads schedules. It wraps robfig/cron, and turns away what
// that would crash on or never run. Of this module it imports only human.
package cronspec

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/janitor/janitor/internal/base/human"
)

// Spec is a schedule that is known to fire.
type Spec struct {
	text string
	// Either every or times is set.
	every time.Duration
	times *cron.SpecSchedule
}

// Parse reads five cron fields, a name such as "@daily", or "@every 15m". The
// first two may follow "TZ=Zone ".
func Parse(text string) (Spec, error) {
	s, err := parse(strings.Fields(text))
	if err != nil {
		return Spec{}, fmt.Errorf(`%q is not a schedule: %w. Write one such as "@every 15m", "@daily" or "TZ=UTC 0 3 * * *"`, text, err)
	}
	return s, nil
}

func parse(fields []string) (s Spec, err error) {
	s.text = strings.Join(fields, " ")
	zone := ""
	if len(fields) > 0 && namesZone(fields[0]) {
		if zone, fields = fields[0]+" ", fields[1:]; len(fields) == 0 || namesZone(fields[0]) {
			return s, errors.New("it has a time zone but no times after it")
		}
	}
	switch {
	case len(fields) == 0:
		return s, errors.New("it is empty")
	case fields[0] == "@every":
		if s.every, err = human.ParseDuration(strings.Join(fields[1:], "")); err != nil {
			return s, errors.New("@every needs a number above zero and a unit")
		} else if s.every < time.Second {
			return s, errors.New("the shortest interval is 1s")
		}
		s.every = s.every.Truncate(time.Second)
		return s, nil
	case len(fields) == 5:
		fields[4] = sundayAsZero(fields[4])
	}
	parsed, err := cron.ParseStandard(zone + strings.Join(fields, " "))
	if err != nil {
		return s, err
	}
	s.times, _ = parsed.(*cron.SpecSchedule)
	// A lone comma parses as an empty list.
	if s.times == nil || min(s.times.Minute, s.times.Hour, s.times.Dom, s.times.Month, s.times.Dow) == 0 || s.Next(time.Now()).IsZero() {
		return s, errors.New("it never fires, as there is no such date")
	}
	return s, nil
}

func namesZone(field string) bool {
	return strings.HasPrefix(field, "TZ=") || strings.HasPrefix(field, "CRON_TZ=")
}

// sundayAsZero rewrites the weekday 7, which crontabs take and the library does not.
func sundayAsZero(field string) string {
	if !strings.Contains(field, "7") {
		return field
	}
	toSunday := regexp.MustCompile(`^([0-6])-7(?:/([1-7]))?$`)
	parts := strings.Split(field, ",")
	for i, part := range parts {
		if part == "7" || part == "7-7" {
			parts[i] = "0"
		} else if m := toSunday.FindStringSubmatch(part); m != nil {
			parts[i] = strings.Replace(part, "-7", "-6", 1)
			if m[2] == "" || ('7'-m[1][0])%(m[2][0]-'0') == 0 {
				parts[i] += ",0"
			}
		}
	}
	return strings.Join(parts, ",")
}

func (s Spec) String() string { return s.text }

// Every is the interval of an "@every" schedule, and 0 for any other.
func (s Spec) Every() time.Duration { return s.every }
