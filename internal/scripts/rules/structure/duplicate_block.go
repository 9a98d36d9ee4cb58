package structure

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/report"
)

// duplicateBlock finds a repeated block or `case`, within or across files, heredocs included.
//
// A block is 6 or more lines of whole statements with at least 120 characters, compared without comments and spacing; plain
// messages and settings are not enough. A `case` needs 3 branches, and may use other variable names. One finding lists all the
// places. Generated files are left out, and a heredoc of data counts only as a whole.
func duplicateBlock() *rule.Rule {
	return &rule.Rule{
		Name: "duplicate-block", Area: rule.Duplication, Severity: report.Info, Effort: report.Sizable,
		Impact: "A fix reaches one copy and misses the others.",
		Fix:    "Move it into one function or file, and call that from each place.",
		Across: rule.Across(gatherBlocks, concludeBlocks),
	}
}

// What a repeat must have to be worth a function of its own.
const (
	blockLines = 6
	blockChars = 120
	blockWork  = 3 * logicWork
	caseArms   = 3
	caseChars  = 60
)

func concludeBlocks(p *rule.Pass, files []blockFacts) {
	found := append(repeatedCases(files), repeatedBlocks(files)...)
	// The most widely copied comes first, and a repeat that adds little to those before it is dropped.
	slices.SortFunc(found, func(a, b repeat) int {
		return cmp.Or(len(b.copies)-len(a.copies), b.lines-a.lines,
			a.copies[0].file-b.copies[0].file, a.copies[0].from-b.copies[0].from, cmp.Compare(a.hash, b.hash))
	})
	claimed := make([][]bool, len(files))
	for i, f := range files {
		claimed[i] = make([]bool, len(f.lines))
	}
	for _, r := range found {
		if !slices.ContainsFunc(r.copies, func(c extent) bool { return fresh(claimed[c.file][c.from:c.to]) }) {
			continue
		}
		sites := make([]rule.Site, len(r.copies))
		for i, c := range r.copies {
			lines := files[c.file].lines
			sites[i] = rule.Site{Path: files[c.file].path, Line: int(lines[c.from].number), End: int(lines[c.to-1].number)}
			for at := c.from; at < c.to; at++ {
				claimed[c.file][at] = true
			}
		}
		p.Repeated(strconv.FormatUint(r.hash, 16), sites, fmt.Sprintf("this %s of %s is repeated", r.noun, human.Count(r.lines, "line")))
	}
}

// fresh reports whether enough of an extent is unreported to make a finding of its own.
func fresh(claimed []bool) bool {
	free := 0
	for _, taken := range claimed {
		if !taken {
			free++
		}
	}
	return free >= min(len(claimed), blockLines)
}
