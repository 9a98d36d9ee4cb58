package worktrees

import (
	"bytes"
	"encoding/binary"
	"strings"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// indexEntry is one tracked path.
type indexEntry struct {
	path      string
	submodule bool
	// unwatched is assume-unchanged or skip-worktree.
	unwatched bool
}

// parseIndexListing reads the records of `git ls-files -z -v --stage`.
func parseIndexListing(records []string) []indexEntry {
	entries := make([]indexEntry, len(records))
	for i, record := range records {
		facts, path, _ := strings.Cut(record, "\t")
		tag, rest, _ := strings.Cut(facts, " ")
		entries[i] = indexEntry{path, strings.HasPrefix(rest, "160000"), tag != "H"}
	}
	return entries
}

// plainIndex is true only if the index file rules out submodules and unwatched
// files. It saves a process in the common case; with any doubt, git is asked.
func plainIndex(path string, hashSize int) bool {
	data, err := fsx.ReadFile(path, 32<<20)
	return err == nil && isPlainIndex(data, hashSize)
}

// isPlainIndex reads version 2 of gitformat-index(5). Skip-worktree needs a later one.
func isPlainIndex(data []byte, hashSize int) bool {
	const (
		headerSize, modeAt, statSize = 12, 24, 40
		typeBits, regular, symlink   = 0o170000, 0o100000, 0o120000
		assumeValidOrExtended        = 0xc000
	)
	if len(data) < headerSize || !bytes.HasPrefix(data, []byte("DIRC\x00\x00\x00\x02")) {
		return false
	}
	rest, nameAt := data[headerSize:], statSize+hashSize+2
	for range binary.BigEndian.Uint32(data[headerSize-4:]) {
		if len(rest) < nameAt {
			return false
		}
		kind, flags := binary.BigEndian.Uint32(rest[modeAt:])&typeBits, binary.BigEndian.Uint16(rest[nameAt-2:])
		length := bytes.IndexByte(rest[nameAt:], 0)
		size := (nameAt + length + 8) &^ 7
		if kind != regular && kind != symlink || flags&assumeValidOrExtended != 0 || length <= 0 || size > len(rest) {
			return false
		}
		rest = rest[size:]
	}
	// An extension in lower case changes what the entries mean, as a split index does.
	for len(rest) > hashSize {
		if len(rest) < 8 || rest[0] < 'A' || rest[0] > 'Z' {
			return false
		}
		size := 8 + uint64(binary.BigEndian.Uint32(rest[4:]))
		if size > uint64(len(rest)) {
			return false
		}
		rest = rest[size:]
	}
	return len(rest) == hashSize
}
