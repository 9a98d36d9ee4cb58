// Package registry reads the list of tmux sessions that multi-agent-mux keeps:
// a YAML file, and the SQLite file beside it that overrides it. It never
// changes either, and takes neither on trust. It imports only config and fsx.
package registry

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// Row is what a registry says of one session. Server and Workspace may be empty.
type Row struct {
	Name string
	// Status is in lower case.
	Status    string
	Server    string
	Workspace string
}

// Registry is the rows of one file.
type Registry struct {
	// File is the one that was read, or could not be. It is empty if there is no registry.
	File string
	Rows []Row
}

// Read reads the registry at path, or the database beside it if there is one.
// A database that cannot be read is an error: the YAML may be older than it.
func Read(ctx context.Context, path string, fields Fields) (Registry, error) {
	var (
		r       Registry
		records []record
		err     error
	)
	switch db := strings.TrimSuffix(path, filepath.Ext(path)) + ".db"; {
	case present(db):
		r.File = db
		records, err = readDatabase(ctx, db)
	case present(path):
		r.File = path
		records, err = readYAML(path)
	}
	if err == nil {
		r.Rows, err = rowsOf(ctx, records, fields)
	}
	if err != nil {
		return r, fmt.Errorf("cannot read the registry %s: %w", r.File, err)
	}
	return r, nil
}

// present is also true of a file that cannot be looked at: that is not absent.
func present(path string) bool {
	_, err := fsx.Lstat(path)
	return !fsx.Missing(err) && !errors.Is(err, syscall.ENOTDIR)
}

// record is a row in either syntax. It returns the text of a nested field, or "" if there is none.
type record func(path []string) (string, error)

func rowsOf(ctx context.Context, records []record, fields Fields) ([]Row, error) {
	if len(records) > maxRows {
		return nil, fsx.TooLarge(maxRows, "rows")
	}
	rows := make([]Row, len(records))
	for i, get := range records {
		err := context.Cause(ctx)
		first := func(names []string) (text string) {
			for _, name := range names {
				if err != nil || text != "" {
					break
				}
				if text, err = get(strings.Split(name, ".")); err != nil {
					err = fmt.Errorf("its field %s: %w", name, err)
				}
			}
			return text
		}
		rows[i] = Row{first(fields.Name), strings.ToLower(strings.TrimSpace(first(fields.Status))), first(fields.Server), first(fields.Workspace)}
		if err == nil && rows[i].Name == "" {
			err = fmt.Errorf("it has no field %s. If that goes by another name, set tmux.fields.name", strings.Join(fields.Name, " or "))
		}
		if err != nil {
			return nil, fmt.Errorf("row %d: %w", i+1, err)
		}
	}
	return rows, nil
}
