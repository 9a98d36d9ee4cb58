package shapes

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/config/shape"
)

var (
	declared = &config.Section[[]declaration]{Key: "shapes", Default: func() []declaration { return nil }, Check: checkDeclared}
	presets  = &config.Section[presetSettings]{Key: "presets", Check: checkPresets, Default: func() presetSettings {
		return presetSettings{TTL: config.Duration{Duration: 7 * human.Day}}
	}}
)

// declaration declares refs or temp files that another tool leaves behind.
type declaration struct {
	Name string `toml:"name"`
	// One of Ref and File is the pattern.
	Ref  string          `toml:"ref"`
	File string          `toml:"file"`
	TTL  config.Duration `toml:"ttl"`
	// KeepNewest is how many stay whatever their age.
	KeepNewest int `toml:"keep_newest"`
	// MaxSize is the total above which the oldest files go before their time.
	MaxSize   config.Size `toml:"max_size"`
	AuditOnly bool        `toml:"audit_only"`

	// Preset is the agent of a shape that ships with janitor.
	Preset *agents.Agent `toml:"-"`
}

// presetSettings is the settings of the shapes that ship with janitor.
type presetSettings struct {
	// Reap names the presets that are reaped; the others are only audited.
	Reap []string        `toml:"reap"`
	TTL  config.Duration `toml:"ttl" repo:"stricter"`
}

func presetShapes() (all []declaration) {
	for _, a := range agents.All() {
		for _, file := range a.Preset.Files {
			all = append(all, declaration{Name: a.Preset.Name, File: file, Preset: a})
		}
		for _, ref := range a.Preset.Refs {
			all = append(all, declaration{Name: a.Preset.Name, Ref: ref, Preset: a})
		}
	}
	return all
}

// allShapes returns the user's shapes and then the presets, each with a name.
func allShapes(c *config.Config) []declaration {
	all := slices.Clone(*declared.In(c))
	for i, s := range all {
		all[i].Name = cmp.Or(s.Name, s.Ref, s.File)
	}
	for _, s := range presetShapes() {
		s.TTL, s.AuditOnly = presets.In(c).TTL, !slices.Contains(presets.In(c).Reap, s.Name)
		all = append(all, s)
	}
	return all
}

// Pattern reads the shape's pattern.
func (s declaration) Pattern() (shape.Pattern, error) {
	if s.Ref != "" {
		return shape.ParseRef(s.Ref)
	}
	return shape.ParseFile(s.File)
}

func (s declaration) check() (field string, _ error) {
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

func checkDeclared(all *[]declaration) (problems []config.Problem) {
	for i, s := range *all {
		if field, err := s.check(); err != nil {
			problems = append(problems, config.Problem{Key: "shapes." + strconv.Itoa(i) + field, Err: err})
		}
	}
	return problems
}

func checkPresets(p *presetSettings) (problems []config.Problem) {
	var known []string
	for _, s := range presetShapes() {
		known = append(known, s.Name)
	}
	for _, name := range p.Reap {
		if !slices.Contains(known, name) {
			problems = append(problems, config.Problem{Key: "presets.reap",
				Err: fmt.Errorf("%q is not a preset: use %s", name, strings.Join(slices.Compact(slices.Clone(known)), ", "))})
		}
	}
	return problems
}
