package fsx

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// ErrNewer marks stored data in a format that this binary does not know yet.
var ErrNewer = errors.New("written by a newer janitor: upgrade this one")

// These bound a stored JSON document. They leave room for half a million holds.
const (
	maxStored       = 128 << 20
	maxStoredValues = 2_000_000
)

// Decode reads a JSON object into doc, unless its "version" is missing or above known.
func Decode[T any](data []byte, known int, doc *T) error {
	if err := CheckJSON(data, maxStoredValues); err != nil {
		return err
	}
	var head struct {
		Version int `json:"version"`
	}
	switch err := json.Unmarshal(data, &head); {
	case err != nil:
		return fmt.Errorf("damaged: %w", err)
	case head.Version > known:
		return fmt.Errorf("format version %d was %w", head.Version, ErrNewer)
	case head.Version < 1:
		return errors.New("damaged: it has no format version")
	}
	if err := json.Unmarshal(data, doc); err != nil {
		return fmt.Errorf("damaged: %w", err)
	}
	return nil
}

// LoadJSON reads a stored document by the rules of [Decode]. For a file that
// does not exist, the error is one that [Missing] knows.
func LoadJSON[T any](path string, known int, doc *T) error {
	data, err := ReadNoFollow(path, maxStored)
	if err != nil {
		return err
	}
	if err := Decode(CleanText(data), known, doc); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// SaveJSON stores a document atomically, in a private directory if that is new.
// It refuses one that [LoadJSON] would.
func SaveJSON[T any](path string, doc T) error {
	data, err := json.Marshal(doc)
	if err != nil {
		return err
	}
	if err = CheckJSON(data, maxStoredValues); len(data) >= maxStored {
		err = TooLarge(maxStored, "bytes")
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return WriteFile(path, append(data, '\n'), 0o644)
}
