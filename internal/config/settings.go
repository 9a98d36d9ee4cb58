package config

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// setting is one field that a key names.
type setting struct {
	key string
	// part is the index of its section, or -1 for a field of Config.
	part     int
	index    []int
	typ      reflect.Type
	stricter bool
}

func (s setting) in(c *Config) reflect.Value {
	top := reflect.ValueOf(c)
	if s.part >= 0 {
		top = c.values[s.part]
	}
	if len(s.index) == 0 {
		return top.Elem()
	}
	return top.Elem().FieldByIndex(s.index)
}

func (c *Config) listSettings() []setting {
	all := fieldsOf(reflect.TypeFor[Config](), "", -1, nil)
	for i, part := range c.parts {
		if t := c.values[i].Type().Elem(); isTable(t) {
			all = append(all, fieldsOf(t, part.key()+".", i, nil)...)
		} else {
			all = append(all, setting{key: part.key(), part: i, typ: t})
		}
	}
	return all
}

func fieldsOf(t reflect.Type, prefix string, part int, index []int) []setting {
	var all []setting
	for i := range t.NumField() {
		f := t.Field(i)
		name := f.Tag.Get("toml")
		if name == "" || name == "-" {
			continue
		}
		at := append(slices.Clip(index), i)
		if isTable(f.Type) {
			all = append(all, fieldsOf(f.Type, prefix+name+".", part, at)...)
		} else {
			all = append(all, setting{prefix + name, part, at, f.Type, f.Tag.Get("repo") == "stricter"})
		}
	}
	return all
}

func isTable(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && !reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

// everyKey is the settings, and the fields of the tables in those that list tables.
func (c *Config) everyKey() []setting {
	all := slices.Clone(c.settings())
	for _, s := range c.settings() {
		if listsTables(s.typ) {
			all = append(all, fieldsOf(s.typ.Elem(), s.key+".", s.part, nil)...)
		}
	}
	return all
}

// expected says, for an error, what a value of this type looks like.
func expected(t reflect.Type) string {
	switch {
	case t == reflect.TypeFor[Duration]():
		return `a duration in quotes, such as "24h" or "7d"`
	case t == reflect.TypeFor[Size]():
		return `a size in quotes, such as "500MB"`
	case t == reflect.TypeFor[Room]():
		return `a size or a percentage in quotes, such as "20GB" or "5%"`
	case t.Kind() == reflect.Bool:
		return "true or false, without quotes"
	case t.Kind() == reflect.Int:
		return "a whole number, without quotes"
	case listsTables(t):
		return "a list of tables, each under a heading in double brackets"
	case t.Kind() == reflect.Slice:
		return `a list of quoted strings, such as ["a", "b"]`
	}
	return "a string in quotes"
}

// parseInto sets a field from the text of a variable. Lists are split at colons.
func parseInto(field reflect.Value, text string) error {
	if u, ok := reflect.TypeAssert[encoding.TextUnmarshaler](field.Addr()); ok {
		return u.UnmarshalText([]byte(text))
	}
	switch field.Kind() {
	case reflect.String:
		field.SetString(text)
	case reflect.Bool:
		b, err := strconv.ParseBool(text)
		if err != nil {
			return fmt.Errorf("%q is neither true nor false", text)
		}
		field.SetBool(b)
	case reflect.Int:
		n, err := strconv.Atoi(text)
		if err != nil {
			return fmt.Errorf("%q is not a whole number", text)
		}
		field.SetInt(int64(n))
	case reflect.Slice:
		parts := strings.FieldsFunc(text, func(r rune) bool { return r == ':' })
		field.Set(reflect.MakeSlice(field.Type(), len(parts), len(parts)))
		for i, part := range parts {
			if err := parseInto(field.Index(i), part); err != nil {
				return err
			}
		}
	default:
		return errors.New("this can only be set in the config file")
	}
	return nil
}
