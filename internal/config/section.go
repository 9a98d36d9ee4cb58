package config

import (
	"maps"
	"reflect"
	"slices"
)

// Section is settings that a kind brings: the value of one top-level key,
// usually a struct whose fields have toml tags.
type Section[T any] struct {
	Key     string
	Default func() T
	// Check finds the values that have the right type but cannot be used. It may be nil.
	Check func(*T) []Problem
}

// Part is a [Section] of any type.
type Part interface {
	key() string
	// defaults returns a pointer to a new value.
	defaults() reflect.Value
	problems(*Config) []Problem
}

// Problem is a value that has the right type but cannot be used.
type Problem struct {
	// Key is the setting's full name; in a list of tables, as in "shapes.0.ttl".
	Key string
	Err error
}

// In returns the section's values, which the caller must not change. A config
// that was made without the section gives its defaults.
func (s *Section[T]) In(c *Config) *T {
	i := slices.Index(c.parts, Part(s))
	if i < 0 {
		return new(s.Default())
	}
	value, _ := reflect.TypeAssert[*T](c.values[i])
	return value
}

func (s *Section[T]) key() string             { return s.Key }
func (s *Section[T]) defaults() reflect.Value { return reflect.ValueOf(new(s.Default())) }

func (s *Section[T]) problems(c *Config) []Problem {
	if s.Check == nil {
		return nil
	}
	return s.Check(s.In(c))
}

// clone returns a copy whose settings can be replaced.
func (c *Config) clone() *Config {
	twin := *c
	twin.named = maps.Clone(c.named)
	twin.values = make([]reflect.Value, len(c.values))
	for i, v := range c.values {
		twin.values[i] = reflect.New(v.Type().Elem())
		twin.values[i].Elem().Set(v.Elem())
	}
	return &twin
}

// unmarshalSections has the decoder fill the sections, through a struct with a field for each.
func (c *Config) unmarshalSections(unmarshal func(into reflect.Value) error) error {
	fields := make([]reflect.StructField, len(c.parts))
	for i, part := range c.parts {
		fields[i] = reflect.StructField{Name: "Section_" + part.key(), Type: c.values[i].Type().Elem(), Tag: reflect.StructTag(`toml:"` + part.key() + `"`)}
	}
	all := reflect.New(reflect.StructOf(fields))
	for i, v := range c.values {
		all.Elem().Field(i).Set(v.Elem())
		c.values[i] = all.Elem().Field(i).Addr()
	}
	return unmarshal(all)
}
