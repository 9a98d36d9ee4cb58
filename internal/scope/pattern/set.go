package pattern

import (
	"slices"
	"strings"
)

// Set is patterns, indexed so that a path meets only those that could cover it.
// The zero value covers nothing.
type Set struct {
	files map[string]bool
	// dirs is keyed by the directory, with its slash, that a pattern starts with.
	dirs map[string]*directory
}

type directory struct {
	whole bool
	// globs is keyed by the text that a glob ends with, and lengths lists the keys' lengths.
	globs   map[string][]*glob
	lengths []int
}

// Add puts a pattern in the set.
func (s *Set) Add(p Pattern) {
	if s.files == nil {
		s.files, s.dirs = map[string]bool{}, map[string]*directory{}
	}
	if p.file != "" {
		s.files[p.file] = true
	}
	if p.tree != "" {
		s.directory(p.tree).whole = true
	}
	if p.glob == nil {
		return
	}
	start, end := p.glob.steps[0].text, p.glob.steps[len(p.glob.steps)-1].text
	d := s.directory(start[:strings.LastIndexByte(start, '/')+1])
	if d.globs[end] = append(d.globs[end], p.glob); !slices.Contains(d.lengths, len(end)) {
		d.lengths = append(d.lengths, len(end))
	}
}

func (s *Set) directory(name string) *directory {
	if s.dirs[name] == nil {
		s.dirs[name] = &directory{globs: map[string][]*glob{}}
	}
	return s.dirs[name]
}

// Covers reports whether some pattern covers the path.
func (s *Set) Covers(name string) bool {
	for end := range len(name) {
		if (end == 0 || name[end-1] == '/') && s.dirs[name[:end]].covers(name) {
			return true
		}
	}
	return s.files[name]
}

func (d *directory) covers(name string) bool {
	if d == nil || d.whole {
		return d != nil
	}
	return slices.ContainsFunc(d.lengths, func(n int) bool {
		return n <= len(name) && slices.ContainsFunc(d.globs[name[len(name)-n:]], func(g *glob) bool { return g.match(name) })
	})
}
