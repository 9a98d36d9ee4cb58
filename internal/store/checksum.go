package store

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/adler32"
)

// A line of a journal ends with a field that sums up the bytes before it. JSON
// alone would not show a byte that is lost or changed inside a path.
const (
	sumFormat = `,"sum":"%08x"}`
	sumLength = len(`,"sum":"01234567"}`)
)

// summed encodes an object that has at least one field, as a line with its sum.
func summed[T any](object T) ([]byte, error) {
	line, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	line = line[:len(line)-1]
	return fmt.Appendf(line, sumFormat+"\n", adler32.Checksum(line)), nil
}

func sumHolds(line []byte) bool {
	end := len(line) - sumLength
	return end > 0 && bytes.Equal(line[end:], fmt.Appendf(nil, sumFormat, adler32.Checksum(line[:end])))
}
