package scripts

import (
	"path"
	"slices"
	"strings"
)

// pattern is one line of a .gitignore. In a repository git applies these
// itself; this file is for a tree that is not one, such as an unpacked archive.
type pattern struct {
	// depth is how many directories down the .gitignore lies.
	depth    int
	segments []string
	negated  bool
	dirOnly  bool
}

func parseGitignore(text string, depth int) []pattern {
	var patterns []pattern
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line = strings.TrimRight(line, "\r\n")
		for strings.HasSuffix(line, " ") && !strings.HasSuffix(line, `\ `) {
			line = line[:len(line)-1]
		}
		if line == "" || line[0] == '#' {
			continue
		}
		p := pattern{depth: depth}
		line, p.negated = strings.CutPrefix(line, "!")
		line, p.dirOnly = strings.CutSuffix(line, "/")
		if !strings.Contains(line, "/") {
			line = "**/" + line
		}
		if strings.HasSuffix(line, "/**") {
			line += "/*" // all that is inside, but not the directory itself
		}
		p.segments = strings.Split(strings.ReplaceAll(strings.TrimPrefix(line, "/"), "[!", "[^"), "/")
		patterns = append(patterns, p)
	}
	return patterns
}

// ignored lets the last pattern that matches decide.
func ignored(patterns []pattern, name []string, isDir bool) bool {
	for _, p := range slices.Backward(patterns) {
		if (isDir || !p.dirOnly) && p.matches(name[p.depth:]) {
			return !p.negated
		}
	}
	return false
}

// matches goes back only to the latest "**", which is enough and cannot blow up.
func (p pattern) matches(name []string) bool {
	at, star, resume := 0, -1, 0
	for n := 0; n < len(name); {
		switch {
		case at < len(p.segments) && p.segments[at] == "**":
			star, resume, at = at, n, at+1
		case at < len(p.segments) && matchSegment(p.segments[at], name[n]):
			at, n = at+1, n+1
		case star >= 0:
			resume++
			at, n = star+1, resume
		default:
			return false
		}
	}
	return at == len(p.segments)
}

func matchSegment(glob, name string) bool {
	ok, err := path.Match(glob, name)
	return ok && err == nil
}
