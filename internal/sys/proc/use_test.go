package proc

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
)

func TestUsesFindsDirAndOpenFile(t *testing.T) {
	t.Parallel()
	s := testenv.New(t)
	path := s.Write("déjà vu/log", "")
	file, err := os.Open(path)
	s.Must(err)
	cmd := s.With("MARK=here").In("déjà vu").Command("sleep", "3600")
	cmd.Stdin = file
	p := s.Start(cmd)
	s.Must(file.Close())

	var u Use
	s.Eventually("sleep is listed with its environment", func() bool {
		uses, err := Uses(t.Context(), WithFiles)
		s.Must(err)
		u = uses[slices.IndexFunc(uses, func(u Use) bool { return u.PID == cmd.Process.Pid })]
		words, err := u.Words()
		s.Must(err)
		return u.Name == "sleep" && slices.Contains(words, "MARK=here") && slices.Contains(words, "3600")
	})
	if u.Dir != s.Path("déjà vu") || !u.Within(s.Root) || u.Within(s.Path("déjà")) {
		t.Errorf("got %+v", u)
	}
	opener := func() int {
		uses, err := Uses(t.Context(), WithFiles)
		s.Must(err)
		if i := slices.IndexFunc(uses, func(u Use) bool { return slices.Contains(u.Files, path) }); i >= 0 {
			return uses[i].PID
		}
		return 0
	}
	s.Eventually("only sleep has the file open", func() bool { return opener() == u.PID })
	p.KillGroup()
	s.Eventually("nobody has the file open", func() bool { return opener() == 0 })
	if words, err := u.Words(); len(words) > 0 || err != nil {
		t.Errorf("an ended process has words %q, %v", words, err)
	}
}

const lsofSample = "p12\x00R1\x00cgit\x00\nfcwd\x00n/Users/a/d\\xc3\\xa9j\\xc3\\xa0 vu\x00\nftxt\x00n/usr/bin/git\x00\nf3\x00n->0x1f\x00\n" +
	"p13\x00cGoogle Chrome\x00\nfcwd\x00n/\x00\nf4\x00n/tmp/a\\nb\x00\n"

func TestParseLsof(t *testing.T) {
	want := []Use{
		{PID: 12, Parent: 1, Name: "git", Dir: "/Users/a/déjà vu", Files: []string{"/usr/bin/git"}, Given: []string{"/usr/bin/git"}},
		{PID: 13, Name: "Google Chrome", Dir: "/", Files: []string{"/tmp/a\nb"}},
	}
	if got := parseLsof(lsofSample); !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v", got)
	}
}

func FuzzParseLsof(f *testing.F) {
	f.Add(lsofSample)
	f.Add("n/a\x00p\x00p1\x00n/\\")
	f.Fuzz(func(t *testing.T, out string) {
		for _, u := range parseLsof(out) {
			if slices.ContainsFunc(u.Files, func(path string) bool { return !strings.HasPrefix(path, "/") }) {
				t.Errorf("a file is not a path: %q", u.Files)
			}
		}
	})
}
