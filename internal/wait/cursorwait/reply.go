package cursorwait

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"github.com/janitor/janitor/internal/wait/cursorfile"
)

// reply is the "data" of what a polling command prints.
type reply struct {
	Cursor json.RawMessage `json:"cursor"`
	Stale  bool            `json:"since_id_stale"`
}

// token is empty if the cursor is missing, null or empty.
func (r reply) token() (string, error) {
	var text string
	if r.Cursor != nil && json.Unmarshal(r.Cursor, &text) != nil {
		return "", errors.New("it is not a string")
	}
	return cursorfile.Token(text)
}

// parseReply finds the last JSON object with "data" that starts a line. Log lines
// may surround it. An object inside another is a message, and never the reply.
func parseReply(output []byte) (last reply, found bool) {
	rest := bytes.TrimSpace(bytes.TrimPrefix(output, []byte("\ufeff")))
	for len(rest) > 0 {
		if rest[0] == '{' {
			var document struct {
				Data *reply `json:"data"`
			}
			dec := json.NewDecoder(bytes.NewReader(rest))
			err := dec.Decode(&document)
			if errors.Is(err, io.ErrUnexpectedEOF) {
				break
			}
			if err == nil && document.Data != nil {
				last, found = *document.Data, true
			}
			read := int(dec.InputOffset())
			if bad, ok := errors.AsType[*json.SyntaxError](err); ok {
				// The line on which it went wrong may be the start of the real reply.
				read = max(bytes.LastIndexByte(rest[:min(int(bad.Offset), len(rest))], '\n'), 0)
			}
			rest = rest[read:]
		}
		_, rest, _ = bytes.Cut(rest, []byte("\n"))
	}
	return last, found
}
