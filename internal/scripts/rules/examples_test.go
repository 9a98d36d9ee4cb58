package rules

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
)

// The examples of a rule are in its group's testdata/NAME.txt, with a blank line between two. Each is a script, or a txtar archive
// of several files. A line that the rule must report ends in "# want SEVERITY", and it must report no other.

// example is a text without its marks, and the findings that they ask for.
type example struct {
	// Place is where it starts in the test data.
	Place string
	Text  string
	// Want has "FILE:LINE SEVERITY" for each mark, sorted.
	Want []string
}

// unnamed is the file of an example that is no archive.
const unnamed = "example.sh"

// readExamples reads the files of test data that match a glob.
func readExamples(t testing.TB, glob string) (all []example) {
	t.Helper()
	names, err := filepath.Glob(glob)
	if len(names) == 0 {
		t.Fatalf("no examples in %s (%v)", glob, err)
	}
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		line := 1
		for text := range strings.SplitSeq(strings.TrimSpace(string(data)), "\n\n") {
			all = append(all, parseExample(fmt.Sprintf("%s:%d", name, line), text))
			line += strings.Count(text, "\n") + 2
		}
	}
	return all
}

func parseExample(place, text string) example {
	e := example{Place: place}
	file, number := unnamed, 0
	for line := range strings.SplitSeq(text, "\n") {
		number++
		if name, isHeader := strings.CutPrefix(line, "-- "); isHeader {
			file, number = strings.TrimSuffix(name, " --"), 0
		}
		code, severity, marked := strings.Cut(line, " # want ")
		if marked {
			e.Want = append(e.Want, fmt.Sprintf("%s:%d %s", file, number, severity))
		}
		e.Text += code + "\n"
	}
	slices.Sort(e.Want)
	return e
}

// filesOf splits the text of an example into its files.
func filesOf(text string) []txtar.File {
	archive := txtar.Parse([]byte(text))
	if len(archive.Files) == 0 {
		return []txtar.File{{Name: unnamed, Data: archive.Comment}}
	}
	return archive.Files
}

// applyTo runs rules on files, all of which are taken for working code.
func applyTo(rules []*rule.Rule, files []txtar.File) (all rule.Result, errs []error) {
	run := rule.NewRun(rules, len(files))
	for i, f := range files {
		parsed, failed := shell.Parse(f.Name, f.Data)
		result := run.Check(i, parsed)
		all.Faults, all.Fine, errs = append(all.Faults, result.Faults...), append(all.Fine, result.Fine...), append(errs, failed...)
	}
	all.Faults = append(all.Faults, run.Conclude(func(rule.Site) bool { return false }).Faults...)
	return all, errs
}

// faultsIn returns what the rules find in a text, which must parse.
func faultsIn(t testing.TB, text string, rules ...*rule.Rule) []rule.Fault {
	t.Helper()
	result, errs := applyTo(rules, filesOf(text))
	if len(errs) > 0 {
		t.Fatalf("%v in:\n%s", errs, text)
	}
	return result.Faults
}

// Each rule is tried on its examples, as saved on Unix and on Windows. They must show it both firing and silent.
func TestExamples(t *testing.T) {
	for _, r := range All() {
		t.Run(r.Name, func(t *testing.T) {
			shown, quiet := map[string]bool{}, false
			for _, e := range readExamples(t, "*/testdata/"+r.Name+".txt") {
				windows := strings.ReplaceAll(strings.ReplaceAll(e.Text, "\n", "\r\n"), " --\r\n", " --\n")
				for _, text := range []string{e.Text, windows} {
					var got []string
					for _, f := range faultsIn(t, text, r) {
						shown[string(f.Severity)] = true
						for _, at := range f.Sites {
							got = append(got, fmt.Sprintf("%s:%d %s", at.Path, at.Line, f.Severity))
						}
					}
					slices.Sort(got)
					if !slices.Equal(got, e.Want) {
						t.Errorf("%s: got %q, want %q, in:\n%s", e.Place, got, e.Want, text)
						break
					}
				}
				quiet = quiet || len(e.Want) == 0
			}
			if !shown[string(r.Severity)] || !quiet {
				t.Errorf("wants an example that is %s, and one that is not reported", r.Severity)
			}
		})
	}
}
