package config

import (
	"fmt"
	"path/filepath"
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
