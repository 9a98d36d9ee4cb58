package config

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// Duration is a positive length of time, which may be written in days.
type Duration struct{ time.Duration }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) (err error) {
	d.Duration, err = human.ParseDuration(string(text))
	return err
}

// Path is an absolute path, which may be written with a leading "~". A
// relative one would name another place each time janitor runs elsewhere.
type Path struct{ Abs string }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (p *Path) UnmarshalText(text []byte) error {
	name, err := ExpandHome(string(text))
	if err != nil {
		return err
	}
	if !filepath.IsAbs(name) {
		return fmt.Errorf("%q is not an absolute path: start it with / or ~/", name)
	}
	p.Abs = filepath.Clean(name)
	return nil
}

// ExpandHome replaces a leading "~".
func ExpandHome(name string) (string, error) {
	if name != "~" && !strings.HasPrefix(name, "~/") {
		return name, nil
	}
	home, err := fsx.Home()
	return home + name[1:], err
}

// Size is a number of bytes, written with a unit.
type Size struct{ Bytes int64 }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Size) UnmarshalText(text []byte) (err error) {
	s.Bytes, err = human.ParseSize(string(text))
	return err
}

// Room is a size, or a percentage of a disk. The zero value is none.
type Room struct {
	bytes   int64
	percent float64
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (r *Room) UnmarshalText(text []byte) (err error) {
	*r = Room{}
	number, isShare := strings.CutSuffix(strings.TrimSpace(string(text)), "%")
	if isShare {
		r.percent, err = strconv.ParseFloat(strings.TrimSpace(number), 64)
	} else {
		r.bytes, err = human.ParseSize(number)
	}
	if possible := r.percent > 0 && r.percent <= 100; err != nil || isShare && !possible {
		return fmt.Errorf("%q is neither a size nor a share of a disk: write one such as 20GB or 5%%", text)
	}
	return nil
}

// Of is the bytes that it comes to on a disk of this size.
func (r Room) Of(total int64) int64 { return r.bytes + int64(r.percent/100*float64(total)) }
