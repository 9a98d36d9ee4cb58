// Package ignore matches paths against gitignore patterns, as git does where
// letter case counts. It wraps go-git's matcher. Of this module it imports only fsx.
package ignore

import (
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/janitor/janitor/internal/sys/fsx"
)

const (
	// MaxBytes bounds a file of patterns.
	MaxBytes = 1 << 20
	// maxLines bounds a list of patterns, each of which every path is tried against.
	maxLines = 20_000
)

// Patterns is a list in which the last that matches decides. The zero value matches nothing.
type Patterns []pattern

// pattern is a line, cut at each "**". go-git matches the pieces: given the
// whole, it tries only the first way past a "**", and lets "!dir" reach the files in dir.
type pattern struct {
	dir    []string
	pieces []piece
}

// piece matches exactly length names in a row.
type piece struct {
	gitignore.Pattern
	length int
}

// With returns p and then the lines of a .gitignore in dir, which is "" at the
// top. Past the limit it returns p alone, and an [fsx.ErrTooLarge].
func (p Patterns) With(dir string, lines []string) (Patterns, error) {
	if len(lines) > maxLines {
		return p, fsx.TooLarge(maxLines, "lines")
	}
	p = slices.Clip(p)
	for _, line := range lines {
		if !strings.HasPrefix(line, "#") && strings.Trim(line, "!/ ") != "" || line == "!!" {
			p = append(p, pattern{names(dir), cut(translate(bytewise(line)))})
		}
	}
	return p, nil
}

func cut(line string) (pieces []piece) {
	sign, slash := "", ""
	if rest, ok := strings.CutPrefix(line, "!"); ok {
		sign, line = "!", rest
	}
	if rest, ok := strings.CutSuffix(line, "/"); ok {
		slash, line = "/", rest
	}
	if !strings.Contains(line, "/") {
		line = "**/" + line
	}
	if strings.HasSuffix(line, "/**") {
		line += "/*" // All that is inside, but not the directory itself.
	}
	var run []string
	for name := range strings.SplitSeq(strings.TrimPrefix(line, "/"), "/") {
		switch name {
		case "":
			run = append(run, "[") // No name is empty, and nothing matches this.
		case "**":
			pieces, run = append(pieces, piece{gitignore.ParsePattern("/"+strings.Join(run, "/"), nil), len(run)}), nil
		default:
			run = append(run, strings.ReplaceAll(name, "**", "*"))
		}
	}
	return append(pieces, piece{gitignore.ParsePattern(sign+"/"+strings.Join(run, "/")+slash, nil), len(run)})
}

// Match reports whether git would ignore the path, which is relative to the
// top. Nothing can be taken back out of a directory that is ignored.
func (p Patterns) Match(path string, isDir bool) bool {
	all := names(path)
	for n := 1; n <= len(all); n++ {
		if p.decide(all[:n], isDir || n < len(all)) == gitignore.Exclude {
			return true
		}
	}
	return false
}

func (p Patterns) decide(path []string, isDir bool) gitignore.MatchResult {
	for _, one := range slices.Backward(p) {
		if len(path) > len(one.dir) && slices.Equal(path[:len(one.dir)], one.dir) {
			if result := one.match(path[len(one.dir):], isDir); result != gitignore.NoMatch {
				return result
			}
		}
	}
	return gitignore.NoMatch
}

// match puts the first piece at the start, the last at the end, and each other as early as it fits.
func (p pattern) match(path []string, isDir bool) gitignore.MatchResult {
	last := p.pieces[len(p.pieces)-1]
	for i, next := range p.pieces[:len(p.pieces)-1] {
		for next.length > 0 && next.Match(path, true) == gitignore.NoMatch {
			if i == 0 || len(path) == 0 {
				return gitignore.NoMatch
			}
			path = path[1:]
		}
		path = path[next.length:]
	}
	if len(path) < last.length || len(p.pieces) == 1 && len(path) > last.length {
		return gitignore.NoMatch
	}
	return last.Match(path[len(path)-last.length:], isDir)
}

func names(path string) []string {
	return strings.FieldsFunc(bytewise(path), func(r rune) bool { return r == '/' })
}
