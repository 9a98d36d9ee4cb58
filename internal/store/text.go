package store

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"strings"
	"unicode/utf8"
)

// A file name may hold any bytes, and a JSON string only UTF-8. Such a name is
// stored as a NUL, which no name has, followed by its base64.
const rawMark = "\x00"

func encode(s string) string {
	if utf8.ValidString(s) && !strings.HasPrefix(s, rawMark) {
		return s
	}
	return rawMark + base64.StdEncoding.EncodeToString([]byte(s))
}

func decode(s string) string {
	if text, raw := strings.CutPrefix(s, rawMark); raw {
		if b, err := base64.StdEncoding.DecodeString(text); err == nil {
			return string(b)
		}
	}
	return s
}

// Text is a string that survives JSON whatever bytes it holds.
type Text string

// MarshalText implements [encoding.TextMarshaler].
func (t Text) MarshalText() ([]byte, error) { return []byte(encode(string(t))), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (t *Text) UnmarshalText(b []byte) error {
	*t = Text(decode(string(b)))
	return nil
}

// FileName turns any name from outside into a safe one for a file of its own.
func FileName(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:12])
}
