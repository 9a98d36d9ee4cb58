package cursorfile

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// MaxSize is the most bytes that a cursor may have. Real ones have a few dozen.
const MaxSize = 4096

// The ways in which content is not a token.
var (
	ErrCorrupt   = errors.New("it is corrupt (not one line of UTF-8 text)")
	ErrOversized = errors.New("it is oversized (over 4096 bytes)")
)

// Token returns the token in text, which is empty if there is none.
func Token(text string) (string, error) {
	token := strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	switch {
	case len(token) > MaxSize:
		return "", ErrOversized
	case !utf8.ValidString(token) || strings.ContainsFunc(token, foreignToToken):
		return "", ErrCorrupt
	}
	return token, nil
}

func foreignToToken(r rune) bool { return unicode.IsControl(r) || r == '\ufeff' }

// Read returns the token in the file at path. Anyone can plant a name in a temp
// dir, so only a plain file of ours is believed.
func Read(path string) (string, error) {
	f, info, err := fsx.OpenRegular(path, os.O_RDONLY|unix.O_NOFOLLOW)
	if err == nil {
		defer f.Close()
	} else if fsx.Missing(err) {
		return "", err
	} else if info, _ = fsx.Lstat(path); info == (fsx.Info{}) || info.Oddity() == "" {
		return "", err
	}
	switch {
	case info.Oddity() != "":
		return "", errors.New("it is " + info.Oddity())
	case info.Size > MaxSize:
		return "", ErrOversized
	}
	data := make([]byte, info.Size)
	if _, err := f.ReadAt(data, 0); err != nil {
		return "", err
	}
	return Token(string(data))
}

// Write replaces whatever is at path with a file that holds token. It must never
// open the directory: closing it again would end the process's [Claim].
func Write(path, token string) error {
	if err := makeDir(filepath.Dir(path)); err != nil {
		return err
	}
	f, err := createTemp(path)
	if err != nil {
		return err
	}
	if _, err = f.WriteString(token); err == nil {
		err = f.Sync() // Or a power cut could leave an empty file in place of the old token.
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		return errors.Join(err, fsx.Unlink(f.Name()))
	}
	return nil
}

func makeDir(dir string) error { return os.MkdirAll(dir, 0o755) }

// createTemp leaves alone whatever has our pid's name: it may be the work in
// progress of another goroutine, or of the same pid in another container. It
// then takes a number that no process can have.
func createTemp(path string) (f *os.File, err error) {
	const abovePIDs, tries = 1 << 29, 8
	writer := os.Getpid()
	for range tries {
		f, err = os.OpenFile(tempName(path, writer), os.O_WRONLY|os.O_CREATE|os.O_EXCL|unix.O_NOFOLLOW, 0o600)
		if !errors.Is(err, fs.ErrExist) {
			return f, err
		}
		writer = abovePIDs + rand.IntN(abovePIDs)
	}
	return nil, fmt.Errorf("every temp name is taken: %w", err)
}
