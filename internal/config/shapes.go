package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/config/shape"
)

// Shape declares refs or temp files that another tool leaves behind.
type Shape struct {
	Name string `toml:"name"`
	// One of Ref and File is the pattern.
	Ref  string   `toml:"ref"`
	File string   `toml:"file"`
	TTL  Duration `toml:"ttl"`
	// KeepNewest is how many stay whatever their age.
	KeepNewest int `toml:"keep_newest"`
	// MaxSize is the total above which the oldest files go before their time.
	MaxSize   Size `toml:"max_size"`
	AuditOnly bool `toml:"audit_only"`

	// Preset says that the shape ships with janitor.
	Preset bool `toml:"-"`
}

// Presets is the settings of the shapes that ship with janitor.
type Presets struct {
	// Reap names the presets that are reaped; the others are only audited.
	Reap []string `toml:"reap"`
	TTL  Duration `toml:"ttl" repo:"stricter"`
}

func presetShapes() (all []Shape) {
	for _, preset := range agents.Presets() {
		for _, file := range preset.Files {
			all = append(all, Shape{Name: preset.Name, File: file})
		}
		for _, ref := range preset.Refs {
			all = append(all, Shape{Name: preset.Name, Ref: ref})
		}
	}
	return all
}

// AllShapes returns the user's shapes and then the presets, each with a name.
func (c *Config) AllShapes() []Shape {
	all := slices.Clone(c.Shapes)
	for i, s := range all {
		all[i].Name = cmp.Or(s.Name, s.Ref, s.File)
	}
	for _, s := range presetShapes() {
		s.Preset, s.TTL, s.AuditOnly = true, c.Presets.TTL, !slices.Contains(c.Presets.Reap, s.Name)
		all = append(all, s)
	}
	return all
}

// Pattern reads the shape's pattern.
func (s Shape) Pattern() (shape.Pattern, error) {
	if s.Ref != "" {
		return shape.ParseRef(s.Ref)
	}
	return shape.ParseFile(s.File)
}

func (s Shape) check() (field string, _ error) {
	switch _, err := s.Pattern(); {
	case (s.Ref == "") == (s.File == ""):
		return "", errors.New("give either ref or file")
	case err != nil && s.Ref != "":
		return ".ref", fmt.Errorf("%q is refused: %w", s.Ref, err)
	case err != nil:
		return ".file", fmt.Errorf("%q is refused: %w", s.File, err)
	case s.TTL.Duration == 0:
		return "", errors.New(`give a time to live, such as ttl = "7d"`)
	case s.KeepNewest < 0:
		return ".keep_newest", errors.New("give 0 or more")
	case s.Ref != "" && s.MaxSize.Bytes > 0:
		return ".max_size", errors.New("refs have no size: use keep_newest")
	}
	return "", nil
}

func (c *Config) checkShapes() (problems []problem) {
	for i, s := range c.Shapes {
		if field, err := s.check(); err != nil {
			problems = append(problems, problem{"shapes." + strconv.Itoa(i) + field, err})
		}
	}
	var known []string
	for _, s := range presetShapes() {
		known = append(known, s.Name)
	}
	for _, name := range c.Presets.Reap {
		if !slices.Contains(known, name) {
			problems = append(problems, problem{"presets.reap",
				fmt.Errorf("%q is not a preset: use %s", name, strings.Join(slices.Compact(slices.Clone(known)), ", "))})
		}
	}
	return problems
}

// Size is a number of bytes, written with a unit.
type Size struct{ Bytes int64 }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Size) UnmarshalText(text []byte) (err error) {
	s.Bytes, err = human.ParseSize(string(text))
	return err
}
