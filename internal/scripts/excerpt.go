package scripts

import (
	"runtime"
	"strings"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/secret"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// An excerpt is cut to this many lines, of this many bytes.
const (
	excerptLines = 8
	excerptWidth = 200
)

// quote gives each finding its excerpt. Telling code from secrets takes the syntax tree, which is too big to keep for every
// file, so the few files that are quoted are parsed again.
func (w *writer) quote(findings []report.Finding) {
	byFile := map[string][]*report.Finding{}
	for i, f := range findings {
		byFile[f.Target] = append(byFile[f.Target], &findings[i])
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for name, quoting := range byFile {
		group.Go(func() error {
			parsed, _ := shell.Parse(name, []byte(strings.Join(w.files[name].lines, "\n")+"\n")) // Its errors are known.
			lines := secret.Lines(parsed)
			for _, f := range quoting {
				f.Source.Excerpt = excerpt(linesAt(lines, w.sites[f.ID]))
			}
			return nil
		})
	}
	_ = group.Wait() // None returns an error.
}

func linesAt(lines []string, at rule.Site) []string {
	end := min(at.End, len(lines))
	return lines[min(at.Line-1, end):end]
}

func excerpt(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	margin := lines[0][:len(lines[0])-len(strings.TrimLeft(lines[0], " \t"))]
	var shown []string
	for _, line := range lines[:min(len(lines), excerptLines)] {
		shown = append(shown, clip(strings.TrimPrefix(line, margin)))
	}
	if len(lines) > excerptLines {
		shown = append(shown, "...")
	}
	return strings.Join(shown, "\n")
}

func clip(line string) string {
	if len(line) <= excerptWidth {
		return line
	}
	end := excerptWidth
	for end > 0 && !utf8.RuneStart(line[end]) {
		end--
	}
	return line[:end] + "..."
}
