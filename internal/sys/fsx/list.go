package fsx

import (
	"bytes"
	"os"

	"golang.org/x/sys/unix"
)

// Listing is the names in a directory, packed so that a million of them cost
// little more than their bytes.
type Listing struct {
	// Each chunk is names, each between two NULs.
	chunks [][]byte
}

const chunkSize = 256 << 10

// List reads the names in dir. A directory that does not exist has none.
func List(dir string) (Listing, error) {
	f, err := os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if Missing(err) {
		return Listing{}, nil
	} else if err != nil {
		return Listing{}, err
	}
	defer f.Close()
	var l Listing
	chunk := []byte{0}
	err = eachName(f, func(name []byte) {
		if len(chunk)+len(name) >= chunkSize {
			l.chunks, chunk = append(l.chunks, chunk), make([]byte, 1, chunkSize)
		}
		chunk = append(append(chunk, name...), 0)
	})
	if err != nil && !Missing(err) {
		return Listing{}, err
	}
	l.chunks = append(l.chunks, chunk)
	return l, nil
}

// WithPrefix returns the names that start with prefix, in no order.
func (l Listing) WithPrefix(prefix string) []string {
	var names []string
	needle := []byte("\x00" + prefix)
	for _, rest := range l.chunks {
		for {
			at := bytes.Index(rest, needle)
			if at < 0 || at == len(rest)-1 {
				break
			}
			rest = rest[at+1:]
			end := bytes.IndexByte(rest, 0)
			names, rest = append(names, string(rest[:end])), rest[end:]
		}
	}
	return names
}

// Names lists dir in no order. A directory that does not exist has none.
func Names(dir string) ([]string, error) {
	l, err := List(dir)
	return l.WithPrefix(""), err
}
