// Package pattern decides whether a path in a repository is covered by a list
// of patterns. It imports nothing else from this module.
package pattern

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

// MaxLength is the most characters that a pattern may have.
const MaxLength = 512

const wildcards = "*?["

// Wildcards counts the characters of text that may be one.
func Wildcards(text string) (n int) {
	for _, c := range wildcards {
		n += strings.Count(text, string(c))
	}
	return n
}

// Pattern is a valid pattern. It covers the union of its files, trees and glob.
type Pattern struct {
	text string
	file string
	// tree ends in a slash.
	tree string
	glob *glob
}

// String is the pattern as people are shown it.
func (p Pattern) String() string { return p.text }

// Parse reads a pattern as written. One without wildcards covers that file, or
// all of that directory.
func Parse(text string) (Pattern, error) {
	p, err := parse(text)
	if err == nil && p.tree == "" {
		p.tree = p.file + "/"
	}
	return p, err
}

// Planned reads an entry of a plan, where a file stands for its whole directory
// unless it is at the top.
func Planned(entry string) (Pattern, error) {
	p, err := parse(entry)
	dir, base := path.Split(p.file)
	switch {
	case err != nil || dir == "" || strings.ContainsAny(base, wildcards) || strings.ContainsAny(dir, "*?"):
		return p, err
	case p.glob == nil:
		return Pattern{text: dir + "*", tree: dir}, nil
	}
	p.tree = dir // Brackets are also part of real names, as in app/[id]/page.tsx.
	return p, nil
}

// Exact covers one path, whatever characters it has.
func Exact(name string) Pattern { return Pattern{text: name, file: name} }

func parse(text string) (Pattern, error) {
	if n := utf8.RuneCountInString(text); n > MaxLength {
		return Pattern{}, fmt.Errorf("it has %d characters, and the limit is %d", n, MaxLength)
	}
	clean, err := Clean(text)
	if err != nil {
		return Pattern{}, err
	}
	if strings.HasSuffix(text, "/") {
		clean += "/*"
	}
	p := Pattern{text: clean, file: clean}
	if dir, base := path.Split(clean); base == "*" || base == "**" {
		// The directory's name is also taken literally, for the sake of brackets.
		if p.tree = dir; dir != "" && !strings.ContainsAny(dir, wildcards) {
			return p, nil
		}
	}
	if strings.ContainsAny(clean, wildcards) {
		p.glob, err = compile(clean)
	}
	return p, err
}

// Clean spells a path as git does, and refuses one that could lie outside the repository.
func Clean(name string) (string, error) {
	switch {
	case strings.Contains(name, "\x00"):
		return "", errors.New("it has a NUL: take that out")
	case strings.HasPrefix(name, "/"):
		return "", errors.New("it is absolute: write it from the top of the repository")
	case strings.Contains(name, "..") && slices.Contains(strings.Split(name, "/"), ".."):
		return "", errors.New(`it has "..": write it from the top of the repository`)
	}
	if name = path.Clean(name); name == "." {
		return "", errors.New("it names no file: write a path, or * for every file")
	}
	return name, nil
}
