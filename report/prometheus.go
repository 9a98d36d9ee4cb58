package report

import (
	"bufio"
	"fmt"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"
)

// writePrometheus writes the text format that node_exporter's textfile
// collector reads. Every series is present even at zero, so that an alert
// resolves instead of going stale.
func (r *Report) writePrometheus(w *bufio.Writer) {
	kinds := slices.Clone(r.Kinds)
	// These two have errors, and no items.
	failing := []string{"repository", "trash"}
	errorsOf := map[string]int{}
	for _, e := range r.Errors {
		errorsOf[e.Kind]++
		failing = append(failing, e.Kind)
	}
	type series struct {
		kind    string
		verdict Verdict
	}
	totals := map[series]Total{}
	for _, t := range r.Totals {
		totals[series{t.Kind, t.Verdict}] = t
		kinds = append(kinds, t.Kind)
	}
	slices.Sort(kinds)
	kinds = slices.Compact(kinds)
	failing = slices.Compact(slices.Sorted(slices.Values(append(failing, kinds...))))

	// node_exporter serves the files of all users as one, and refuses a series that two have.
	who := "user=" + label(userName())
	gauge := func(name, help string) { fmt.Fprintf(w, "# HELP %s %s\n# TYPE %[1]s gauge\n", name, help) }
	byVerdict := func(name, help string, kinds []string, value func(Total) int64) {
		gauge(name, help)
		for _, k := range kinds {
			for _, v := range []Verdict{Live, Dead, Held, Unknown, Foreign} {
				fmt.Fprintf(w, "%s{kind=%s,verdict=\"%s\",%s} %d\n", name, label(k), v, who, value(totals[series{k, v}]))
			}
		}
	}
	byKind := func(name, help string, kinds []string, value func(kind string) int) {
		gauge(name, help)
		for _, k := range kinds {
			fmt.Fprintf(w, "%s{kind=%s,%s} %d\n", name, label(k), who, value(k))
		}
	}
	byVerdict("janitor_items", "Items that are left, by kind and verdict.", kinds,
		func(t Total) int64 { return int64(t.Count - t.Reaped) })
	bytesLeft := func(t Total) int64 { return t.Bytes - t.ReapedBytes }
	byVerdict("janitor_item_bytes", "Size of the items that are left, by kind and verdict.", kinds, bytesLeft)
	if running := slices.DeleteFunc(slices.Clone(kinds), func(k string) bool { return !r.About[k].Memory }); len(running) > 0 {
		byVerdict("janitor_memory_bytes", "Memory of the running items that are left, by kind and verdict.", running, bytesLeft)
	}
	byKind("janitor_reaped_items", "Items that the last sweep reaped.", kinds,
		func(k string) int { return totals[series{k, Dead}].Reaped })
	byKind("janitor_errors", "Things that could not be read or done.", failing,
		func(k string) int { return errorsOf[k] })

	gauge("janitor_findings", "Findings by severity, without those that were reaped.")
	open := map[Severity]int{}
	for i := range r.Findings {
		if f := &r.Findings[i]; f.Action != Reaped {
			open[f.Severity]++
		}
	}
	for _, s := range severities {
		fmt.Fprintf(w, "janitor_findings{severity=\"%s\",%s} %d\n", s, who, open[s])
	}

	if r.Notices != nil {
		gauge("janitor_notices", "Things that need a person, by cause.")
		count := map[Cause]int{}
		for _, n := range r.Notices {
			count[n.Cause]++
		}
		for _, c := range causes {
			fmt.Fprintf(w, "janitor_notices{cause=\"%s\",%s} %d\n", c, who, count[c])
		}
	}

	const last = "janitor_last_good_sweep_timestamp_seconds"
	gauge(last, "When a sweep last ended without an error; 0 if none has.")
	fmt.Fprintf(w, "%s{%s} %d\n", last, who, max(r.LastGoodSweep.Unix(), 0))
}

func userName() string {
	if me, err := user.Current(); err == nil && me.Username != "" {
		return me.Username
	}
	return strconv.Itoa(os.Getuid())
}

func label(value string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	return `"` + escape.Replace(strings.ToValidUTF8(value, "?")) + `"`
}
