package config_test

import (
	"encoding/binary"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/leftovers"
	"github.com/janitor/janitor/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Library(m) }

func sections() []config.Part { return leftovers.All().Settings() }

func sandbox(t *testing.T) *testenv.Sandbox {
	s := testenv.New(t).With("JANITOR_TEMP_DIRS=")
	s.Enter()
	return s
}

func load(s *testenv.Sandbox, toml string) *config.Config {
	s.T.Helper()
	s.Config(toml)
	c, err := config.Load("", sections()...)
	s.Must(err)
	return c
}

func TestVariablesBeatTheFileWhichBeatsTheDefaults(t *testing.T) {
	s := sandbox(t)
	t.Setenv("JANITOR_TRASH_TTL", "1d12h")
	t.Setenv("JANITOR_GIT_REAP", "true")
	c := load(s, "version = 1\ntemp_dirs = ['~/t', '/x/']\nruns.ttl = '2d'\ntrash = { ttl = '1h' }\n[tmux]\npatterns = ['a-*']\n")
	if c.Runs.TTL.Hours() != 48 || c.Trash.TTL.Hours() != 36 || c.Value("cursors.ttl") != "168h0m0s" || c.Value("git.reap") != "true" ||
		c.Value("tmux.patterns") != "[a-*]" || !slices.Equal(c.Temps(), []string{s.Home + "/t", "/x"}) {
		t.Errorf("got %+v", c)
	}
	if temps := load(s, "temp_dirs = []").Temps(); len(temps) != 0 {
		t.Errorf("an empty list gave %v", temps)
	}
	if temps := load(s, "").Temps(); temps[0] != s.Tmp || temps[1] != "/tmp" {
		t.Errorf("the defaults are %v", temps)
	}
	s.Must(os.Symlink(s.Tmp, s.Path("alias")))
	t.Setenv("JANITOR_TEMP_DIRS", s.Tmp+"::"+s.Path("alias")+":/y")
	if temps := load(s, "temp_dirs = ['/x']").Temps(); !slices.Equal(temps, []string{s.Tmp, "/y"}) {
		t.Errorf("the variable gave %v", temps)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	s := sandbox(t)
	const clean = "keep = ['é*']\n[runs]\nttl = \"2d\"\n"
	want := load(s, clean)
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + clean)) {
		wide = binary.LittleEndian.AppendUint16(wide, unit)
	}
	for _, variant := range []string{
		"\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"),
		"\n\n" + strings.ReplaceAll(clean, "\n", " \t\n\n"), strings.TrimSpace(clean), string(wide),
	} {
		if got := load(s, variant); !slices.Equal(got.Keep, want.Keep) || got.Runs.TTL.Duration != 48*time.Hour {
			t.Errorf("%q gave %+v", variant, got)
		}
	}
}

func TestErrorsNameTheLineAndTheWayOut(t *testing.T) {
	s := sandbox(t)
	for toml, want := range map[string]string{
		"tempdirs = []":                                 ":2: unknown key tempdirs. Did you mean temp_dirs?",
		"[run]\nttl = '1h'":                             ":2: unknown key run. Did you mean runs?",
		"[runs]\nroots = []":                            ":3: unknown key runs.roots. Did you mean roots? Move it above",
		"[[runs]]":                                      ":2: write [runs], with single brackets",
		"'runs.ttl' = '1h'":                             "Did you mean runs.ttl?",
		"runs.ttl = 24":                                 ":2: runs.ttl must be a duration in quotes",
		"runs.ttl = '1 day'":                            `:2: runs.ttl: "1 day" is not a duration`,
		"runs.ttl = '-1h'":                              "not above zero",
		"runs.ttl = \u201c1h\u201d":                     ":2: not valid TOML",
		"runs.ttl = '1h'\nruns.ttl = '2h'":              ":3: runs.ttl is already set on line 2",
		"git.reap = 'yes'":                              ":2: git.reap must be true or false",
		"temp_dirs = '/tmp'":                            "must be a list of quoted strings",
		"temp_dirs = ['tmp']":                           "not an absolute path",
		"temp_dirs = ['']":                              "not an absolute path",
		"keep = ['[a']":                                 `:2: keep: "[a" is not a glob`,
		"version = 2":                                   "upgrade",
		"presets.reap = ['kodex']":                      "use claude-code, cline, codex",
		"[shapes]":                                      "double brackets",
		"[[shapes]]\nfile = 'tool-{int}'":               ":2: shapes.0: give a time to live",
		"[[shapes]]\nttl = '1d'\nfiel = 'x'":            ":4: unknown key shapes.fiel. Did you mean shapes.file?",
		"shapes = [{ttl = '1d', ref = 'refs/heads/x'}]": `:2: shapes.0.ref: "refs/heads/x" is refused`,
		"[[shapes]]\nttl = '1d'\nfile = 'tool-{int}'\n[[shapes]]\nttl = '1d'\nfile = '{word}'": `:7: shapes.1.file: "{word}" is refused`,
	} {
		file := s.Config("# a comment\r\n" + toml)
		if _, err := config.Load("", sections()...); fault.Status(err) != fault.StatusUsage || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), file) {
			t.Errorf("%q gave %v, want %q", toml, err, want)
		}
	}
}

func TestRepositoryFileMustBeASmallRegularFile(t *testing.T) {
	s := sandbox(t)
	s.Write("huge/"+config.RepoFile, strings.Repeat("\n", config.MaxSize+1))
	s.Write("dir/"+config.RepoFile+"/x", "")
	s.Must(os.Symlink(s.Write("secret", "runs.ttl = '2d'"), s.Path(config.RepoFile)))
	for _, dir := range []string{"huge", "dir", "."} {
		if _, _, err := config.Default(sections()...).Tighten(s.Path(dir)); fault.Status(err) != fault.StatusUsage {
			t.Errorf("%s gave %v", dir, err)
		}
	}
}

func TestEverySettingIsDocumented(t *testing.T) {
	manual, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, key := range config.Default(sections()...).Keys() {
		if !strings.Contains(string(manual), "`"+key+"`") {
			t.Errorf("docs/configuration.md lacks %s", key)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{
		"runs.ttl = '2d'", "[tmux]\nreap = true\npatterns = ['a']", "[[shapes]]\nref = 'refs/x/{int}'\nttl = '1d'", "runs = {ttl = [[1]]}", "\xff\xfe[",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		c := config.Default(sections()...)
		if err := c.Decode(data); err != nil && fault.Status(err) != fault.StatusUsage {
			t.Errorf("%v is no usage error", err)
		} else if err == nil && (c.Runs.TTL.Duration <= 0 || c.Trash.TTL.Duration <= 0) {
			t.Errorf("accepted %+v", c)
		}
	})
}

func TestTempDirsConfineTheSearchForWorktrees(t *testing.T) {
	s := sandbox(t)
	if places := load(s, "").WorktreePlaces(); !slices.Contains(places, "/var/tmp/vibe-kanban/worktrees") {
		t.Errorf("the default places are %v", places)
	}
	places := load(s, "temp_dirs = ['~/t']").WorktreePlaces()
	if len(places) == 0 || slices.ContainsFunc(places, func(dir string) bool { return !strings.HasPrefix(dir, s.Root) }) {
		t.Errorf("with temp_dirs, the places are %v", places)
	}
}
