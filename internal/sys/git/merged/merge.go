package merged

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// merge makes in base the edits that lead to ours and those that lead to theirs.
// It is not clean if both change one line, or insert at one place.
func merge(base, ours, theirs string) (_ string, clean bool) {
	lines := slices.Collect(strings.Lines(base))
	a, b := editsOf(lines, ours), editsOf(lines, theirs)
	var result strings.Builder
	for i, line := range append(lines, "") {
		if a[i].dropped && b[i].dropped || a[i].before != "" && b[i].before != "" {
			return "", false
		}
		if result.WriteString(a[i].before + b[i].before); !a[i].dropped && !b[i].dropped {
			result.WriteString(line)
		}
	}
	return result.String(), true
}

// edit is what becomes of one line.
type edit struct {
	// before is put in front of it.
	before  string
	dropped bool
}

// editsOf returns the edit of each line of base, and one for the end, that together give changed.
func editsOf(base []string, changed string) []edit {
	lines := slices.Collect(strings.Lines(changed))
	edits := make([]edit, len(base)+1)
	i, j := 0, 0
	for _, kept := range append(common(base, lines), [2]int{len(base), len(lines)}) {
		edits[i].before = strings.Join(lines[j:kept[1]], "")
		for ; i < kept[0]; i++ {
			edits[i].dropped = true
		}
		i, j = kept[0]+1, kept[1]+1
	}
	return edits
}

// common pairs the indexes of lines that a and b share, in order. The library
// looks only so far for the longest such list, so it gets no line that one side lacks.
func common(a, b []string) (pairs [][2]int) {
	sharedA, atA := alsoIn(a, b)
	sharedB, atB := alsoIn(b, a)
	i, j := 0, 0
	for _, d := range append(lcs.DiffLines(sharedA, sharedB), lcs.Diff{Start: len(sharedA)}) {
		for ; i < d.Start && j < len(sharedB) && sharedA[i] == sharedB[j]; i, j = i+1, j+1 {
			pairs = append(pairs, [2]int{atA[i], atB[j]})
		}
		i, j = d.End, d.ReplEnd
	}
	return pairs
}

// alsoIn returns the lines that other has too, and their indexes.
func alsoIn(lines, other []string) (shared []string, at []int) {
	has := make(map[string]bool, len(other))
	for _, line := range other {
		has[line] = true
	}
	for i, line := range lines {
		if has[line] {
			shared, at = append(shared, line), append(at, i)
		}
	}
	return shared, at
}
