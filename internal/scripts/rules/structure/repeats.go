package structure

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// This file finds the repeats among hashed lines, for duplicate-block.

// extent is a half-open range of one file's code lines.
type extent struct{ file, from, to int }

type repeat struct {
	noun   string
	hash   uint64
	lines  int
	copies []extent
}

// The constants of 64-bit FNV-1a. Its values go into baselines, so it must not be seeded.
const (
	hashStart = 14695981039346656037
	hashPrime = 1099511628211
)

// hashText hashes and counts all but the white space.
func hashText(text string) (hash uint64, chars int) {
	hash = hashStart
	for i := range len(text) {
		if c := text[i]; c > ' ' {
			hash, chars = (hash^uint64(c))*hashPrime, chars+1
		}
	}
	return hash, chars
}

func digest(parts ...string) string {
	hash, _ := hashText(strings.Join(parts, ""))
	return strconv.FormatUint(hash, 16)
}

func hashLines(lines []codeLine) uint64 {
	hash := uint64(hashStart)
	for _, l := range lines {
		hash = (hash<<5 | hash>>59 ^ l.hash) * hashPrime
	}
	return hash
}

func repeatedCases(files []blockFacts) []repeat {
	groups := map[uint64][]extent{}
	for i, f := range files {
		index := func(number int) int {
			at, _ := slices.BinarySearchFunc(f.lines, number, func(l codeLine, n int) int { return int(l.number) - n })
			return at
		}
		for _, c := range f.cases {
			if e := (extent{i, index(c.line), index(c.end + 1)}); e.to > e.from {
				groups[c.hash] = append(groups[c.hash], e)
			}
		}
	}
	var found []repeat
	for hash, copies := range groups {
		if len(copies) > 1 {
			found = append(found, repeat{"case", hash, copies[0].to - copies[0].from, copies})
		}
	}
	return found
}

// repeatedBlocks sorts every run of blockLines lines by its hash, and grows
// each group of equal runs for as long as all its copies agree.
func repeatedBlocks(files []blockFacts) []repeat {
	type run struct {
		hash       uint64
		file, from int32
	}
	total := 0
	for _, f := range files {
		total += len(f.lines)
	}
	runs := make([]run, 0, total)
	for i, f := range files {
		for from := 0; from+blockLines <= len(f.lines); from++ {
			runs = append(runs, run{hashLines(f.lines[from : from+blockLines]), int32(i), int32(from)})
		}
	}
	slices.SortFunc(runs, func(a, b run) int {
		if a.hash != b.hash {
			return cmp.Compare(a.hash, b.hash)
		}
		return int(cmp.Or(a.file-b.file, a.from-b.from))
	})
	var found []repeat
	var copies []extent
	for i, r := range runs {
		e := extent{int(r.file), int(r.from), int(r.from) + blockLines}
		if n := len(copies); n == 0 || copies[n-1].file != e.file || copies[n-1].to <= e.from {
			copies = append(copies, e)
		}
		if i+1 < len(runs) && runs[i+1].hash == r.hash {
			continue
		}
		if len(copies) > 1 && grow(files, copies) {
			lines := files[copies[0].file].lines[copies[0].from:copies[0].to]
			if from, to := movable(lines); to > from {
				block := repeat{"block", hashLines(lines[from:to]), to - from, nil}
				for _, c := range copies {
					block.copies = append(block.copies, extent{c.file, c.from + from, c.from + to})
				}
				found = append(found, block)
			}
		}
		copies = copies[:0]
	}
	return found
}

// grow extends the copies downward. It is false if they also agree upward, since an earlier run then covers them.
func grow(files []blockFacts, copies []extent) bool {
	agree := func(at func(extent) int) bool {
		for i, c := range copies {
			n, lines := at(c), files[c.file].lines
			if n < 0 || n >= len(lines) || lines[n].hash != files[copies[0].file].lines[at(copies[0])].hash ||
				i > 0 && copies[i-1].file == c.file && copies[i-1].to >= c.from {
				return false
			}
		}
		return true
	}
	if agree(func(c extent) int { return c.from - 1 }) {
		return false
	}
	for agree(func(c extent) int { return c.to }) {
		for i := range copies {
			copies[i].to++
		}
	}
	return true
}

// movable trims equal lines to the whole statements among them, which are what
// could move into a function. The range is empty if those amount to little.
// Each distinct line counts once, so that a table of like rows is no block.
func movable(lines []codeLine) (from, to int) {
	seen := map[uint64]bool{}
	count, chars, work := 0, 0, 0
	var covered int32
	for i, l := range lines {
		if l.sources {
			// What leads up to loading a library cannot move into one.
			count, chars, work, covered = 0, 0, 0, 0
			continue
		}
		if l.ends <= lines[len(lines)-1].number {
			covered = max(covered, l.ends)
		}
		if l.number > covered {
			continue
		}
		if count++; count == 1 {
			from = i
		}
		if to = i + 1; !seen[l.hash] {
			seen[l.hash], chars, work = true, chars+int(l.chars), work+int(l.work)
		}
	}
	if count < blockLines || chars < blockChars || work < blockWork {
		return 0, 0
	}
	return from, to
}
