package scripts

import (
	"path"
	"slices"
	"strings"
)

// This file tells the code that a project still runs from what it has only kept.

// frontMatterLines bounds the search for the end of a skill's front matter.
const frontMatterLines = 100

// deprecated reports whether a skill's front matter has `deprecated: true`, or a description that opens with the word.
func deprecated(lines []string) bool {
	if len(lines) == 0 || strings.TrimSpace(lines[0]) != "---" {
		return false
	}
	for _, line := range lines[1:min(len(lines), frontMatterLines)] {
		key, value, _ := strings.Cut(strings.ToLower(strings.TrimSpace(line)), ":")
		switch value = strings.Trim(value, ` "'[(`); {
		case key == "---":
			return false
		case key == "deprecated" && value == "true", key == "description" && strings.HasPrefix(value, "deprecated"):
			return true
		}
	}
	return false
}

// retire sets aside all that lies in the directory of a deprecated skill, unless that or a part of it was asked for.
func retire(files []*audited) {
	retired := map[string]bool{}
	for _, f := range files {
		if f.retired {
			retired[path.Dir(f.name)] = true
		}
	}
	for _, f := range files {
		dir := f.name
		for range f.depth {
			dir = path.Dir(dir)
			f.aside = f.aside || retired[dir]
		}
	}
}

// scriptsNamed returns the base names of the *.sh files that a text mentions.
func scriptsNamed(lines []string) (names []string) {
	for _, line := range lines {
		for {
			before, after, found := strings.Cut(line, ".sh")
			if !found {
				break
			}
			start := strings.LastIndexAny(before, "/ \t\"'`(=[") + 1
			names, line = append(names, line[start:len(before)+len(".sh")]), after
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// inUse returns a test for a skill, a command with no extension, and a script that other working code names.
// The rest may still be run by hand or by a hook, so they only come later.
func inUse(files []*audited) func(file string) bool {
	named := map[string]bool{}
	for _, f := range files {
		for _, name := range f.names {
			named[name] = named[name] || !f.aside && name != path.Base(f.name)
		}
	}
	return func(file string) bool { return path.Ext(file) != ".sh" || named[path.Base(file)] }
}
