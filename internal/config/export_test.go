package config

import (
	"fmt"
	"slices"
)

const MaxSize = maxSize

func (c *Config) Keys() (keys []string) {
	for _, s := range c.settings() {
		keys = append(keys, s.key)
	}
	return keys
}

func (c *Config) Decode(data []byte) error {
	_, err := c.decode("f", data)
	return err
}

// Value returns a setting as text.
func (c *Config) Value(key string) string {
	return fmt.Sprint(c.settings()[slices.Index(c.Keys(), key)].in(c))
}
