package cursor_test

import (
	"testing"

	"github.com/janitor/janitor/internal/testenv"
)

func TestSchemeSetting(t *testing.T) {
	t.Parallel()
	s := testenv.New(t).With("EGG_AGENT_ROLE=coder")
	cursor := func(command string, more ...string) testenv.Result {
		return s.Janitor(append([]string{"cursor", command, "--for", "A", "--for", "B"}, more...)...)
	}
	eggs := s.Write(s.Tmp+"/egg-wait-cursor-no-pipeline-coder-f482319906fb", "17-0")
	s.Config("cursors.scheme = 1")
	if r := cursor("get").Exits(0).Says(eggs, "cursors.scheme = 2"); r.Stdout != "" {
		t.Errorf("scheme 1 read the file of scheme 2: %s", r)
	}
	cursor("wait", "--", "true").Exits(0).Says("cursors.scheme = 2")

	s.Config("cursors.scheme = 2")
	if r := cursor("get").Exits(0); r.Stdout != "17-0\n" || r.Stderr != "" {
		t.Errorf("want the cursor and no warning: %s", r)
	}
	cursor("path", "--slice", "slice-1").Exits(0)
	cursor("set", "--scheme", "1", "3-0").Exits(0)
	if r := cursor("path", "--scheme", "1").Exits(0).Prints("4427b9b8f4d5"); r.Stderr != "" {
		t.Errorf("want no warning where both files exist: %s", r)
	}
	cursor("clear").Exits(0)
	s.Gone(eggs)
	cursor("get").Exits(0).Says("cursors.scheme = 1")

	s.Config("cursors.scheme = 3")
	cursor("get").Exits(2).Says("cursors.scheme", "use 1, or 2")
}

func TestByDefaultTheFileIsEggsAndAnOlderOneIsStillRead(t *testing.T) {
	t.Parallel()
	s := testenv.New(t).With("EGG_AGENT_ROLE=coder")
	cursor := func(command string, more ...string) string {
		return s.Janitor(append([]string{"cursor", command, "--for", "A", "--for", "B"}, more...)...).Exits(0).Stdout
	}
	older, eggs := s.Write(s.Tmp+"/egg-wait-cursor-no-pipeline-coder-4427b9b8f4d5", "3-0"), s.Tmp+"/egg-wait-cursor-no-pipeline-coder-f482319906fb"
	if got := cursor("get"); got != "3-0\n" {
		t.Errorf("the cursor of scheme 1 reads as %q", got)
	}
	cursor("set", "17-0")
	if got := cursor("get"); got != "17-0\n" || s.Read(eggs) != "17-0" {
		t.Errorf("it reads as %q, and egg would read %q", got, s.Read(eggs))
	}
	cursor("clear")
	s.Gone(older, eggs)
}
