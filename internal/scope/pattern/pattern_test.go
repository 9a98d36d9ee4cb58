package pattern

import (
	"flag"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func setOf(patterns ...Pattern) *Set {
	var s Set
	for _, p := range patterns {
		s.Add(p)
	}
	return &s
}

func TestPlanned(t *testing.T) {
	for _, c := range []struct{ entry, shown, in, out string }{
		{"src/auth/login.py", "src/auth/*", "src/auth/x src/auth/a/b/c", "src/auth src/authz/x src/x"},
		{"./src//a.py", "src/*", "src/b", "a.py"},
		{"Makefile", "Makefile", "Makefile", "makefile a/Makefile Makefile/x README"},
		{"docs/", "docs/*", "docs/a/b", "docs README"},
		{"dir/**", "dir/**", "dir/a dir/a/b", "dir dirt/a"},
		{"src/*.py", "src/*.py", "src/a.py src/a/b.py", "src/a.go a.py"},
		{"src/**/t.py", "src/**/t.py", "src/t.py src/a/b/t.py", "src/at.py"},
		{"src/[ab].py", "src/[ab].py", "src/a.py src/[ab].py", "src/c.py"},
		{"app/[id]/page.tsx", "app/[id]/page.tsx", "app/[id]/page.tsx app/[id]/x", "app/x app/i/x"},
		{"[]a]?", "[]a]?", "]é a\xff", "a b1"},
		{"a..b", "a..b", "a..b", "a.b"},
		{strings.Repeat("*a", 200) + "b", strings.Repeat("*a", 200) + "b", strings.Repeat("a", 400) + "b", strings.Repeat("a", 199) + "b"},
	} {
		p, err := Planned(c.entry)
		if err != nil || p.String() != c.shown {
			t.Fatalf("%s is %q (%v), want %q", c.entry, p, err, c.shown)
		}
		for want, names := range map[bool]string{true: c.in, false: c.out} {
			for name := range strings.FieldsSeq(names) {
				if setOf(p).Covers(name) != want {
					t.Errorf("%s covers %q: want %v", c.entry, name, want)
				}
			}
		}
	}
}

func TestRefused(t *testing.T) {
	for _, text := range []string{"", ".", "/etc", "..", "a/../b", "a\x00", "[", "a[", "[]", "[!]", "[z-a]", strings.Repeat("é", 513)} {
		if p, err := Planned(text); err == nil {
			t.Errorf("%q was read as %s", text, p)
		}
	}
	if _, err := Planned(strings.Repeat("é", 512)); err != nil {
		t.Error(err)
	}
}

func check(t *testing.T, property func(*rapid.T)) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		_ = flag.Set("rapid.seed", "1")
	}
	rapid.Check(t, property)
}

func paths() *rapid.Generator[string] {
	return rapid.StringMatching(`[abé\n]{1,3}(/[abé]{1,2}){0,3}`)
}

func globs() *rapid.Generator[string] {
	return rapid.StringMatching(`(\*\*/)?([abé*?]|\[!?a-b\]){1,3}(/(\*\*/)?([abé*?]|\[!?é\]){1,2}){0,2}`)
}

// reference is the documented meaning of a glob, as a regular expression.
func reference(glob string) *regexp.Regexp {
	parts := strings.SplitAfter(glob, "/")
	for i, part := range parts {
		if parts[i] = strings.NewReplacer("*", ".*", "?", ".", "[!", "[^").Replace(part); part == "**/" {
			parts[i] = "(.*/)?"
		}
	}
	if !strings.ContainsAny(glob, wildcards) {
		parts = append(parts, "(/.*)?")
	}
	return regexp.MustCompile(`(?s)^` + strings.Join(parts, "") + `$`)
}

func TestSetAgreesWithRegularExpressions(t *testing.T) {
	check(t, func(t *rapid.T) {
		var (
			set  Set
			want []*regexp.Regexp
		)
		for _, text := range rapid.SliceOfN(globs(), 1, 4).Draw(t, "globs") {
			p, err := Parse(text)
			if err != nil {
				t.Fatal(err)
			}
			set.Add(p)
			want = append(want, reference(text))
		}
		for _, name := range rapid.SliceOfN(paths(), 60, 60).Draw(t, "names") {
			if got := set.Covers(name); got != slices.ContainsFunc(want, func(re *regexp.Regexp) bool { return re.MatchString(name) }) {
				t.Fatalf("%q: got %v", name, got)
			}
		}
	})
}

func TestFileAllowsItsDirectoryAndApprovalItselfAlone(t *testing.T) {
	check(t, func(t *rapid.T) {
		file, odd := paths().Draw(t, "file"), globs().Draw(t, "odd name")
		p, _ := Planned(file)
		dir := file[:strings.LastIndex(file, "/")+1]
		for _, name := range append(rapid.SliceOfN(paths(), 30, 30).Draw(t, "names"), file, odd, dir+"x/y") {
			if got := setOf(p).Covers(name); got != (name == file || dir != "" && strings.HasPrefix(name, dir)) {
				t.Fatalf("the plan covers %q: %v", name, got)
			}
			if got := setOf(Exact(odd)).Covers(name); got != (name == odd) {
				t.Fatalf("the approval covers %q: %v", name, got)
			}
		}
	})
}

func FuzzPlanned(f *testing.F) {
	for _, seed := range []string{"src/a.py", "**/[!a-c]?*", "[]]", "a/", "\xff*\xc3"} {
		f.Add(seed, "src/é")
	}
	f.Fuzz(func(t *testing.T, text, name string) {
		p, err := Planned(text)
		if err != nil {
			return
		}
		set := setOf(p)
		set.Covers(name)
		if clean, _ := Clean(text); !strings.HasSuffix(text, "/") && !set.Covers(clean) {
			t.Errorf("%q does not cover itself", text)
		}
	})
}
