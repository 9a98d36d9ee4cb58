package ignore

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Library(m) }

func TestAgreesWithCheckIgnore(t *testing.T) {
	lists := [][]string{
		{"[!a]"}, {"[^a]"}, {"[]a]"}, {"[!]]"}, {"[a-]"}, {"[-a]"}, {"[a-c-]"}, {`[\]]`}, {"[a"}, {`\[!a]`}, {"[[:digit:]]"}, {"[![:alpha:]]"},
		{"[[:punct:]]"}, {"[[:xdigit:]]"}, {"[[:bogus:]]"}, {"[é]?"}, {"?"}, {"??"}, {"#a"}, {`\#a`}, {`\!`}, {"*", "!!"}, {"a  "}, {`a\ `}, {`a\  `}, {`a\`},
		{`\**`}, {"a**b"}, {"***"}, {"**/"}, {"/**"}, {"a/**"}, {"a/**/"}, {"a/***/b"}, {"**/a/b"}, {"a/**/a/b"}, {"a//b"}, {"/"}, {"!"}, {""},
		{"a", "!a/b"}, {"a/*", "!a/b"}, {"*", "!*/", "!ab"}, {"b", "!a"}, {"**/a/**/b/**/ab"},
	}
	random := rand.New(rand.NewPCG(1, 0))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	for range 300 {
		lines := make([]string, 1+random.IntN(3))
		for i := range lines {
			parts := make([]string, 1+random.IntN(3))
			for j := range parts {
				parts[j] = pick("a", "b", "ab", "*", "**", "?", "a*", "[!a]", "[a-b]")
			}
			lines[i] = pick("", "", "!") + pick("", "", "/") + strings.Join(parts, "/") + pick("", "", "/")
		}
		lists = append(lists, lines)
	}
	files := []string{"ab", "c", "1", "!", "]", "-", "é", "#a", "a ", "*x", "[!a]", "a/ab", "a/c", "b/ab", "a/a/b", "a/a/a/b/ab", "a/b/a/b", "b/a/c/b/ab"}

	// Each list is the .gitignore of a directory of its own, so that one git judges them all.
	r := testenv.New(t).Repo("repo")
	r.Git("config", "core.ignoreCase", "false")
	var patterns Patterns
	var input strings.Builder
	got, listOf := map[string]bool{}, map[string][]string{}
	for i, lines := range lists {
		top := fmt.Sprint(i)
		r.Write(top+"/.gitignore", strings.Join(lines, "\n")+"\n")
		var err error
		patterns, err = patterns.With(top, lines)
		r.Must(err)
		for _, file := range files {
			r.Write(top+"/"+file, "")
			for name, isDir := top+"/"+file, false; name != top; name, isDir = path.Dir(name), true {
				got[name], listOf[name] = patterns.Match(name, isDir), lines
				input.WriteString(name + "\x00")
			}
		}
	}
	want := map[string]bool{}
	for name := range strings.SplitSeq(r.Feed(input.String(), "git", "check-ignore", "-z", "--stdin").Exits(0).Stdout, "\x00") {
		want[name] = true
	}
	for name := range got {
		if got[name] != want[name] {
			t.Errorf("%q on %q: got %v, and git says %v", listOf[name], name, got[name], want[name])
		}
	}
}

func TestTooManyLines(t *testing.T) {
	if _, err := Patterns(nil).With("", make([]string, maxLines+1)); !errors.Is(err, fsx.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func FuzzTheLastLineDecides(f *testing.F) {
	f.Add("a/**/[!b-d]\n[[:alpha:]", "a/b/c")
	f.Add("**/**/\\\n![\\", "a")
	f.Fuzz(func(t *testing.T, text, name string) {
		if p, err := Patterns(nil).With("", strings.Split(text+"\n!*", "\n")); err == nil && p.Match(name, true) {
			t.Errorf("%q ignores %q", text, name)
		}
	})
}
