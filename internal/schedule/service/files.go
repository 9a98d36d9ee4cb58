package service

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// signature is in every file that janitor installs. Any other is left alone.
const signature = "Written by janitor schedule install"

// maxUnit bounds a unit file or a property list.
const maxUnit = 1 << 20

// readOwn returns the content of a file of ours, or "" if there is no file.
func readOwn(path string) (string, error) {
	data, err := fsx.ReadNoFollow(path, maxUnit)
	switch {
	case fsx.Missing(err):
		return "", nil
	case err != nil:
		return "", fmt.Errorf("%s is in the way: %w. Move it away first", path, err)
	case !strings.Contains(string(data), signature):
		return "", fmt.Errorf("%s is not janitor's, and stays as it is: move it away first", path)
	}
	return string(data), nil
}

func isOwn(path string) bool {
	content, _ := readOwn(path)
	return content != ""
}

// outdated returns, as they are now, the files that differ from what is wanted.
// One that does not exist has no content.
func outdated(wanted []File) (old []File, _ error) {
	for _, f := range wanted {
		content, err := readOwn(f.Path)
		if err != nil {
			return nil, err
		}
		if content != f.Content {
			old = append(old, File{f.Path, content})
		}
	}
	return old, nil
}

// put writes files, and removes those that have no content.
func put(files []File) (err error) {
	for _, f := range files {
		if f.Content == "" {
			err = errors.Join(err, fsx.Unlink(f.Path))
		} else if mkdirErr := os.MkdirAll(filepath.Dir(f.Path), 0o755); mkdirErr != nil {
			err = errors.Join(err, mkdirErr)
		} else {
			err = errors.Join(err, fsx.WriteFile(f.Path, []byte(f.Content), 0o644))
		}
	}
	return err
}
