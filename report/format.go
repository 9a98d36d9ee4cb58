package report

import (
	"bufio"
	"fmt"
	"io"
)

// Format is a way to write a report.
type Format string

// The formats.
const (
	Table      Format = "table"
	JSON       Format = "json"
	Markdown   Format = "markdown"
	SARIF      Format = "sarif"
	Prometheus Format = "prometheus"
)

// Options say how to write a report. The zero value is a plain table.
type Options struct {
	Format Format
	// Width is the number of columns that a table should fit; 0 means any. Names and commands are never broken.
	Width int
	// Color allows terminal colours in a table.
	Color bool
	// AllRows lists every finding in a table, where by default a long series
	// of like findings is cut to the first few and a count, and the info
	// findings in scripts are only counted.
	AllRows bool
	// Home, if set, is the directory that a table shortens to "~".
	Home string
	// Version is the version of the tool, for formats that name it.
	Version string
}

// Write renders the report, with the findings in the order they have.
func (r *Report) Write(w io.Writer, opts Options) error {
	// A bufio.Writer keeps its first error, so renderers need not check each write.
	out := bufio.NewWriter(w)
	var err error
	switch opts.Format {
	case Table, "":
		err = r.writeTable(out, opts)
	case JSON:
		err = r.writeJSON(out)
	case Markdown:
		err = r.writeMarkdown(out, opts)
	case SARIF:
		err = r.writeSARIF(out, opts)
	case Prometheus:
		r.writePrometheus(out)
	default:
		err = fmt.Errorf("%q is not a format: use table, json, markdown, sarif or prometheus", opts.Format)
	}
	if err != nil {
		return err
	}
	return out.Flush()
}
