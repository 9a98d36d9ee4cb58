package rule

import (
	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/shell"
)

// survey is a rule's work across files.
type survey struct {
	gather   func(file int, f *shell.File)
	conclude func(*Pass)
}

// Across keeps a few facts about each file, so that its syntax tree can go,
// and concludes from all of them.
func Across[Facts any](gather func(*shell.File) Facts, conclude func(*Pass, []Facts)) func(int) survey {
	return func(files int) survey {
		kept := make([]Facts, files)
		return survey{
			gather:   func(file int, f *shell.File) { kept[file] = gather(f) },
			conclude: func(p *Pass) { conclude(p, kept) },
		}
	}
}

// Run applies every rule to a fixed number of files.
type Run struct {
	Rules   []*Rule
	surveys []survey
}

// NewRun prepares to check files numbered from 0.
func NewRun(rules []*Rule, files int) *Run {
	r := &Run{Rules: rules}
	r.surveys = make([]survey, len(r.Rules))
	for i, rule := range r.Rules {
		if rule.Across != nil {
			r.surveys[i] = rule.Across(files)
		}
	}
	return r
}

// Check finds the faults within one file. Different files may be checked at once.
func (r *Run) Check(number int, f *shell.File) Result {
	p := Pass{Result: &Result{}, Cache: facts.NewCache()}
	for i, rule := range r.Rules {
		p.Rule = rule
		if rule.Script != nil {
			for _, s := range f.Scripts {
				rule.Script(&p, s)
			}
		}
		if rule.Python != nil {
			for _, py := range f.Python {
				rule.Python(&p, py)
			}
		}
		if rule.Across != nil {
			r.surveys[i].gather(number, f)
		}
	}
	return *p.Result
}

// Conclude finds the faults that span files, once all have been checked. aside is as in Pass.
func (r *Run) Conclude(aside func(Site) bool) Result {
	p := Pass{Result: &Result{}, Aside: aside}
	for i, rule := range r.Rules {
		if p.Rule = rule; rule.Across != nil {
			r.surveys[i].conclude(&p)
		}
	}
	return *p.Result
}
