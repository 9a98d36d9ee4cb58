package cronspec

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

func TestTheClockJumps(t *testing.T) {
	for _, c := range []struct{ zone, spec, from, want string }{
		{"America/New_York", "0 2 * * *", "2027-03-13 12:00", "14 03:00-04, 15 02:00-04"},
		{"Europe/Berlin", "0 2 * * *", "2027-03-27 12:00", "28 03:00+02, 29 02:00+02"},
		{"Europe/Berlin", "0,30 2,3 * * *", "2027-03-27 12:00", "28 03:00+02, 28 03:30+02, 29 02:00+02"},
		{"America/Santiago", "@daily", "2027-09-04 12:00", "05 01:00-03, 06 00:00-03"},
		{"Australia/Lord_Howe", "15 2 * * *", "2027-10-02 12:00", "03 02:30+11, 04 02:15+11"},
		{"Europe/Berlin", "0 2 * * *", "2027-10-30 12:00", "31 02:00+02, 01 02:00+01"},
		{"America/New_York", "30 1 * * *", "2027-11-06 12:00", "07 01:30-04, 08 01:30-05"},
		{"Europe/Berlin", "30 * * * *", "2027-10-31 01:45", "31 02:30+02, 31 02:30+01, 31 03:30+01"},
		{"Europe/Berlin", "30 * * * *", "2027-03-28 01:00", "28 01:30+01, 28 03:30+02"},
	} {
		zone, err := time.LoadLocation(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		for text, clock := range map[string]*time.Location{c.spec: zone, "TZ=" + c.zone + " " + c.spec: time.UTC} {
			s, err := Parse(text)
			if err != nil {
				t.Fatal(err)
			}
			now, _ := time.ParseInLocation("2006-01-02 15:04", c.from, zone)
			var got []string
			// The watcher asks anew after a restart or a reload, which may be at any minute.
			for due := s.Next(now.In(clock)); len(got) <= strings.Count(c.want, ","); due = s.Next(now.In(clock)) {
				if now = now.Add(time.Minute); !now.Before(due) {
					got = append(got, now.Format("02 15:04-07"))
				}
			}
			if got := strings.Join(got, ", "); got != c.want {
				t.Errorf("%q in %s fires at %s, want %s", text, c.zone, got, c.want)
			}
		}
	}
}
