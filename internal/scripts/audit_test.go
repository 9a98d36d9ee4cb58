package scripts

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

// tree writes an archive's files to a new directory, which is in no repository.
func tree(t *testing.T, archive string) string {
	t.Helper()
	box := testenv.New(t)
	box.Enter()
	dir := filepath.Dir(box.Write("project/README.md", ""))
	for _, f := range txtar.Parse([]byte(archive)).Files {
		write(t, dir, f.Name, string(f.Data))
	}
	return dir
}

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
}

func runGit(t *testing.T, dir string, args ...string) {
	t.Helper()
	if _, err := git.Run(git.Command(t.Context(), dir, args...)); err != nil {
		t.Fatal(err)
	}
}

func audit(t *testing.T, opts Options) *report.Report {
	t.Helper()
	r, err := Audit(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// placesOf returns each place of a habit, and otherwise the finding's own.
func placesOf(f report.Finding) []report.Place {
	if f.Details[idsDetail] != "" {
		return f.Source.Places
	}
	return []report.Place{{Target: f.Target, Line: f.Line}}
}

func wantFindings(t *testing.T, r *report.Report, want ...string) {
	t.Helper()
	var got []string
	for _, f := range r.Findings {
		for _, at := range placesOf(f) {
			got = append(got, fmt.Sprintf("%s:%d %s", at.Target, at.Line, f.Rule))
		}
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func noted(r *report.Report, reason string) bool {
	return slices.ContainsFunc(r.Fine, func(n report.Note) bool { return n.Reason == reason })
}

func TestLauncher(t *testing.T) {
	archive, err := os.ReadFile("testdata/launcher.txtar")
	if err != nil {
		t.Fatal(err)
	}
	var want []string
	for _, f := range txtar.Parse(archive).Files {
		for i, line := range strings.Split(string(f.Data), "\n") {
			if _, rule, ok := strings.Cut(line, " #! "); ok {
				want = append(want, fmt.Sprintf("%s:%d %s", f.Name, i+1, rule))
			}
		}
	}
	dir := tree(t, string(archive))
	plain := audit(t, Options{Dir: dir})
	wantFindings(t, plain, want...)
	sleep := report.Note{Kind: Kind, Rule: "bounded-poll", Target: "skills/create/create", Line: 30, Reason: "a bounded poll that checks every 0.2 s"}
	if len(plain.Errors) > 0 || !slices.Contains(plain.Fine, sleep) || noted(plain, "nothing found") {
		t.Errorf("errors %v, notes %v", plain.Errors, plain.Fine)
	}

	runGit(t, dir, "init", "-q")
	wantFindings(t, audit(t, Options{Dir: filepath.Join(dir, "skills/stop")}), want...)
}

const masked = "export a=$(b)\n"

func TestPaths(t *testing.T) {
	dir := tree(t, "-- .gitignore --\nout/\n*.gen.sh\n")
	for _, name := range []string{"a.sh", "sub/b.sh", "sub/c.txt", "out/d.sh", "only/e.gen.sh", "kept.gen.sh", "gone.sh"} {
		write(t, dir, name, masked)
	}
	runGit(t, dir, "init", "-q")
	runGit(t, dir, "add", "-f", "kept.gen.sh", "gone.sh")
	if err := errors.Join(os.Remove(dir+"/gone.sh"), os.Symlink("a.sh", dir+"/link.sh"), syscall.Mkfifo(dir+"/out/pipe.sh", 0o600)); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ from, paths, want string }{
		{dir, "", "a.sh sub/b.sh kept.gen.sh"},
		{dir + "/sub", ". b.sh", "sub/b.sh"},
		{dir, "sub sub/c.txt", "sub/b.sh sub/c.txt"},
		{dir, "out", "out/d.sh"},
		{dir, "only", ""},
		{dir, "link.sh", "a.sh"},
		{t.TempDir(), dir + "/sub", "sub/b.sh"},
	} {
		var want []string
		for name := range strings.FieldsSeq(c.want) {
			want = append(want, name+":1 masked-status")
		}
		r := audit(t, Options{Dir: c.from, Paths: strings.Fields(c.paths)})
		if wantFindings(t, r, want...); len(r.Errors) > 0 {
			t.Errorf("%s: %v", c.paths, r.Errors)
		}
	}
	for _, bad := range []string{"missing", ""} {
		if _, err := Audit(t.Context(), Options{Dir: dir, Paths: []string{bad}}); fault.Status(err) != fault.StatusUsage {
			t.Errorf("path %q gave %v", bad, err)
		}
	}
}

func TestGitignoreAgreesWithGit(t *testing.T) {
	dir := tree(t, "")
	write(t, dir, ".gitignore", "\ufeff# c\r\n/top.sh\r\nany.sh \r\nd/\r\nx/**/y.sh\r\n[!k]q.sh\r\nall/**\r\n!all/back.sh\r\n\\#h.sh\r\n")
	write(t, dir, "sub/.gitignore", "!any.sh\n/own.sh\n")
	for name := range strings.FieldsSeq("top.sh sub/top.sh any.sh x/any.sh sub/any.sh d/a.sh sub/d/a.sh x/y.sh x/a/b/y.sh sub/x/y.sh " +
		"kq.sh aq.sh all/a.sh all/back.sh #h.sh own.sh sub/own.sh sub/in/own.sh") {
		write(t, dir, name, masked)
	}
	var ours []string
	for _, at := range placesOf(audit(t, Options{Dir: dir}).Findings[0]) {
		ours = append(ours, at.Target+":1 masked-status")
	}
	runGit(t, dir, "init", "-q")
	if wantFindings(t, audit(t, Options{Dir: dir}), ours...); len(ours) != 7 {
		t.Errorf("kept %q, want 7 files", ours)
	}
}

func TestBadFilesAreNamedAndTheRestAudited(t *testing.T) {
	dir := tree(t, "-- broken.sh --\na\nif b; then\n-- good.sh --\n"+masked)
	write(t, dir, "huge.sh", strings.Repeat("# padding\n", 440_000))
	write(t, dir, "deep.sh", strings.Repeat("$(", 200_000))
	write(t, dir, "binary", strings.Repeat("\x00\xff", 1<<20))
	r := audit(t, Options{Dir: dir})
	wantFindings(t, r, "good.sh:1 masked-status")
	want := []string{"broken.sh:2: does not parse", "deep.sh:1: is nested over", "huge.sh: is over the limit"}
	if !slices.EqualFunc(r.Errors, want, func(e report.Error, start string) bool { return strings.HasPrefix(e.Message, start) }) {
		t.Errorf("got %v, want %q", r.Errors, want)
	}
}

func TestIgnoreComments(t *testing.T) {
	r := audit(t, Options{Dir: tree(t, `-- a.sh --
export a=$(b) # janitor:ignore masked-status
export b=$(b)
# janitor:ignore sourced-env, masked-status -- both are meant
# shellcheck disable=SC2155
export c=$(b); . .env
export d=$(b) # janitor:ignore busy-wait
export e=$(echo "# janitor:ignore masked-status")
export f=$(b) # janitor:ignore masked
until a; do
  sleep 1 # janitor:ignore busy-wait
done
python3 <<EOF
try: a()
except: pass  # janitor:ignore swallowed-exception
EOF
`)})
	wantFindings(t, r, "a.sh:2 masked-status", "a.sh:6 masked-status", "a.sh:7 masked-status", "a.sh:8 masked-status")
	for place, reason := range r.Findings[0].Details {
		if strings.Contains(reason, "names no rule") != (place == "a.sh:8") || r.Findings[0].Details["a.sh:8"] == "" {
			t.Errorf("%s: %s", place, reason)
		}
	}
	if !noted(r, "5 findings silenced by a comment") {
		t.Errorf("notes: %v", r.Fine)
	}
}

const repeatedCase = "case $1 in\n  *-claude) agent=claude-code ;;\n  *-hermes) agent=hermes-agent ;;\n  *) agent=unknown ;;\nesac\n"

func TestIgnoringOneCopy(t *testing.T) {
	ignoredCopy := "# janitor:ignore duplicate-block\n" + repeatedCase
	dir := tree(t, "-- a.sh --\n"+ignoredCopy+"-- b.sh --\n"+repeatedCase)
	wantFindings(t, audit(t, Options{Dir: dir}))
	write(t, dir, "c.sh", repeatedCase)
	wantFindings(t, audit(t, Options{Dir: dir}), "b.sh:1 duplicate-block")
}

func TestBaselineOutlastsEdits(t *testing.T) {
	dir := tree(t, "-- a.sh --\n"+masked+"f() {\n"+masked+"}\n-- b.sh --\n"+repeatedCase+"-- c.sh --\n"+repeatedCase+"-- d.sh --\n"+repeatedCase)
	var saved strings.Builder
	if err := audit(t, Options{Dir: dir}).Write(&saved, report.Options{Format: report.JSON}); err != nil {
		t.Fatal(err)
	}
	write(t, dir, "base.json", "\ufeff"+strings.ReplaceAll(saved.String(), "\n", "\r\n"))
	opts := Options{Dir: dir, Baseline: dir + "/base.json"}

	write(t, dir, "a.sh", "#!/bin/sh\r\n\r\nf() {\r\n\texport  a=$(b) # why\r\n}\r\n"+masked)
	write(t, dir, "b.sh", "")
	r := audit(t, opts)
	if wantFindings(t, r); !noted(r, "3 findings already in the baseline") {
		t.Errorf("notes: %v", r.Fine)
	}

	write(t, dir, "a.sh", "g() {\n"+masked+"}\n"+masked+masked)
	write(t, dir, "e.sh", repeatedCase)
	write(t, dir, "f.sh", repeatedCase)
	wantFindings(t, audit(t, opts), "a.sh:2 masked-status", "a.sh:5 masked-status", "c.sh:1 duplicate-block")
}

// Users keep baselines in their repositories, so an ID must never change.
func TestSavedBaselineStillApplies(t *testing.T) {
	archive, err := os.ReadFile("testdata/launcher.txtar")
	baseline, absErr := filepath.Abs("testdata/formats/baseline-1.json")
	if err := errors.Join(err, absErr); err != nil {
		t.Fatal(err)
	}
	dir := tree(t, string(archive))
	// These are for rules that are younger than the baseline.
	for _, name := range []string{"retire/retire.sh", "retire/watch.sh", "batch/batch.sh", "finish/finish.sh"} {
		write(t, dir, "skills/"+name, "")
	}
	r := audit(t, Options{Dir: dir, Baseline: baseline})
	if wantFindings(t, r); !noted(r, "19 findings already in the baseline") {
		t.Errorf("notes: %v", r.Fine)
	}
}

func TestBadBaselines(t *testing.T) {
	dir := tree(t, "-- empty --\n-- sarif --\n{\"version\":\"2.1.0\"}\n-- newer --\n{\"schema\":2,\"findings\":7}\n")
	for name, want := range map[string]string{"missing": "no such file", "empty": "not a JSON report", "sarif": "not a JSON report", "newer": "schema 2"} {
		_, err := Audit(t.Context(), Options{Dir: dir, Baseline: dir + "/" + name})
		if fault.Status(err) != fault.StatusUsage || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "--format json") {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}

func TestCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Audit(ctx, Options{Dir: tree(t, "-- a.sh --\n"+masked)}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func FuzzBaseline(f *testing.F) {
	f.Add(`{"schema":1,"findings":[{"id":"a","source":{"places":[{"line":1}]}}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		if known, err := parseBaseline([]byte(text)); (known == nil) == (err == nil) {
			t.Errorf("got %v and %v", known, err)
		}
	})
}

func TestARuleThatIsGoneMayStillBeNamed(t *testing.T) {
	dir := tree(t, `-- a.sh --
ssh host # janitor:ignore stolen-input
export a=$(ssh host) # janitor:ignore stolen-input, masked-status
export b=$(ssh host)
-- base.json --
{"schema": 1, "findings": [{"id": "0123456789abcdef", "rule": "stolen-input", "target": "a.sh", "line": 3}]}
`)
	wantFindings(t, audit(t, Options{Dir: dir, Baseline: dir + "/base.json"}), "a.sh:3 masked-status")
}
