package kind

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/config"
)

// List is some kinds, the quickest to scan first.
type List []*Kind

// Names returns the names of the kinds.
func (l List) Names() []string {
	names := make([]string, len(l))
	for i, k := range l {
		names[i] = k.Name
	}
	return names
}

// Named returns the kind with this name, or nil.
func (l List) Named(name string) *Kind {
	if i := slices.IndexFunc(l, func(k *Kind) bool { return k.Name == name }); i >= 0 {
		return l[i]
	}
	return nil
}

// Where returns the kinds that fit.
func (l List) Where(fits func(*Kind) bool) List {
	return slices.DeleteFunc(slices.Clone(l), func(k *Kind) bool { return !fits(k) })
}

// Settings returns the kinds' sections of the config.
func (l List) Settings() (parts []config.Part) {
	for _, k := range l {
		parts = append(parts, k.Settings...)
	}
	return parts
}

// Enabled returns the kinds of a sweep that names none.
func (l List) Enabled(c *config.Config) List {
	return l.Where(func(k *Kind) bool { return k.EnabledBy(c) })
}

// Pick returns the named kinds, or all if none is named.
func (l List) Pick(names []string) (List, error) {
	for _, name := range names {
		if l.Named(name) == nil {
			return nil, l.NotAKind(name)
		}
	}
	return l.Where(func(k *Kind) bool { return len(names) == 0 || slices.Contains(names, k.Name) }), nil
}

// NotAKind is the error for a mistyped name.
func (l List) NotAKind(name string) error {
	known := l.Names()
	return fault.Usage("%q is not a kind. Did you mean %s? The kinds are %s", name, human.Nearest(name, known), strings.Join(known, ", "))
}
