package config

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/sys/fsx"
)

const (
	// RepoFile is the name of a repository's own settings, at the top of a work tree.
	RepoFile = ".janitor.toml"
	maxSize  = 1 << 20
)

// Load reads the user's settings. If file is empty it is $JANITOR_CONFIG, or
// else the default file, which need not exist.
func Load(file string, sections ...Part) (*Config, error) {
	c := Default(sections...)
	file, named := Locate(file)
	data, err := fsx.ReadFile(file, maxSize)
	switch {
	case file == os.DevNull:
	case fsx.Missing(err) && brokenLink(file) != "":
		// What the file keeps would be reaped if it passed for no config.
		return nil, fault.Usage("cannot read the config %s: %s is a symlink to something that is gone. Mend the link, or remove it", file, brokenLink(file))
	case !named && fsx.Missing(err):
	case err != nil:
		return nil, fault.Usage("cannot read the config: %w", err)
	default:
		lines, err := c.decode(file, data)
		if err != nil {
			return nil, err
		}
		for key := range lines {
			c.named[key] = true
		}
		if c.File, err = filepath.Abs(file); err != nil {
			return nil, err
		}
	}
	return c, c.readEnv()
}

// brokenLink returns the symlink on the way to a missing file that leads nowhere, or "".
func brokenLink(file string) string {
	for !fsx.Exists(file) && filepath.Dir(file) != file {
		file = filepath.Dir(file)
	}
	if _, err := fsx.Stat(file); fsx.Missing(err) {
		return file
	}
	return ""
}

func (c *Config) readEnv() error {
	if !slices.ContainsFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "JANITOR_") }) {
		return nil
	}
	for _, s := range c.settings() {
		if text := os.Getenv(variable(s.key)); text != "" {
			c.named[s.key] = true
			if err := parseInto(s.in(c), text); err != nil {
				return fault.Usage("%s: %w", variable(s.key), err)
			}
		}
	}
	if problems := c.check(); len(problems) > 0 {
		return fault.Usage("%s: %w", variable(problems[0].Key), problems[0].Err)
	}
	return nil
}

func variable(key string) string {
	return "JANITOR_" + strings.ToUpper(strings.ReplaceAll(key, ".", "_"))
}

// Tighten returns c with the settings of the [RepoFile] in dir, if there is one.
// A repository is untrusted, so a setting that could delete more or sooner is
// left out, and named in a warning.
func (c *Config) Tighten(dir string) (_ *Config, warnings []string, _ error) {
	file := filepath.Join(dir, RepoFile)
	// Through a symlink, a parse error could quote any file of the user's.
	data, err := fsx.ReadNoFollow(file, maxSize)
	if fsx.Missing(err) {
		return c, nil, nil
	} else if err != nil {
		return nil, nil, fault.Usage("cannot read the repository's config, which must be a regular file: %w", err)
	}
	theirs, merged := Default(c.parts...), c.clone()
	merged.tightened = true
	lines, err := theirs.decode(file, data)
	if err != nil {
		return nil, nil, err
	}
	for _, s := range c.settings() {
		if line, set := lines[s.key]; set && (!s.stricter || !tighten(s.in(merged), s.in(theirs))) {
			warnings = append(warnings, fmt.Sprintf(
				"%s:%d: %s is ignored: a repository can only keep more or wait longer. Set it in your own config", file, line, s.key))
		} else if set {
			merged.named[s.key] = true
		}
	}
	return merged, warnings, nil
}

// Tightened reports whether a repository's file has had a say.
func (c *Config) Tightened() bool { return c.tightened }

// Off reports whether a switch has been set to false, and is not just off by default.
func (c *Config) Off(key string) bool {
	return c.named[key] && slices.ContainsFunc(c.settings(), func(s setting) bool { return s.key == key && s.typ.Kind() == reflect.Bool && !s.in(c).Bool() })
}

// Stricter returns c, made as strict as other in all that a repository can set.
func (c *Config) Stricter(other *Config) *Config {
	merged := c.clone()
	maps.Copy(merged.named, other.named)
	for _, s := range c.settings() {
		if s.stricter {
			tighten(s.in(merged), s.in(other))
		}
	}
	return merged
}

// tighten takes their value if it is at least as careful as ours.
func tighten(ours, theirs reflect.Value) bool {
	switch value := theirs.Interface().(type) {
	case Duration:
		if have, _ := reflect.TypeAssert[Duration](ours); value.Duration < have.Duration {
			return false
		}
	case bool:
		if value && !ours.Bool() {
			return false
		}
	case []string:
		have, _ := reflect.TypeAssert[[]string](ours)
		theirs = reflect.ValueOf(slices.Concat(have, value))
	default:
		return false
	}
	ours.Set(theirs)
	return true
}
