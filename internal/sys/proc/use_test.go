package proc

import (
	"os"
	"slices"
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
