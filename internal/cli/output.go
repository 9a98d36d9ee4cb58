package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/report"
)

// reportFlags are those of every command that prints a report.
type reportFlags struct {
	format report.Format
	output string
	failOn report.Severity
	// allRows lists every finding in a table.
	allRows bool
	// width is that of a table where no terminal sets one; 0 means any.
	width int
}

func (f *reportFlags) register(cmd *cobra.Command) {
	f.format = report.Table
	choiceFlag(cmd, &f.format, "format", "`FORMAT` of the report", report.Table, report.JSON, report.Markdown, report.SARIF, report.Prometheus)
	cmd.Flags().StringVarP(&f.output, "output", "o", "", "write the report to `FILE`, atomically")
}

func (f *reportFlags) registerFailOn(cmd *cobra.Command) {
	choiceFlag(cmd, &f.failOn, "fail-on", "exit 1 if a finding is of this `SEVERITY` or above", report.High, report.Medium, report.Low, report.Info)
}

// check finds a bad --output before anything is reaped.
func (f *reportFlags) check() error {
	if f.toStdout() {
		return nil
	}
	if info, err := fsx.Stat(f.output); err == nil && info.IsDir() {
		return fault.Usage("--output %s is a directory: give it a file's name", f.output)
	}
	if info, err := fsx.Stat(filepath.Dir(f.output)); err != nil || !info.IsDir() {
		return fault.Usage("--output %s: there is no directory %s. Create it first", f.output, filepath.Dir(f.output))
	}
	return nil
}

func (f *reportFlags) toStdout() bool {
	return f.output == "" || f.output == "-" || f.output == "/dev/stdout"
}

// tableOptions suit standard output.
func (a *app) tableOptions() report.Options {
	_, isTerminal := terminal(a.stdout)
	home, _ := fsx.Home() // Without one, nothing is shortened.
	return report.Options{Width: a.tableWidth(), Color: isTerminal && os.Getenv("NO_COLOR") == "", Home: home}
}

func (a *app) warnAll(errs []report.Error) {
	a.progress("")
	for _, e := range errs {
		a.warn(e.Kind + ": " + e.Message)
	}
}

// emit prints a report and its errors, and returns what the exit status should say.
func (a *app) emit(r *report.Report, f reportFlags) error {
	a.warnAll(r.Errors)
	opts := report.Options{Format: f.format, AllRows: f.allRows, Width: f.width, Version: Version()}
	var err error
	if f.toStdout() {
		screen := a.tableOptions()
		opts.Width, opts.Color, opts.Home = cmp.Or(screen.Width, f.width), screen.Color, screen.Home
		err = r.Write(a.stdout, opts)
	} else {
		err = fsx.Output(f.output, func(w io.Writer) error { return r.Write(w, opts) })
	}
	switch {
	case err != nil:
		return fmt.Errorf("cannot write the report: %w", err)
	case r.Incomplete():
		return fault.Silent(fault.StatusIncomplete)
	case f.failOn != "" && r.Reaches(f.failOn):
		return fault.Silent(fault.StatusNegative)
	}
	return nil
}

// listFormat adds --format to a command whose result is a plain list.
func listFormat(cmd *cobra.Command) *report.Format {
	format := report.Table
	choiceFlag(cmd, &format, "format", "`FORMAT` of the result", report.Table, report.JSON)
	return &format
}

func printJSON[T any](w io.Writer, value T) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	return enc.Encode(value)
}

// printTable is printColumns with the home directory shortened.
func (a *app) printTable(rows [][]string) error {
	home := a.tableOptions().Home
	for _, cells := range rows {
		for i := range cells {
			cells[i] = human.Tilde(cells[i], home)
		}
	}
	return printColumns(a.stdout, rows)
}

// printColumns aligns rows of cells, which may hold names from outside.
func printColumns(w io.Writer, rows [][]string) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, cells := range rows {
		for i := range cells {
			cells[i] = human.Escape(cells[i])
		}
		fmt.Fprintln(out, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
	}
	return out.Flush()
}
