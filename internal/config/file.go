package config

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// Locate returns the user's file, given the one on the command line if any.
// named says that it is not the default one, and so must exist.
func Locate(file string) (_ string, named bool) {
	file = cmp.Or(file, os.Getenv("JANITOR_CONFIG"))
	if home, err := fsx.ConfigHome(); file == "" && err == nil {
		return filepath.Join(home, "janitor", "config.toml"), false
	}
	return file, file != ""
}

// Read returns the content of a user's file.
func Read(file string) ([]byte, error) { return fsx.ReadFile(file, maxSize) }

// Check returns the error that [Load] would have for a file with this content.
func Check(file string, data []byte, sections ...Part) error {
	if len(data) > maxSize {
		return fault.Usage("%s: %w", file, fsx.TooLarge(maxSize, "bytes"))
	}
	_, err := Default(sections...).decode(file, data)
	return err
}

// Override returns the variable, as NAME=value, that beats the file for a key, or "".
func Override(key string) string {
	if value := os.Getenv(variable(key)); value != "" {
		return variable(key) + "=" + value
	}
	return ""
}
