// Package shell turns a script or a SKILL.md into the model that rules read:
// statements that know their neighbours, variables, heredocs and embedded
// Python, all at their true lines. It imports nothing else from this module.
package shell

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// The limits on one file. The largest agent scripts that were measured pass 1 MiB.
const (
	MaxBytes = 4 << 20
	MaxLines = 200_000 // the parser stops counting soon after
	MaxDepth = 1000    // levels of the syntax tree
)

// IsSkill reports whether a file is one whose fences are read.
func IsSkill(name string) bool { return strings.EqualFold(path.Base(name), "SKILL.md") }

// skipMark leaves a whole script, or one fence, unread.
const skipMark = "janitor:ignore-file"

// File is one audited file.
type File struct {
	Path  string
	Lines []string
	// Skill is set for a SKILL.md, whose script is its shell fences.
	Skill bool
	// Scripts holds the file's own script, then any that its heredocs hold.
	Scripts  []*Script
	Python   []*Python
	Comments []Comment

	text      string
	mentioned map[string]bool
}

// Mentions reports whether the file holds any of the texts, which lets a rule pass over most files at once.
// Each text is searched for once, however many statements ask.
func (f *File) Mentions(texts ...string) bool {
	return slices.ContainsFunc(texts, func(t string) bool {
		found, known := f.mentioned[t]
		if !known {
			found = strings.Contains(f.text, t)
			f.mentioned[t] = found
		}
		return found
	})
}

// Comment is a shell or Python comment, without its "#".
type Comment struct {
	Line int
	Text string
	// Alone is set when no code shares the line.
	Alone bool
}

// Parse reads a file. The result holds whatever could be read, even beside errors.
func Parse(name string, data []byte) (*File, []error) {
	// The parser takes only UTF-8, and a shell does not mind a Latin-1 name in a comment.
	text := strings.ToValidUTF8(strings.TrimPrefix(string(data), "\ufeff"), "\ufffd")
	text = strings.ReplaceAll(text, "\r\n", "\n")
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	f := &File{Path: name, Skill: IsSkill(name), text: text, mentioned: map[string]bool{}}
	if len(data) > MaxBytes || strings.Count(text, "\n") > MaxLines {
		return f, []error{fmt.Errorf("%s: is over the limit of %d MiB or %d lines", name, MaxBytes>>20, MaxLines)}
	}
	f.Lines = strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	pieces := []piece{{text: text, line: 1, zsh: strings.Contains(path.Base(name), "zsh")}}
	if f.Skill {
		pieces = fences(f.Lines)
	}
	script := newScript(f, nil)
	var errs []error
	for _, p := range pieces {
		if p.skipped() {
			continue
		}
		if err := script.add(p); err != nil {
			errs = append(errs, describe(name, p, err))
		}
	}
	script.finish()
	return f, errs
}

func describe(name string, p piece, err error) error {
	line, cause := p.line, err.Error()
	if at, why, ok := refusal(err); ok {
		line, cause = p.lineOf(at), "does not parse: "+withoutWords(why)
	}
	return fmt.Errorf("%s:%d: %s. To skip it, add the line \"# %s\"", name, line, cause, skipMark)
}

// withoutWords masks the words of a script that a message of the parser quotes, since one may be a secret. Keywords and operators stay.
func withoutWords(message string) string {
	return quotedInMessage().ReplaceAllStringFunc(message, func(quoted string) string {
		for _, word := range strings.FieldsFunc(quoted, func(r rune) bool { return r < 128 && !IsNameByte(byte(r)) }) {
			// The parser's own examples are such as `if <cond>` and `for foo`.
			if !syntax.IsKeyword(word) && !slices.Contains([]string{"cond", "foo", "x", "words", "elif"}, word) {
				return "`***`"
			}
		}
		return quoted
	})
}

var quotedInMessage = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("`[^`]*`|\"(\\\\.|[^\"])*\"") })

// Interpreter names the program in a "#!" line at the start of text, and the words after it.
func Interpreter(text string) (name string, args []string) {
	line, _, _ := strings.Cut(strings.TrimPrefix(text, "\ufeff"), "\n")
	rest, ok := strings.CutPrefix(line, "#!")
	if !ok {
		return "", nil
	}
	words := strings.Fields(rest)
	for i, w := range words {
		if name = path.Base(w); name != "env" && name != "busybox" && w[0] != '-' && !strings.Contains(w, "=") {
			return name, words[i+1:]
		}
	}
	return "", nil
}

// IsShell reports whether a program of this name reads the language that this package parses.
func IsShell(name string) bool {
	switch name {
	case "sh", "bash", "dash", "ash", "ksh", "mksh", "zsh":
		return true
	}
	return false
}
