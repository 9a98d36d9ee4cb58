package cursor_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/janitor/janitor/cursor"
	"github.com/janitor/janitor/internal/cli"
	"github.com/janitor/janitor/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m, cli.Main) }

// agent is a sandbox whose commands have a role, and the cursor that "--for A" names in it.
func agent(t *testing.T) (s *testenv.Sandbox, key cursor.Key, path string) {
	t.Parallel()
	s = testenv.New(t).With("EGG_PIPELINE_ID=issue-42", "EGG_AGENT_ROLE=coder")
	key = cursor.Key{Dir: s.Tmp, Pipeline: "issue-42", Role: "coder", Types: []string{"A"}}
	path, err := key.Path()
	s.Must(err)
	return s, key, path
}

func holds(t *testing.T, key cursor.Key, want string) {
	t.Helper()
	if got, err := key.Get(); got != want || err != nil {
		t.Errorf("the cursor is %q (%v), want %q", got, err, want)
	}
}

func TestPath(t *testing.T) {
	s, _, _ := agent(t)
	scoped := s.With("EGG_WAIT_PRODUCER_ALLOWLIST=tester, coder,", "EGG_SLICE_ID=slice-2")
	for _, c := range []struct {
		in         *testenv.Sandbox
		args, want string
	}{
		{s, "--scheme 1", "issue-42-coder-4427b9b8f4d5"},
		{s, "", "issue-42-coder-f482319906fb"},
		{s, "--scheme 2", "issue-42-coder-f482319906fb"},
		{scoped, "--scheme 1", "issue-42-coder-4427b9b8f4d5"},
		{s, "--scheme 1 --from tester", "issue-42-coder-1c07efadae67"},
		{scoped, "", "issue-42-coder-16c038a4a20e"},
		{s, "--scheme 2 --from-producer tester,coder --slice slice-2", "issue-42-coder-16c038a4a20e"},
		{s.With("EGG_PIPELINE_ID"), "", "no-pipeline-coder-f482319906fb"},
		{s, "--pipeline p --role r", "p-r-f482319906fb"},
	} {
		got := c.in.Janitor(strings.Fields("cursor path --for B --for A " + c.args)...).Exits(0).Stdout
		if want := s.Tmp + "/egg-wait-cursor-" + c.want + "\n"; got != want {
			t.Errorf("%s: got %q, want %q", c.args, got, want)
		}
	}
	s.With("EGG_WAIT_CURSOR_DIR=").Janitor("cursor", "path", "--for", "A").Prints("/tmp/egg-wait-cursor-issue-42-coder-")
}

func TestSample(t *testing.T) {
	s, _, _ := agent(t)
	const name = "egg-wait-cursor-issue-42-reviewer_plan-4427b9b8f4d5"
	sample, err := os.ReadFile(filepath.Join("testdata", "formats", name))
	s.Must(err)
	key := cursor.Key{Dir: s.Path("new", "dir"), Pipeline: "issue-42", Role: "reviewer_plan", Types: []string{"B", "A"}, Scheme: 1}
	s.Must(key.Set(" 1714000000000-0\n"))
	info, err := os.Stat(s.Path(key.Dir, name))
	s.Must(err)
	if got := s.Read(s.Path(key.Dir, name)); got != string(sample) || info.Mode() != 0o600 || key.Types[0] != "B" {
		t.Errorf("wrote %q with mode %v, and left the types as %q", got, info.Mode(), key.Types)
	}
	key.Scheme = 0
	holds(t, key, "1714000000000-0")
}

func TestCommands(t *testing.T) {
	s, _, path := agent(t)
	quiet := func(args ...string) string {
		t.Helper()
		r := s.Janitor(append([]string{"cursor", "--for", "A"}, args...)...).Exits(0)
		if r.Stderr != "" {
			t.Errorf("want no warning from %s", r)
		}
		return r.Stdout
	}
	got := quiet("get") + quiet("clear") + quiet("set", "--", "-m 1")
	s.Janitor("cursor", "set", "--for", "A", " ").Exits(0).Says("stays as it was")
	s.Janitor("cursor", "set", "--for", "A", "null").Exits(0).Says("stays as it was")
	got += quiet("get")
	s.Write(path, "\ufeffm2\r\n\r\n")
	got += quiet("get")
	s.Write(path, "\n")
	got += quiet("get") + quiet("clear")
	if got != "-m 1\nm2\n" {
		t.Errorf("printed %q", got)
	}
	s.Gone(path)
	s.With("EGG_AGENT_ROLE").Janitor("cursor", "get", "--for", "A").Exits(0).Says("EGG_AGENT_ROLE")
}

func TestBadUsage(t *testing.T) {
	s, _, _ := agent(t)
	for args, says := range map[string]string{
		"get --for A --role ../x":           "invalid role",
		"set v --for A --pipeline a/b":      "invalid pipeline",
		"clear --for A --role=":             "--role is empty",
		"path --for=":                       "--for is empty",
		"path":                              `"for"`,
		"path --for A B":                    "repeat --for",
		"path --for A --scheme 3":           "1, 2",
		"path --for A --scheme 1 --slice s": "--scheme 2",
		"set --for A":                       "VALUE",
		"set --for A a\x01b":                "corrupt",
		"wait --for A":                      "give the command",
		"wait --for A B -- true":            "repeat --for",
		"set v --for A --role " + strings.Repeat("r", 230): "too long",
	} {
		s.Janitor(strings.Fields("cursor " + args)...).Exits(2).Says(says)
	}
	s.With("EGG_AGENT_ROLE").Janitor("cursor", "set", "v", "--for", "A").Exits(2).Says("--role")
	if left, _ := os.ReadDir(s.Tmp); len(left) > 0 {
		t.Errorf("made %v", left)
	}
}

func TestUnusableCursor(t *testing.T) {
	s, key, path := agent(t)
	check := func(says string) {
		t.Helper()
		if r := s.Janitor("cursor", "get", "--for", "A").Exits(0).Says(says); r.Stdout != "" {
			t.Errorf("want no output from %s", r)
		}
		if _, err := key.Get(); !errors.Is(err, cursor.ErrUnusable) {
			t.Errorf("%s: got %v", says, err)
		}
		s.Must(key.Set("mended"))
		holds(t, key, "mended")
		s.Must(key.Clear())
	}
	for content, says := range map[string]string{"\xff\xfeab": "corrupt", "a\nb": "corrupt", "\x00\x00": "corrupt", strings.Repeat("x", 4097): "oversized"} {
		s.Write(path, content)
		check(says)
	}
	s.Must(syscall.Mkfifo(path, 0o600))
	check("not a regular file")
	s.Must(os.Symlink(s.Write("other", "text"), path))
	check("symlink")
}

func TestSymlinksAreNeverWrittenThrough(t *testing.T) {
	s, key, path := agent(t)
	existing, absent := s.Write("existing", "precious"), s.Path("absent")
	for _, at := range []string{path, fmt.Sprint(path, ".tmp.", os.Getpid())} {
		for _, target := range []string{existing, absent} {
			s.Must(key.Clear())
			s.Must(os.Symlink(target, at))
			s.Must(key.Set("token"))
			holds(t, key, "token")
			s.Must(os.Remove(at))
		}
	}
	// The shell's pid is the command's, after exec.
	s.Run("sh", "-c", `ln -s "$1" "$2.tmp.$$" && exec janitor cursor set new --for A`, "sh", existing, path).Exits(0)
	holds(t, key, "new")
	if s.Gone(absent); s.Read(existing) != "precious" {
		t.Error("wrote through a symlink")
	}
}

func TestReadersNeverSeeATornValue(t *testing.T) {
	s, key, _ := agent(t)
	// Each writer has its own letter and length, so any mixture or cut shows.
	token := func(writer int) string { return strings.Repeat(string(rune('a'+writer)), 200*(writer+1)) }
	s.Must(key.Set(token(0)))
	var writers, readers sync.WaitGroup
	var done atomic.Bool
	for range 2 {
		readers.Go(func() {
			for last := false; !last; {
				last = done.Load()
				if got, err := key.Get(); got == "" || got != token(int(got[0]-'a')) {
					t.Errorf("read %d bytes (%v): %.40q", len(got), err, got)
					return
				}
			}
		})
	}
	for w := range 16 {
		writers.Go(func() {
			for range 20 {
				if err := key.Set(token(w)); err != nil {
					t.Error(err)
				}
			}
		})
		writers.Go(func() {
			if out, err := s.Command("janitor", "cursor", "set", token(w), "--for", "A").CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	writers.Wait()
	done.Store(true)
	readers.Wait()
	if left, _ := os.ReadDir(s.Tmp); len(left) != 1 {
		t.Errorf("want only the cursor, and found %v", left)
	}
}
