package rules

import "github.com/janitor/janitor/report"

// Odds is how often a form of a fault is worth fixing. docs/scripts.md has the samples.
type Odds int

// Only a form that is Usually worth fixing, about three times in four or more, may be high or medium.
const (
	Seldom    Odds = iota
	Sometimes      // a quarter of the time or more
	Often          // half of the time or more
	Mostly         // two times in three or more, of at least six
	Usually
)

func (r *Rule) odds() Odds {
	if r.Severity.AtLeast(report.Medium) {
		return Usually
	}
	return r.Odds
}

func (f *Fault) atMost(severity report.Severity) *Fault {
	if f.Severity.AtLeast(severity) {
		f.Severity = severity
	}
	return f
}

// low marks a form that is worth fixing too rarely for medium.
func (f *Fault) low(odds Odds) *Fault {
	f.atMost(report.Low).Odds = min(f.Odds, odds)
	return f
}

func (f *Fault) lowIf(lesser bool, odds Odds) *Fault {
	if lesser {
		f.low(odds)
	}
	return f
}

// mildIf marks a form that is real but seldom bites.
func (f *Fault) mildIf(mild bool) *Fault { return f.lowIf(mild, Seldom) }

// noiseIf marks a form that is hardly ever worth a change.
func (f *Fault) noiseIf(noise bool) *Fault {
	if noise {
		f.atMost(report.Info).Odds = Seldom
	}
	return f
}
