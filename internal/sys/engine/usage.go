package engine

import (
	"context"
	"strconv"
	"strings"
)

// Sizes returns, by id, the bytes of containers' own files. That is slow.
func (e Engine) Sizes(ctx context.Context, ids []string) (map[string]int64, error) {
	found, err := inspect[Container](ctx, e, ids, "container", "inspect", "--size")
	sizes := map[string]int64{}
	for _, c := range found {
		sizes[c.ID] = c.SizeRw
	}
	return sizes, err
}

// VolumeSizes returns the bytes of each volume, by name. That is slow. Only the table is the same in both engines.
func (e Engine) VolumeSizes(ctx context.Context) (map[string]int64, error) {
	out, err := e.run(ctx, lookPatience, "system", "df", "--verbose")
	_, table, _ := strings.Cut(string(out), "\nVOLUME NAME")
	table, _, _ = strings.Cut(table, "\n\n")
	sizes := map[string]int64{}
	for line := range strings.Lines(table) {
		if f := strings.Fields(line); len(f) == 3 {
			sizes[f[0]] = bytesOf(f[2])
		}
	}
	return sizes, err
}

// Stats is what a running container uses, to three or four digits.
type Stats struct{ Memory, Received, Sent int64 }

// Stats returns them by name. The engine takes a second or two, so ask only where the system cannot tell.
func (e Engine) Stats(ctx context.Context, ids []string) (map[string]Stats, error) {
	out, err := e.run(ctx, lookPatience, append([]string{"stats", "--no-stream", "--format", "{{.Name}} {{.MemUsage}} {{.NetIO}}", "--"}, ids...)...)
	return parseStats(string(out)), err
}

func parseStats(out string) map[string]Stats {
	all := map[string]Stats{}
	for line := range strings.Lines(out) {
		if f := strings.Fields(line); len(f) == 7 {
			all[f[0]] = Stats{bytesOf(f[1]), bytesOf(f[4]), bytesOf(f[6])}
		}
	}
	return all
}

// bytesOf reads a size as the engines print it: kB is decimal, and KiB is binary. What is no size is 0.
func bytesOf(text string) int64 {
	number := strings.TrimRight(text, "kKMGTiB")
	value, _ := strconv.ParseFloat(number, 64)
	unit, base := strings.ToUpper(text[len(number):]), 1000.0
	if strings.Contains(unit, "I") {
		base = 1024
	}
	for range strings.Index("KMGT", (unit + "B")[:1]) + 1 {
		value *= base
	}
	return int64(value)
}
