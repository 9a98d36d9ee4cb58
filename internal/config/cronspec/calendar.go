package cronspec

import (
	"time"

	"github.com/janitor/janitor/internal/base/human"
)

// Calendar is a schedule as times on the clock. A nil list matches anything.
// If Days and Weekdays are both set, a date needs to match only one of them.
type Calendar struct {
	Minutes, Hours, Days, Months, Weekdays []int
	// Zone is empty for local time.
	Zone string
}

// Calendar gives the schedule as times on the clock. An interval has that form
// only if it divides an hour or a day evenly, or is a week.
func (s Spec) Calendar() (Calendar, bool) {
	switch every := s.every; {
	case every == 0:
	case every%time.Minute == 0 && time.Hour%every == 0:
		return Calendar{Minutes: steps(60, int(every/time.Minute))}, true
	case every%time.Hour == 0 && human.Day%every == 0:
		return Calendar{Minutes: []int{0}, Hours: steps(24, int(every/time.Hour))}, true
	case every == 7*human.Day:
		return Calendar{Minutes: []int{0}, Hours: []int{0}, Weekdays: []int{0}}, true
	default:
		return Calendar{}, false
	}
	t := s.times
	c := Calendar{
		Minutes: members(t.Minute, 0, 59), Hours: members(t.Hour, 0, 23),
		Days: members(t.Dom, 1, 31), Months: members(t.Month, 1, 12), Weekdays: members(t.Dow, 0, 6),
	}
	// With no "*" in either, the two are alternatives, so a full one matches every date.
	const star = 1 << 63
	if (t.Dom|t.Dow)&star == 0 && (c.Days == nil || c.Weekdays == nil) {
		c.Days, c.Weekdays = nil, nil
	}
	if t.Location != time.Local {
		c.Zone = t.Location.String()
	}
	return c, true
}

// Alternatives splits c into calendars in which every field must match.
func (c Calendar) Alternatives() []Calendar {
	if c.Days == nil || c.Weekdays == nil {
		return []Calendar{c}
	}
	byDay, byWeekday := c, c
	byDay.Weekdays, byWeekday.Days = nil, nil
	return []Calendar{byDay, byWeekday}
}

func steps(limit, step int) (list []int) {
	for n := 0; n < limit && step > 1; n += step {
		list = append(list, n)
	}
	return list
}

func members(bits uint64, first, last int) []int {
	list := []int{}
	for n := first; n <= last; n++ {
		if bits&(1<<n) != 0 {
			list = append(list, n)
		}
	}
	if len(list) > last-first {
		return nil
	}
	return list
}
