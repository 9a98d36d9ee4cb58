package agents

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// Options names an agent's own settings about a [Place]: keys in one table of a TOML file in its [Dir].
type Options struct {
	File, Table string
	// Root moves the place, and Cleanup, if it is false, says that no worktree is to go unasked.
	Root, Cleanup string
}

// Choices is what the user has set.
type Choices struct {
	Roots []string
	// NoCleanup is the file that turns the cleanup off, if one does.
	NoCleanup string
}

// maxOptions is far above a config with thousands of trusted projects.
const maxOptions = 1 << 20

// Read reads the settings. With an error, there may be more.
func (o Options) Read(a *Agent) (c Choices, failed error) {
	if o.File == "" {
		return c, nil
	}
	for _, dir := range a.Dir.Paths() {
		if err := o.readInto(&c, filepath.Join(dir, o.File)); err != nil && !fsx.Missing(err) {
			failed = err
		}
	}
	return c, failed
}

func (o Options) readInto(c *Choices, path string) error {
	data, err := fsx.ReadFile(path, maxOptions)
	data = fsx.CleanText(data)
	if err != nil || !bytes.Contains(data, []byte(o.Root)) && !bytes.Contains(data, []byte(o.Cleanup)) {
		return err
	}
	var file map[string]any
	if toml.Unmarshal(data, &file) != nil {
		return fmt.Errorf("%s is not valid TOML", path) // The parser's message may quote a key.
	}
	table, _ := file[o.Table].(map[string]any)
	root, _ := table[o.Root].(string)
	if home, err := fsx.Home(); err == nil && strings.HasPrefix(root, "~/") {
		root = home + root[1:]
	}
	if filepath.IsAbs(root) {
		c.Roots = append(c.Roots, filepath.Clean(root))
	}
	switch on := table[o.Cleanup]; on {
	case nil, true:
	case false:
		c.NoCleanup = path
	default:
		return fmt.Errorf("%s in %s is neither true nor false", o.Cleanup, path)
	}
	return nil
}
