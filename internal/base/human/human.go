// Package human converts between values and the text that people read and type.
// It imports nothing else from this module.
package human

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Day is 24 hours, whatever the calendar says.
const Day = 24 * time.Hour

// ParseDuration reads Go's duration syntax with an optional leading count of
// days, as in "7d" or "1d12h". The result is always positive.
func ParseDuration(s string) (time.Duration, error) {
	d, err := parseDuration(strings.TrimSpace(s))
	if err != nil {
		return 0, fmt.Errorf("%q is not a duration: write a number and a unit, such as 90m, 24h or 7d", s)
	}
	if d <= 0 {
		return 0, fmt.Errorf("duration %q is not above zero: write one such as 90m, 24h or 7d", s)
	}
	return d, nil
}

func parseDuration(s string) (time.Duration, error) {
	count, rest, hasDays := strings.Cut(s, "d")
	if !hasDays {
		return time.ParseDuration(s)
	}
	if strings.Trim(count, "0123456789.") != "" || strings.ContainsAny(rest, "+-") {
		return 0, errors.New("bad count of days")
	}
	hours, err := time.ParseDuration(count + "h")
	if err != nil {
		return 0, err
	}
	var extra time.Duration
	if rest != "" {
		if extra, err = time.ParseDuration(rest); err != nil {
			return 0, err
		}
	}
	if hours > (math.MaxInt64-extra)/24 {
		return 0, errors.New("too long")
	}
	return hours*24 + extra, nil
}

// Duration rounds d down to one unit. Hours run up to two days, so that "30h"
// can be compared with a limit of "24h" at a glance.
func Duration(d time.Duration) string {
	unit, suffix := Day, "d"
	switch d = max(d, 0); {
	case d < 2*time.Minute:
		unit, suffix = time.Second, "s"
	case d < 2*time.Hour && d != time.Hour:
		unit, suffix = time.Minute, "m"
	case d < 2*Day:
		unit, suffix = time.Hour, "h"
	}
	return strconv.FormatInt(int64(d/unit), 10) + suffix
}

// Size writes a count of bytes in binary units.
func Size(n int64) string {
	if n < 1024 {
		return strconv.FormatInt(n, 10) + " B"
	}
	v, unit := float64(n)/1024, 0
	for v >= 1023.95 {
		v /= 1024
		unit++
	}
	return fmt.Sprintf("%.1f %ciB", v, "KMGTPE"[unit])
}

// Count writes "1 ref" or "2 refs". The noun must take a plain "s", or end in "ry".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if stem, ok := strings.CutSuffix(noun, "ry"); ok {
		noun = stem + "rie"
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// ParseSize reads a positive size with a unit, as in "500MB" or "1.5 GiB".
func ParseSize(s string) (int64, error) {
	text := strings.ToUpper(strings.TrimSpace(s))
	unit := strings.TrimLeft(text, "0123456789.")
	n, err := strconv.ParseFloat(text[:len(text)-len(unit)], 64)
	n *= map[string]float64{
		"B": 1, "KB": 1e3, "MB": 1e6, "GB": 1e9, "TB": 1e12, "KIB": 1 << 10, "MIB": 1 << 20, "GIB": 1 << 30, "TIB": 1 << 40,
	}[strings.TrimSpace(unit)]
	if err != nil || n < 1 || n > 1<<60 {
		return 0, fmt.Errorf("%q is not a size: write a number and a unit, such as 500MB or 2GiB", s)
	}
	return int64(n), nil
}

// Amount is bytes of disk and of memory, which are never added. A bare size is of disk.
func Amount(disk, memory int64) string {
	switch {
	case memory == 0:
		return Size(disk)
	case disk == 0:
		return Size(memory) + " of memory"
	}
	return Size(disk) + " of disk and " + Size(memory) + " of memory"
}
