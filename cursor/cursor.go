// Package cursor keeps an agent's place on a message bus in a file, so that a
// poll can start where the last one ended. The files are those of the egg
// orchestrator. Of this module it imports only file helpers.
package cursor

import (
	"cmp"
	"crypto/md5"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/wait/cursorfile"
)

var (
	// ErrNoRole marks a key without a role, which has no cursor.
	ErrNoRole = errors.New("there is no role")
	// ErrInvalid marks a key or a token that cannot be used.
	ErrInvalid = errors.New("invalid")
	// ErrUnusable marks a cursor that is corrupt, oversized, unreadable, or not
	// a plain file of this user. A poll should go on without it.
	ErrUnusable = errors.New("cannot use the cursor")
)

// Key says who waits for what, and so names one cursor.
// Its methods are safe to call from many goroutines and processes at once.
type Key struct {
	// Dir holds the file. Empty means /tmp.
	Dir string
	// Pipeline and Role consist of letters, digits, "_", "." and "-".
	// An empty Pipeline means "no-pipeline".
	Pipeline, Role string
	// Types is the message types that are waited for, in any order. There must be one.
	Types []string
	// From is the only sender that is waited for, if there is one.
	From string
	// Scheme is how the file is named: 2 as egg does, or 1 as its early versions did.
	// Zero means 2, and that a cursor of scheme 1 is read while there is none of scheme 2.
	Scheme int
	// Producers (the allowed senders, in any order) and Slice do not count in scheme 1.
	Producers []string
	Slice     string
}

// FromEnv returns the key for these message types that the environment gives:
// EGG_WAIT_CURSOR_DIR, EGG_PIPELINE_ID, EGG_AGENT_ROLE,
// EGG_WAIT_PRODUCER_ALLOWLIST and EGG_SLICE_ID.
func FromEnv(types ...string) Key {
	k := Key{
		Dir:      os.Getenv(cursorfile.DirVariable),
		Pipeline: os.Getenv("EGG_PIPELINE_ID"),
		Role:     os.Getenv("EGG_AGENT_ROLE"),
		Types:    types,
		Slice:    os.Getenv("EGG_SLICE_ID"),
	}
	if list := os.Getenv("EGG_WAIT_PRODUCER_ALLOWLIST"); list != "" {
		k.Producers = splitRoles([]string{list})
	}
	return k
}

// splitRoles reads lists that are separated by commas, with or without spaces.
func splitRoles(lists []string) (roles []string) {
	for role := range strings.SplitSeq(strings.Join(lists, ","), ",") {
		if role = strings.TrimSpace(role); role != "" {
			roles = append(roles, role)
		}
	}
	return roles
}

// Path returns the name of the cursor's file, which need not exist.
func (k Key) Path() (string, error) {
	name := cursorfile.Name{Pipeline: cmp.Or(k.Pipeline, "no-pipeline"), Role: k.Role, Hash: k.hash()}
	const alphabet = `use only letters, digits, "_", "." and "-"`
	switch {
	case len(k.Types) == 0 || slices.Contains(k.Types, ""):
		return "", fmt.Errorf("%w message types: give at least one, and no empty one", ErrInvalid)
	case k.Scheme < 0 || k.Scheme > 2:
		return "", fmt.Errorf("%w scheme %d: use 1 or 2", ErrInvalid, k.Scheme)
	case !cursorfile.SafeID(name.Pipeline):
		return "", fmt.Errorf("%w pipeline %q: %s", ErrInvalid, k.Pipeline, alphabet)
	case k.Role == "":
		return "", ErrNoRole
	case !cursorfile.SafeID(k.Role):
		return "", fmt.Errorf("%w role %q: %s", ErrInvalid, k.Role, alphabet)
	}
	file := name.String()
	if over := len(file) - cursorfile.MaxName; over > 0 {
		return "", fmt.Errorf("%w pipeline and role: they are too long for a file's name. Shorten them by %d in all", ErrInvalid, over)
	}
	return filepath.Join(cmp.Or(k.Dir, "/tmp"), file), nil
}

func (k Key) hash() string {
	filter := sortedList(k.Types) + "|from=" + k.From
	if k.Scheme != 1 {
		filter += "|from_set=" + sortedList(splitRoles(k.Producers)) + "|slice=" + k.Slice
	}
	sum := md5.Sum([]byte(filter))
	return hex.EncodeToString(sum[:cursorfile.HashDigits/2])
}

func sortedList(words []string) string { return strings.Join(slices.Sorted(slices.Values(words)), ",") }

// Get returns the stored token. If the file is missing or empty, the token is
// empty and there is no error: the poll starts from the tip.
func (k Key) Get() (string, error) {
	path, err := k.Path()
	if err != nil {
		return "", err
	}
	token, err := cursorfile.Read(path)
	if fsx.Missing(err) && k.Scheme == 0 {
		k.Scheme = 1
		return k.Get()
	}
	if err != nil && !fsx.Missing(err) {
		return "", fmt.Errorf("%w %s: %w", ErrUnusable, path, err)
	}
	return token, nil
}

// Set stores a token, trimmed of white space. A reader sees the old token or the
// new, and no symlink is written through. An empty token changes nothing.
func (k Key) Set(token string) error {
	path, err := k.Path()
	if err != nil {
		return err
	}
	if token, err = cursorfile.Token(token); err != nil {
		return fmt.Errorf("%w token: %w", ErrInvalid, err)
	}
	if token == "" {
		return nil
	}
	if err := cursorfile.Write(path, token); err != nil {
		return fmt.Errorf("cannot store the cursor: %w", err)
	}
	return nil
}

// Clear removes the cursor, if there is one.
func (k Key) Clear() error {
	path, err := k.Path()
	if err != nil {
		return err
	}
	if k.Scheme == 0 { // That one goes first, or it would be read in the other's place.
		k.Scheme = 1
		err = k.Clear()
	}
	return errors.Join(err, fsx.Unlink(path))
}
