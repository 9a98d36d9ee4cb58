// Package scope keeps an agent's changes inside the files that were planned for
// its task. It decides which contract holds, and checks work trees and pushes
// against it. It imports its subpackages, kind, report and plumbing.
package scope

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/scope/contract"
	"github.com/janitor/janitor/internal/scope/ledger"
	"github.com/janitor/janitor/internal/scope/pattern"
	"github.com/janitor/janitor/internal/store"
)

// coder is the only role that is restricted.
const coder = "coder"

// Options say whose scope is meant. The zero value finds everything by itself.
type Options struct {
	Contract, Phase, Role string
	Allow                 []string
	// Base is the branch that the work will be merged into.
	Base string
}

func (o Options) role() string {
	return strings.ToLower(cmp.Or(strings.TrimSpace(o.Role), strings.TrimSpace(os.Getenv("EGG_AGENT_ROLE")), coder))
}

// Allowed is a pattern and the places that it comes from.
type Allowed struct {
	Pattern string   `json:"pattern"`
	Sources []string `json:"sources"`
}

// Scope is the files that may be changed.
type Scope struct {
	// Contract is a path in the repository, an absolute one outside it, or empty.
	Contract, Phase, Role string
	// Unrestricted says why every file may be changed, or is empty.
	Unrestricted string

	sources map[string][]string
	set     pattern.Set
	// anchor is the agent's own file of notes, if it has one.
	anchor string
}

// build makes the scope of a contract, which is nil if there is none.
func (p *Project) build(doc *document) (*Scope, error) {
	s := &Scope{Role: p.opts.role(), sources: map[string][]string{}, Unrestricted: "there is no contract in " + contract.Dir}
	if id := p.variable("AGENT_ANCHOR_ID"); id != "" {
		s.anchor = contract.Anchors + id + ".json"
	}
	if doc != nil {
		if err := s.plan(doc, cmp.Or(p.opts.Phase, p.variable("EGG_SLICE_ID"))); err != nil {
			return nil, fault.Usage("%s: %w. Until that is mended the scope is unknown, and nothing passes", doc.place, err)
		}
	}
	for _, allowed := range p.allow {
		s.add(allowed, "--allow")
	}
	if s.Role != coder {
		s.Unrestricted, s.sources = fmt.Sprintf("the role is %s, and only %s is restricted", s.Role, coder), nil
	}
	if len(s.sources) == 0 {
		return s, nil
	}
	s.Unrestricted = ""
	requests, err := p.ledger().Requests()
	for _, r := range requests {
		if r.State == ledger.Approved && r.Key == s.key(string(r.Path)) {
			s.add(pattern.Exact(string(r.Path)), "approved request "+r.ID)
		}
	}
	return s, err
}

func (s *Scope) plan(doc *document, phase string) error {
	c, err := contract.Parse(doc.data)
	if err != nil {
		return err
	}
	if s.Contract = doc.name; phase == "" && !c.Implementing() {
		s.Unrestricted = fmt.Sprintf("%s is in phase %s, with no slice in progress (name one with --phase)", doc.name, c.Stage)
		return nil
	}
	var entries []contract.Entry
	s.Phase, entries, err = c.Plan(phase)
	s.Unrestricted = doc.name + " lists no files for " + cmp.Or(s.Phase, "any phase")
	for _, e := range entries {
		s.add(e.Pattern, e.Task+": "+e.Written)
	}
	return err
}

func (s *Scope) add(p pattern.Pattern, source string) {
	s.set.Add(p)
	if sources := s.sources[p.String()]; !slices.Contains(sources, source) {
		s.sources[p.String()] = append(sources, source)
	}
}

// Patterns returns what is allowed, sorted.
func (s *Scope) Patterns() []Allowed {
	all := make([]Allowed, 0, len(s.sources))
	for _, text := range slices.Sorted(maps.Keys(s.sources)) {
		all = append(all, Allowed{text, s.sources[text]})
	}
	return all
}

// Protects reports whether no pattern or approval can open the path. Case is
// ignored, as some file systems do.
func (s *Scope) Protects(path string) bool {
	top, _, _ := strings.Cut(path, "/")
	return strings.EqualFold(top, contract.StateDir) && !s.owns(path) || strings.EqualFold(path, s.Contract)
}

// owns reports whether the path is one of those in egg's state that a coder may always write.
func (s *Scope) owns(path string) bool {
	return strings.HasPrefix(path, contract.Outputs) || path == s.anchor
}

// Allows reports whether the path may be changed.
func (s *Scope) Allows(path string) bool {
	return s.Unrestricted != "" || !s.Protects(path) && (s.owns(path) || s.set.Covers(path))
}

func (s *Scope) key(path string) ledger.Key {
	return ledger.Key{Contract: store.Text(s.Contract), Phase: s.Phase, Path: store.Text(path)}
}

// requestArgs is the arguments of janitor that ask for a path under this very
// scope, from the top of the repository.
func (s *Scope) requestArgs(path string) string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	args := "scope request " + word(path)
	if s.Contract != "" {
		args += " --contract " + word(s.Contract)
	}
	if s.Phase != "" {
		args += " --phase " + word(s.Phase)
	}
	return args + " --reason 'why it is needed'"
}

// word quotes for a shell so that the result survives being printed.
func word(text string) string {
	if human.Escape(text) == text {
		return human.Word(text)
	}
	var b strings.Builder
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || c == '\'' || c == '\\' {
			fmt.Fprintf(&b, `\%03o`, c)
		} else {
			b.WriteByte(c)
		}
	}
	return "$'" + b.String() + "'"
}
