package hook_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/agents/hook"
	"github.com/janitor/janitor/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Library(m) }

// machine has only janitor on its PATH.
func machine(t *testing.T) *testenv.Sandbox {
	s := testenv.New(t)
	s = s.With("PATH=" + filepath.Dir(s.Script("bin/janitor", "")))
	s.Enter()
	return s
}

func site(s *testenv.Sandbox, agent string) hook.Site {
	site, err := hook.UserSite(agents.Named(agent))
	s.Must(err)
	return site
}

// apply reports whether the change was needed.
func apply(s *testenv.Sandbox, plan func() (hook.Change, error)) bool {
	s.T.Helper()
	change, err := plan()
	s.Must(err)
	s.Must(change.Apply())
	return change.Needed()
}

func finds(t *testing.T, site hook.Site, want error) {
	t.Helper()
	if err := site.Check(); !errors.Is(err, want) {
		t.Errorf("Check of %s is %v, want %v", site.File, err, want)
	}
}

func TestPresentIsWhatIsOnPathOrHasRun(t *testing.T) {
	s := machine(t)
	present := func() (files []string) {
		sites, err := hook.Present()
		s.Must(err)
		for _, site := range sites {
			files = append(files, strings.TrimPrefix(site.File, s.Root))
		}
		return files
	}
	if got := present(); got != nil {
		t.Errorf("an empty machine has %q", got)
	}
	s.Script("bin/gemini", "")
	s.Write(s.Home+"/.local/share/opencode/opencode.db", "")
	t.Setenv("CODEX_HOME", filepath.Dir(s.Write("moved/config.toml", "")))
	want := []string{"/moved/hooks.json", "/home/.gemini/settings.json", "/home/.config/opencode/plugins/janitor.js"}
	if got := present(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestInstallCheckAndRemove(t *testing.T) {
	for _, agent := range agents.Hookable() {
		t.Run(agent.Name, func(t *testing.T) {
			s := machine(t)
			site := site(s, agent.Name)
			finds(t, site, hook.ErrNotInstalled)
			if apply(s, site.Remove) || s.Exists(filepath.Dir(site.File)) {
				t.Error("removing nothing changed something")
			}
			moved := site
			moved.Command = "'/moved away/janitor' hook"
			apply(s, moved.Install)
			finds(t, site, hook.ErrStale)
			if !apply(s, site.Install) || apply(s, site.Install) {
				t.Error("want a change from the first install alone")
			}
			if agent.Hook.Trust != "" {
				for _, event := range []string{"session_start", "pre_tool_use", "post_tool_use", "session_end"} {
					finds(t, site, hook.ErrUntrusted)
					config := filepath.Join(filepath.Dir(site.File), agent.Hook.Trust)
					earlier, _ := os.ReadFile(config)
					s.Write(config, fmt.Sprintf("%s[hooks.state.\"%s:%s:0:0\"]\ntrusted_hash = \"sha256:0\"\n", earlier, site.File, event))
				}
			}
			finds(t, site, nil)
			if !apply(s, site.Remove) || apply(s, site.Remove) {
				t.Error("want a change from the first removal alone")
			}
			finds(t, site, hook.ErrNotInstalled)
		})
	}
}

func TestCheckSaysWhatKeepsTheHookFromRunning(t *testing.T) {
	s := machine(t)
	says := func(site hook.Site, want string) {
		t.Helper()
		if err := site.Check(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("Check of %s is %v, want %q", site.File, err, want)
		}
	}
	claude, gemini := site(s, "claude"), site(s, "gemini")
	s.Write(claude.File, `{"disableAllHooks": false, "hooks": {"PreToolUse": [{"hooks": [{"command": "janitor hook"}]}]}}`)
	says(claude, "not set for SessionStart, PostToolUse, PostToolUseFailure, SessionEnd")
	apply(s, claude.Install)
	finds(t, claude, nil)
	s.Write(gemini.File, `{"hooksConfig": {"enabled": /* for now */ false }}`)
	apply(s, gemini.Install)
	says(gemini, "hooksConfig.enabled is false")
	s.Must(os.Remove("bin/janitor"))
	says(claude, "not on PATH")
}

func TestAPluginThatIsNotJanitorsOwnStays(t *testing.T) {
	s := machine(t)
	site := site(s, "opencode")
	apply(s, site.Install)
	ours := s.Read(site.File)

	s.Write(site.File, "\ufeff"+strings.ReplaceAll(ours, "\n", " \r\n"))
	if apply(s, site.Install) || !apply(s, site.Remove) || s.Exists(site.File) {
		t.Error("a plugin that an editor has only saved was not taken for ours")
	}
	s.Write(site.File, strings.Replace(ours, "5000", "9000", 1))
	if _, err := site.Remove(); err == nil || apply(s, site.Install) {
		t.Error("an edited plugin would be lost")
	}
	finds(t, site, nil)
	s.Write(site.File, "export const Mine = async () => ({})\n")
	if _, err := site.Install(); err == nil || apply(s, site.Remove) {
		t.Error("someone else's plugin would be lost")
	}
}
