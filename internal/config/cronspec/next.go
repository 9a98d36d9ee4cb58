package cronspec

import "time"

// Next is the first firing after t. As in cron, a time of day that the clock
// skips fires when it jumps, and one that it shows twice fires the first time.
// A schedule for every hour keeps its pace through both.
func (s Spec) Next(t time.Time) time.Time {
	if s.every > 0 {
		return t.Add(s.every)
	}
	const everyHour = 1<<24 - 1
	if s.times.Hour&everyHour == everyHour {
		return s.times.Next(t)
	}
	zone, steady := s.times.Location, *s.times
	if steady.Location = time.UTC; zone == time.Local {
		zone = t.Location()
	}
	for face := steady.Next(faceOf(t.In(zone))); !face.IsZero(); face = steady.Next(face) {
		if at := reaches(face, zone); at.After(t) {
			return at.In(t.Location())
		}
	}
	return time.Time{}
}

// faceOf is what the clock shows at t, as a time in UTC, where no hour is skipped or repeated.
func faceOf(t time.Time) time.Time { return t.UTC().Add(offsetOf(t)) }

func offsetOf(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}

// reaches is the first moment at which the zone's clock shows face or later.
func reaches(face time.Time, zone *time.Location) time.Time {
	// Near a jump, Date may answer from either side of it.
	t := time.Date(face.Year(), face.Month(), face.Day(), face.Hour(), face.Minute(), 0, 0, zone)
	start, end := t.ZoneBounds()
	switch earlier := face.Add(-offsetOf(start.Add(-time.Second))); {
	case faceOf(t).Before(face):
		return end
	case faceOf(t).After(face):
		return start
	case earlier.Before(start):
		return earlier
	}
	return t
}
