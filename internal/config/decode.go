package config

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// formatVersion is the newest value of the optional key "version".
const formatVersion = 1

// decode reads a file's content into c and returns the line of each key that it sets.
func (c *Config) decode(file string, data []byte) (lines map[string]int, _ error) {
	data = fsx.CleanText(data)
	if err := checkLimits(file, data); err != nil {
		return nil, err
	}
	w := keyWalker{file: file, known: c.everyKey(), lines: map[string]int{}, counts: map[string]int{}}
	w.parser.Reset(data)
	if err := w.walk(); err != nil {
		return nil, err
	}
	unmarshal := func(into reflect.Value) error { return toml.Unmarshal(data, into.Interface()) }
	if err := cmp.Or(unmarshal(reflect.ValueOf(c)), c.unmarshalSections(unmarshal)); err != nil {
		message := strings.TrimPrefix(err.Error(), "toml: ")
		if at, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := at.Position()
			return nil, fault.Usage("%s:%d: not valid TOML: %s. Mend that line; strings and durations go in straight quotes", file, line, message)
		}
		return nil, fault.Usage("%s: not valid TOML: %s", file, message)
	}
	if problems := c.check(); len(problems) > 0 {
		p := problems[0]
		return nil, fault.Usage("%s:%d: %s: %w", file, w.lines[p.Key], p.Key, p.Err)
	}
	return w.lines, nil
}

// keyWalker checks each key and the type of its value where it stands, which
// gives better errors than the decoder's: they speak of settings, not Go types.
type keyWalker struct {
	file   string
	parser unstable.Parser
	known  []setting
	// lines has each key, and in a list of tables also its numbered form.
	lines  map[string]int
	counts map[string]int
}

// place is a key as a setting names it, and with the numbers of its tables.
type place struct{ key, numbered string }

// walk stops at a syntax error and leaves it to the decoder.
func (w *keyWalker) walk() error {
	var table place
	for w.parser.NextExpression() {
		switch e := w.parser.Expression(); e.Kind {
		case unstable.Table, unstable.ArrayTable:
			var line int
			table, line = w.extend(place{}, e)
			s, isSetting := w.find(table.key)
			switch {
			case isSetting && (e.Kind == unstable.Table || !listsTables(s.typ)):
				return w.mistyped(s, line)
			case isSetting:
				table = w.nextTable(table, line)
			case !w.isSection(table.key):
				return w.unknown(table.key, line)
			case e.Kind == unstable.ArrayTable:
				return fault.Usage("%s:%d: write [%s], with single brackets", w.file, line, table.key)
			}
		case unstable.KeyValue:
			if err := w.pair(table, e); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *keyWalker) extend(at place, e *unstable.Node) (_ place, line int) {
	for parts := e.Key(); parts.Next(); {
		name := string(parts.Node().Data)
		if strings.Contains(name, ".") {
			name = strconv.Quote(name) // In quotes, a dot is no separator.
		}
		at = place{strings.TrimPrefix(at.key+"."+name, "."), strings.TrimPrefix(at.numbered+"."+name, ".")}
		line = w.parser.Shape(parts.Node().Raw).Start.Line
	}
	return at, line
}

func (w *keyWalker) nextTable(list place, line int) place {
	list.numbered += "." + strconv.Itoa(w.counts[list.key])
	w.counts[list.key]++
	w.lines[list.key], w.lines[list.numbered] = line, line
	return list
}

func (w *keyWalker) pair(table place, e *unstable.Node) error {
	at, line := w.extend(table, e)
	if first, again := w.lines[at.numbered]; again {
		return fault.Usage("%s:%d: %s is already set on line %d: remove one", w.file, line, at.key, first)
	}
	w.lines[at.numbered] = line
	s, isSetting := w.find(at.key)
	switch value := e.Value(); {
	case at.key == "version" && string(value.Data) != strconv.Itoa(formatVersion):
		return fault.Usage("%s:%d: this janitor reads config version %d only: upgrade it", w.file, line, formatVersion)
	case at.key == "version":
		return nil
	case isSetting:
		return w.value(s, s.typ, at, line, value)
	case w.isSection(at.key) && value.Kind == unstable.InlineTable:
		return w.pairs(at, value)
	}
	return w.unknown(at.key, line)
}

func (w *keyWalker) pairs(table place, inline *unstable.Node) error {
	for each := inline.Children(); each.Next(); {
		if err := w.pair(table, each.Node()); err != nil {
			return err
		}
	}
	return nil
}

func (w *keyWalker) value(s setting, t reflect.Type, at place, line int, v *unstable.Node) error {
	switch {
	case v.Kind != nodeKind(t):
		return w.mistyped(s, line)
	case v.Kind == unstable.InlineTable:
		return w.pairs(w.nextTable(at, line), v)
	case v.Kind == unstable.Array:
		for each := v.Children(); each.Next(); {
			if err := w.value(s, t.Elem(), at, line, each.Node()); err != nil {
				return err
			}
		}
	case v.Kind == unstable.String:
		if err := parseInto(reflect.New(t).Elem(), string(v.Data)); err != nil {
			return fault.Usage("%s:%d: %s: %w", w.file, line, s.key, err)
		}
	}
	return nil
}

func nodeKind(t reflect.Type) unstable.Kind {
	switch {
	case t.Kind() == reflect.Bool:
		return unstable.Bool
	case t.Kind() == reflect.Int:
		return unstable.Integer
	case t.Kind() == reflect.Slice:
		return unstable.Array
	case isTable(t):
		return unstable.InlineTable
	}
	return unstable.String
}

func listsTables(t reflect.Type) bool { return t.Kind() == reflect.Slice && isTable(t.Elem()) }

func (w *keyWalker) find(key string) (setting, bool) {
	i := slices.IndexFunc(w.known, func(s setting) bool { return s.key == key })
	if i < 0 {
		return setting{}, false
	}
	return w.known[i], true
}

func (w *keyWalker) isSection(key string) bool {
	return slices.ContainsFunc(w.known, func(s setting) bool { return strings.HasPrefix(s.key, key+".") })
}

func (w *keyWalker) mistyped(s setting, line int) error {
	return fault.Usage("%s:%d: %s must be %s", w.file, line, s.key, expected(s.typ))
}

func (w *keyWalker) unknown(key string, line int) error {
	var keys []string
	for _, s := range w.known {
		if strings.HasSuffix(key, "."+s.key) {
			return fault.Usage("%s:%d: unknown key %s. Did you mean %s? Move it above the first [section]", w.file, line, key, s.key)
		}
		keys = append(keys, s.key)
		if section, _, nested := strings.Cut(s.key, "."); nested && section != key {
			keys = append(keys, section)
		}
	}
	return fault.Usage("%s:%d: unknown key %s. Did you mean %s?", w.file, line, key, human.Nearest(key, keys))
}
