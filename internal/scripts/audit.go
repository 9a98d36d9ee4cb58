// Package scripts audits shell scripts and skills for the faults that make
// runs leak. It finds the files, applies the rules, and turns their faults into
// a report. It may import its own subpackages, git, fsx, fault, human and report.
package scripts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/rules"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// Kind is the kind of every finding of this audit.
const Kind = "scripts"

// Options say what to audit. Paths are relative to Dir.
type Options struct {
	Dir      string
	Paths    []string
	Baseline string
}

// audited is what is kept of a file once its syntax tree has gone.
type audited struct {
	name    string
	aside   bool
	depth   int
	lines   []string
	ignores ignores
	// selfTests are the parts of a working script that stand aside.
	selfTests []span
	// names lists the scripts that it mentions, and retired is set for a skill that says it is deprecated.
	names   []string
	retired bool
	// dispatches is set if it may call any function, by a name from outside.
	dispatches bool
	// standsAlone is set if it is only ever run, so that nobody calls its functions by hand.
	standsAlone bool
	// checked is false if it does not parse.
	checked bool
	result  rule.Result
	// errs say why it could not be read or audited, and unparsed which of its code does not parse.
	errs, unparsed []error
}

// Audit reads the scripts and reports their faults. A file that cannot be read
// is named in the report's errors, and the rest are still audited.
func Audit(ctx context.Context, opts Options) (*report.Report, error) {
	known, err := readBaseline(ctx, opts.Baseline)
	if err != nil {
		return nil, err
	}
	found, err := discover(ctx, opts.Dir, opts.Paths)
	if err != nil {
		return nil, err
	}
	run := rule.NewRun(rules.All(), len(found.files))
	files := make([]*audited, len(found.files))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, c := range found.files {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			files[i] = check(run, i, c)
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	files = slices.DeleteFunc(files, func(f *audited) bool { return f == nil })
	r := assemble(run, files, known, found.vendored, len(opts.Paths) == 0)
	for _, err := range found.errs {
		r.Errors = append(r.Errors, report.Error{Kind: Kind, Message: err.Error()})
	}
	return r, nil
}

// check audits one file. It returns nil for one that is no script.
func check(run *rule.Run, number int, c candidate) (file *audited) {
	file = &audited{name: c.name, aside: c.standing == aside, depth: c.depth}
	defer func() {
		// The parser meets anything at all here, and one file must not cost the whole audit.
		if cause := recover(); cause != nil {
			file.errs = append(file.errs, fmt.Errorf("%s: could not be audited: %v", c.name, cause))
		}
	}()
	data, err := c.read()
	if errors.Is(err, errNoScript) || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		file.errs = []error{unreadable(c.name, err)}
		return file
	}
	parsed, errs := shell.Parse(c.name, data)
	file.unparsed, file.lines = errs, parsed.Lines
	file.names, file.retired = scriptsNamed(parsed.Lines), parsed.Skill && deprecated(parsed.Lines)
	if len(errs) == 0 || len(parsed.Scripts) > 0 && len(parsed.Scripts[0].Stmts) > 0 {
		file.checked, file.ignores = true, readIgnores(parsed)
		file.dispatches, file.standsAlone = dispatches(parsed), standsAlone(parsed)
		if c.judgedByText() {
			if file.aside = isTest(parsed); !file.aside {
				file.selfTests = selfTests(parsed)
			}
		}
		file.result = run.Check(number, parsed)
	}
	return file
}

func unreadable(name string, err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	return fmt.Errorf("%s: cannot be read: %w", name, err)
}

func assemble(run *rule.Run, files []*audited, known baseline, vendored int, whole bool) *report.Report {
	r := &report.Report{Kinds: []string{Kind}, About: map[string]report.About{Kind: {Method: method}}}
	retire(files)
	w := newWriter(run.Rules, files)
	all := run.Conclude(w.standsAside)
	read, lines, broken := 0, 0, 0
	for _, f := range files {
		all.Faults = append(all.Faults, f.result.Faults...)
		all.Fine = append(all.Fine, f.result.Fine...)
		// Tests keep broken scripts on purpose, and nobody mends an archive.
		if !f.aside {
			f.errs = append(f.unparsed, f.errs...)
		} else if len(f.unparsed) > 0 {
			broken++
		}
		for _, err := range f.errs {
			r.Errors = append(r.Errors, report.Error{Kind: Kind, Message: err.Error()})
		}
		if f.checked {
			read, lines = read+1, lines+len(f.lines)
		}
	}
	slices.SortStableFunc(all.Faults, func(a, b rule.Fault) int {
		return cmp.Or(strings.Compare(a.Sites[0].Path, b.Sites[0].Path), a.Sites[0].Line-b.Sites[0].Line, strings.Compare(a.Key, b.Key))
	})
	if whole && !slices.ContainsFunc(files, func(f *audited) bool { return f.lines == nil }) {
		lowerUncalled(all.Faults, w.files)
	}
	t := w.findings(all.Faults, known)
	r.Findings = t.fold(run.Rules, inUse(files))
	w.quote(r.Findings)

	note := func(name, reason string) {
		r.Fine = append(r.Fine, report.Note{Kind: Kind, Rule: name, Reason: reason})
	}
	count := func(name string, n int, noun, what string) {
		if n > 0 {
			note(name, human.Count(n, noun)+" "+what)
		}
	}
	note("files", fmt.Sprintf("read %s, %s", human.Count(read, "file"), human.Count(lines, "line")))
	count("vendored", vendored, "script", "in vendored directories not read: name one with --path")
	count("aside", t.minor, "info finding", "in tests, examples and archives left out: name them with --path")
	count("unparsed", broken, "file", "in tests, examples and archives could not be parsed whole: name them with --path")
	count("ignored", t.ignored, "finding", "silenced by a comment")
	count("baseline", t.old, "finding", "already in the baseline")
	for _, each := range run.Rules {
		if read > 0 && !t.fired[each.Name] {
			note(each.Name, "nothing found")
		}
	}
	for _, sleep := range all.Fine {
		at := sleep.Sites[0]
		r.Fine = append(r.Fine, report.Note{Kind: Kind, Rule: "bounded-poll", Target: at.Path, Line: at.Line, Reason: sleep.Reason})
	}
	return r
}

const method = "Scripts were parsed and not run, so comments and strings raise nothing, and what depends on a caller " +
	"or on the environment can be misjudged. `# janitor:ignore RULE` silences a finding that is wrong."
