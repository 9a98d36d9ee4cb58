package fsx_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// FuzzCheckJSON holds the depth that it sees against the decoder's.
func FuzzCheckJSON(f *testing.F) {
	f.Add(`{"a": "[[\"[\\", "b": [[1], {}]}`, 97)
	f.Add("\xef\xbb\xbf[\r\n[]]", 99)
	f.Fuzz(func(t *testing.T, text string, levels int) {
		levels = min(max(levels, 0), fsx.MaxDepth)
		data := []byte(strings.Repeat("[", levels) + string(fsx.CleanText([]byte(text))) + strings.Repeat("]", levels))
		err := fsx.CheckJSON(data, len(data))
		if !json.Valid(data) {
			return
		}
		decoder, depth, deepest := json.NewDecoder(bytes.NewReader(data)), 0, 0
		decoder.UseNumber()
		for {
			token, end := decoder.Token()
			if end != nil {
				break
			}
			if delim, ok := token.(json.Delim); ok {
				depth += map[json.Delim]int{'[': 1, '{': 1, ']': -1, '}': -1}[delim]
				deepest = max(deepest, depth)
			}
		}
		if (err != nil) != (deepest > fsx.MaxDepth) {
			t.Errorf("%q has %d levels: %v", data, deepest, err)
		}
	})
}
