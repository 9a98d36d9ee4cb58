package cronspec

import (
	"slices"
	"strings"
	"testing"
	"time"
)

var friday = time.Date(2027, 1, 1, 12, 0, 30, 0, time.UTC)

var good = map[string]string{
	"@every 15m": "01-01 12:15", " @every\t1d\r\n": "01-02 12:00", "@daily": "01-02 00:00", "*/20 * * * *": "01-01 12:20",
	"0 0 * * 7": "01-03 00:00", "0 0 * * 6-7": "01-02 00:00", "0 0 * * 1-7/2": "01-03 00:00", "0 0 * * 2-7/2": "01-02 00:00",
	"0 0 29 2 *": "02-29 00:00", "TZ=Asia/Tokyo 0 9 * * *": "01-02 00:00", "0 0 1-31 * 1": "01-02 00:00", "0 0 9 * mon": "01-04 00:00",
}

var bad = map[string]string{
	"": "empty", "TZ=UTC": "no times", "CRON_TZ=UTC ": "no times", "TZ=UTC TZ=UTC": "no times", "TZ=Nowhere @daily": "bad location",
	"0 0 30 2 *": "never fires", ", * * * *": "never fires", "@every 0s": "above zero", "@every -1m": "above zero", "@every": "above zero",
	"@every 10ms": "shortest", "* * * *": "5 fields", "60 * * * *": "above maximum", "@reboot": "unrecognized",
}

func TestParse(t *testing.T) {
	for text, want := range good {
		s, err := Parse(text)
		if err != nil {
			t.Error(err)
		} else if got := s.Next(friday).UTC().Format("01-02 15:04"); got != want {
			t.Errorf("%q fires at %s, want %s", text, got, want)
		}
	}
	for text, want := range bad {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

// FuzzParse also checks that the calendar picks the same days as the library.
func FuzzParse(f *testing.F) {
	for _, seeds := range []map[string]string{good, bad} {
		for text := range seeds {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Parse(text)
		if err != nil {
			return
		}
		if !s.Next(time.Now()).After(time.Now().Add(-time.Second)) {
			t.Fatalf("%q never fires", text)
		}
		calendar, _ := s.Calendar()
		if s.Every() > 0 || calendar.Zone != "" {
			return
		}
		has := func(list []int, n int) bool { return list == nil || slices.Contains(list, n) }
		for n := range 70 {
			day := time.Date(2027, 1, 1+n, 0, 0, 0, 0, time.UTC)
			fires := s.Next(day.Add(-time.Second)).Truncate(24 * time.Hour).Equal(day)
			if fires != slices.ContainsFunc(calendar.Alternatives(), func(c Calendar) bool {
				return has(c.Months, int(day.Month())) && has(c.Days, day.Day()) && has(c.Weekdays, int(day.Weekday()))
			}) {
				t.Fatalf("%q and %+v differ on %s", text, calendar, day)
			}
		}
	})
}
