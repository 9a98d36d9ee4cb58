package hook

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/agents"
)

// Each agent reads a plugin's files from places of its own, so the repository has copies.
func TestThePluginsHaveTheHookAndTheSkill(t *testing.T) {
	const top, command = "../../../", "if command -v janitor >/dev/null; then exec janitor hook; fi"
	same := func(file, want string, clean func(string) string) {
		if have, err := os.ReadFile(top + file); err != nil || clean(string(have)) != clean(want) {
			t.Errorf("%s should be (%v):\n%s", file, err, want)
		}
	}
	for agent, file := range map[string]string{"claude": "plugins/janitor/hooks/hooks.json", "codex": "plugins/janitor/hooks/codex.json", "gemini": "hooks/hooks.json"} {
		want, err := withEntries(agents.Named(agent).Hook, nil, command)
		if err != nil {
			t.Fatal(err)
		}
		same(file, string(want), func(text string) string { return strings.ReplaceAll(text, `\u003e`, ">") })
	}
	for _, dir := range []string{"skills", "plugins/janitor/skills"} {
		same(dir+"/janitor-cleanup/SKILL.md", cleanupSkill, strings.TrimSpace)
	}
	// Gemini CLI takes the shell's status 127 for a refusal of the tool call.
	without := exec.Command("/bin/sh", "-c", command)
	without.Env = []string{"PATH=" + t.TempDir()}
	if out, err := without.CombinedOutput(); err != nil || len(out) > 0 {
		t.Errorf("without janitor, the hook gave %q, %v", out, err)
	}
}
