package fsx

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestListingSpansChunks(t *testing.T) {
	dir := t.TempDir()
	var want []string
	for i := range 3000 {
		name := fmt.Sprintf("%c%04d%s", "ab"[i%2], i, strings.Repeat("b", 200))
		if write(t, filepath.Join(dir, name), ""); i%2 == 1 {
			want = append(want, name)
		}
	}
	l, err := List(dir)
	if got := slices.Sorted(slices.Values(l.WithPrefix("b"))); err != nil || !slices.Equal(got, want) || len(l.WithPrefix("")) != 3000 || len(l.chunks) < 2 {
		t.Errorf("%d of %d names in %d chunks: %v", len(got), len(want), len(l.chunks), err)
	}
}

func TestNothingIsOverwrittenOrHalfWritten(t *testing.T) {
	dir := t.TempDir()
	from, to := write(t, dir+"/from", "new"), write(t, dir+"/to", "old")
	for name, err := range map[string]error{"Move": Move(from, to), "Copy": Copy(from, to)} {
		if !errors.Is(err, fs.ErrExist) {
			t.Errorf("%s gave %v", name, err)
		}
	}
	err := Replace(to, 0o644, func(w io.Writer) error {
		fmt.Fprint(w, "half")
		return io.ErrShortWrite
	})
	names, _ := Names(dir)
	if data, _ := ReadFile(to, 10); !errors.Is(err, io.ErrShortWrite) || string(data) != "old" || len(names) != 2 {
		t.Errorf("%v, %q, %v", err, data, names)
	}
}

func TestReadsAreBounded(t *testing.T) {
	dir := t.TempDir()
	if _, err := ReadFile(write(t, dir+"/big", "12345"), 4); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v", err)
	}
	if err := unix.Mkfifo(dir+"/fifo", 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadFile(dir+"/fifo", 4); err == nil {
		t.Error("a FIFO was read")
	}
}
