package facts

import (
	"slices"
	"strconv"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file matches names and words.

// ContainsAny reports whether text holds one of the parts.
func ContainsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(p string) bool { return strings.Contains(text, p) })
}

// OneOf reports whether text is one of the words.
func OneOf(text string, words ...string) bool { return slices.Contains(words, text) }

// NameHas reports whether a word of a name such as "log_warning" or "LogWarning" is one of words.
func NameHas(name string, words ...string) bool {
	lower := func(c byte) bool { return 'a' <= c && c <= 'z' }
	upper := func(c byte) bool { return 'A' <= c && c <= 'Z' }
	for from, to := 0, 0; from < len(name); from = max(to, from+1) {
		for to = from; to < len(name) && upper(name[to]); {
			to++
		}
		for to < len(name) && lower(name[to]) {
			to++
		}
		if slices.ContainsFunc(words, func(w string) bool { return len(w) == to-from && strings.EqualFold(w, name[from:to]) }) {
			return true
		}
	}
	return false
}

// PyNames splits Python code into its names.
func PyNames(code string) []string {
	return strings.FieldsFunc(code, func(r rune) bool { return r > 127 || !shell.IsNameByte(byte(r)) })
}

// Seconds reads sleep's argument. It is -1 for one that is no number.
func Seconds(text string) float64 {
	unit := 1.0
	if i := strings.IndexAny(text, "smhd"); i > 0 && i == len(text)-1 {
		unit, text = [...]float64{1, 60, 3600, 86400}[strings.IndexByte("smhd", text[i])], text[:i]
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || strings.Trim(text, "0123456789.") != "" {
		return -1
	}
	return n * unit
}
