package scripts

import (
	"path"
	"slices"
	"strings"
)

// standing is how much a file is the project's own working code.
type standing int

const (
	own standing = iota
	// aside is a test, an example or something archived, whose findings rank below all others.
	aside
	// vendored is someone else's code, and is not read.
	vendored
)

// standingOf judges a file by its path below the directory that was asked for.
func standingOf(name string) standing {
	dir, file := path.Split(strings.ToLower(name))
	found := own
	for part := range strings.SplitSeq(dir, "/") {
		switch part = strings.Trim(part, "._"); part {
		case "vendor", "vendored", "node_modules", "bower_components", "third_party", "third-party", "thirdparty", "3rdparty", "venv", "site-packages":
			return vendored
		case "testdata", "testing", "spec", "e2e", "benchmarks", "samples", "demo", "demos",
			"archive", "archives", "archived", "deprecated", "legacy", "obsolete", "old", "backup", "backups", "attic":
			found = aside
		default:
			if last := strings.TrimSuffix(part[strings.LastIndexAny(part, "-_")+1:], "s"); namesTest(last) || slices.Contains([]string{"example", "fixture", "smoke"}, last) {
				found = aside
			}
		}
	}
	words := strings.FieldsFunc(strings.TrimSuffix(file, path.Ext(file)), func(r rune) bool { return strings.ContainsRune("-_.", r) })
	for i, w := range words {
		if namesTest(w) || w == "example" || w == "demo" || i > 1 && datedCopy(words[i-1], w) {
			return aside
		}
	}
	return found
}

// namesTest knows words such as "tests" and "selftest", and not "latest".
func namesTest(word string) bool {
	sort, ok := strings.CutSuffix(strings.TrimSuffix(word, "s"), "test")
	return ok && slices.Contains([]string{"", "self", "unit", "smoke", "load", "stress", "run"}, sort)
}

// datedCopy knows the end of a name such as start-backup-2026-04-06.sh. Without the date it may be a script that makes backups.
func datedCopy(word, next string) bool {
	return (word == "backup" || word == "bak" || word == "old") && len(next) >= len("2026") && strings.HasPrefix(next, "20")
}
