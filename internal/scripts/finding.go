package scripts

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/report"
)

// asideLead opens the reason of a finding that is not in the project's working code.
const asideLead = "in a test, example or archive: "

// writer turns faults into findings. It must get them in source order.
type writer struct {
	files     map[string]*audited
	ruleNames []string
	// twins counts the findings so far that nothing but their order tells apart.
	twins map[string]int
	// sites has the lines of each finding, by its ID.
	sites map[string]rule.Site
}

func newWriter(all []*rule.Rule, files []*audited) *writer {
	w := &writer{files: map[string]*audited{}, twins: map[string]int{}, sites: map[string]rule.Site{}}
	for _, f := range files {
		w.files[f.name] = f
	}
	for _, r := range all {
		w.ruleNames = append(w.ruleNames, r.Name)
	}
	return w
}

// tally is the findings to report, and the counts of those left out.
type tally struct {
	habits
	fired               map[string]bool
	ignored, old, minor int
}

func (w *writer) findings(faults []rule.Fault, known baseline) *tally {
	t := &tally{habits: habits{}, fired: map[string]bool{}}
	for _, fault := range faults {
		t.fired[fault.Rule.Name] = true
		aside := w.aside(fault)
		switch f, ok := w.finding(fault); {
		case !ok:
			t.ignored++
		case known.has(&f):
			t.old++
		case f.Severity == report.Info && aside:
			t.minor++
		default:
			t.add(f, fault, aside)
		}
	}
	return t
}

// finding is false for a fault that comments have silenced.
func (w *writer) finding(fault rule.Fault) (report.Finding, bool) {
	broken := fault.Rule
	sites := slices.DeleteFunc(slices.Clone(fault.Sites), func(s rule.Site) bool {
		return slices.Contains(w.files[s.Path].ignores.at(s), broken.Name)
	})
	if len(sites) < min(2, len(fault.Sites)) {
		return report.Finding{}, false
	}
	at, file := sites[0], w.files[sites[0].Path]
	f := report.Finding{
		ID: w.fingerprint(fault, at), Kind: Kind, Rule: broken.Name, Target: at.Path, Line: at.Line,
		Severity: fault.Severity, Effort: broken.Effort, Reason: fault.Reason, Fix: broken.Fix,
		Source: &report.Source{Area: broken.Area, Impact: broken.Impact},
	}
	w.sites[f.ID] = at
	if fault.Fix != "" {
		f.Fix = fault.Fix
	}
	if len(sites) > 1 {
		for _, s := range sites {
			f.Source.Places = append(f.Source.Places, report.Place{Target: s.Path, Line: s.Line})
		}
		f.Reason += elsewhere(f.Source.Places[1:])
	}
	f.Reason += misspelt(file.ignores.at(at), broken.Name, w.ruleNames)
	return f, true
}

// aside reports whether a fault would be none without the tests, examples and archives. A repeat takes two places.
func (w *writer) aside(fault rule.Fault) bool {
	working := slices.DeleteFunc(slices.Clone(fault.Sites), w.standsAside)
	return len(working) < min(2, len(fault.Sites))
}

// standsAside reports whether a place is in a test, an example or an archive.
func (w *writer) standsAside(s rule.Site) bool {
	file := w.files[s.Path]
	return file.aside || slices.ContainsFunc(file.selfTests, func(part span) bool { return part.holds(s.Line) })
}

// fingerprint names a finding by what it says and not by its line, so that it
// survives edits elsewhere, a new indentation and a new comment.
func (w *writer) fingerprint(fault rule.Fault, at rule.Site) string {
	parts := []string{fault.Rule.Name, fault.Key}
	if fault.Key == "" {
		parts = append(parts, at.Path, at.Func)
		if lines := linesAt(w.files[at.Path].lines, at); len(lines) > 0 {
			code, _, _ := strings.Cut(strings.Join(strings.Fields(clip(lines[0])), " "), " #")
			parts = append(parts, code)
		}
	}
	key := strings.Join(parts, "\x00")
	w.twins[key]++
	sum := sha256.Sum256([]byte(key + "\x00" + strconv.Itoa(w.twins[key])))
	return hex.EncodeToString(sum[:8])
}

func elsewhere(others []report.Place) string {
	const named = 5
	var places []string
	for _, s := range others[:min(len(others), named)] {
		places = append(places, s.Target+":"+strconv.Itoa(s.Line))
	}
	text := ": also at " + strings.Join(places, ", ")
	if len(others) > named {
		text += fmt.Sprintf(" and %d more", len(others)-named)
	}
	return text
}
