package pattern

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"
)

type op int

const (
	literal op = iota
	// one is a character of a class; "?" is the negation of the empty class.
	one
	// star is any text, slashes included.
	star
	// dirs is "**/": nothing, or any text that ends in a slash.
	dirs
)

type step struct {
	op      op
	text    string
	ranges  [][2]rune
	negated bool
}

type glob struct{ steps []step }

func compile(text string) (*glob, error) {
	g := new(glob)
	for rest := text; rest != ""; {
		var s step
		switch done := text[:len(text)-len(rest)]; {
		case strings.HasPrefix(rest, "**/") && (done == "" || strings.HasSuffix(done, "/")):
			s.op, rest = dirs, rest[len("**/"):]
		case rest[0] == '*':
			s.op, rest = star, strings.TrimLeft(rest, "*")
		case rest[0] == '?':
			s.op, s.negated, rest = one, true, rest[1:]
		case rest[0] == '[':
			var err error
			if s, rest, err = class(rest[1:]); err != nil {
				return nil, err
			}
		default:
			end := strings.IndexAny(rest+"*", wildcards)
			s.text, rest = rest[:end], rest[end:]
		}
		g.steps = append(g.steps, s)
	}
	return g, nil
}

// class reads what follows a "[". A "]" in first place is a member.
func class(text string) (s step, rest string, _ error) {
	s.op = one
	text, s.negated = strings.CutPrefix(text, "!")
	first := min(1, len(text))
	end := strings.IndexByte(text[first:], ']') + first
	if end < first || text == "" {
		return s, "", errors.New("a [ is not closed: close it, or write [[] for the character itself")
	}
	for members := []rune(text[:end]); len(members) > 0; members = members[1:] {
		low := members[0]
		if len(members) > 2 && members[1] == '-' {
			members = members[2:]
		}
		if members[0] < low {
			return s, "", errors.New("a range runs backwards: write it as in [a-z], or write [[] for a plain [")
		}
		s.ranges = append(s.ranges, [2]rune{low, members[0]})
	}
	return s, text[end+1:], nil
}

// match follows every way through the name at once, so no pattern takes
// exponential time. ends holds, in order, the offsets that the steps so far can reach.
func (g *glob) match(name string) bool {
	for i := range g.steps {
		if !strings.Contains(name, g.steps[i].text) {
			return false
		}
	}
	ends, next := append(make([]int, 0, 128), 0), make([]int, 0, 128)
	for i := range g.steps {
		if ends, next = g.steps[i].advance(name, ends, next[:0]), ends; len(ends) == 0 {
			return false
		}
	}
	return ends[len(ends)-1] == len(name)
}

func (s *step) advance(name string, from, to []int) []int {
	if s.op == star || s.op == dirs {
		for at := range name[from[0]:] {
			if at += from[0]; s.op == star || at == from[0] || name[at-1] == '/' {
				to = append(to, at)
			}
		}
		if s.op == star {
			to = append(to, len(name))
		}
		return to
	}
	for _, at := range from {
		if s.op == literal {
			if strings.HasPrefix(name[at:], s.text) {
				to = append(to, at+len(s.text))
			}
		} else if r, size := utf8.DecodeRuneInString(name[at:]); size > 0 && s.has(r) {
			to = append(to, at+size)
		}
	}
	return to
}

func (s *step) has(r rune) bool {
	return s.negated != slices.ContainsFunc(s.ranges, func(span [2]rune) bool { return span[0] <= r && r <= span[1] })
}
