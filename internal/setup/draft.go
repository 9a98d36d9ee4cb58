package setup

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/janitor/janitor/internal/agents/hook"
	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/leftovers"
	"github.com/janitor/janitor/internal/setup/tomledit"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// draft is a config file with changes that are not yet written.
type draft struct {
	*tomledit.Doc
	file   string
	before []byte
}

// openDraft takes a file that is not there for an empty one.
func openDraft(file string) (*draft, error) {
	if err := checkNotDangling(file); err != nil {
		return nil, fault.Usage("%w", err)
	}
	data, err := config.Read(file)
	if err != nil && !fsx.Missing(err) {
		return nil, fault.Usage("cannot edit the config: %w", err)
	}
	if err := config.Check(file, data, leftovers.All().Settings()...); err != nil {
		return nil, err
	}
	doc, err := tomledit.Parse(data)
	if err != nil {
		return nil, fault.Usage("cannot edit %s: %w", file, err)
	}
	return &draft{doc, file, data}, nil
}

// save replaces the file only with one that loads.
func (d *draft) save() error {
	after := d.Bytes()
	if bytes.Equal(after, d.before) {
		return nil
	}
	if err := config.Check(d.file, after, leftovers.All().Settings()...); err != nil {
		return fmt.Errorf("the config stays as it is, since it would not load with the changes: %w", err)
	}
	if err := hook.Save(d.file, after); err != nil {
		return fmt.Errorf("cannot change the config: %w", err)
	}
	return nil
}

// oneLine is a value that may be written over several lines, for a row.
func oneLine(value string) string { return strings.Join(strings.Fields(value), " ") }
