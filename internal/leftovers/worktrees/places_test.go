package worktrees_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/janitor/janitor/report"
)

func TestPlacesAreExact(t *testing.T) {
	p := newProject(t)
	commit := strings.Repeat("0a", 20)
	owners := map[string]string{
		p.Home + "/.cursor/worktrees/app/a": "cursor", p.Home + "/.cursor/worktrees/b": "",
		p.Home + "/.grok/worktrees/app/a": "grok", p.Home + "/.grok/worktrees/app/b/c": "",
		p.Home + "/.local/share/opencode/worktree/" + commit + "/a": "opencode", p.Home + "/.local/share/opencode/worktree/mine/a": "",
		p.Root + "/data/opencode/worktree/" + commit + "/a": "opencode",
		p.Root + "/codex/worktrees/0a1f/app":                "codex", p.Home + "/.codex/worktrees/0a1f/app": "codex",
		p.Home + "/Documents/Cline/Worktrees/app-x1Y2z": "cline", p.Home + "/Documents/Cline/Worktrees/app-mine": "",
		p.Tmp + "/vibe-kanban/worktrees/0a1f-fix/app": "vibe-kanban", p.Tmp + "/vibe-kanban/worktrees/fix/app": "",
		p.Root + "/x/.vibe-kanban-workspaces/0a1f-fix/app": "vibe-kanban", p.Root + "/my.vibe-kanban-workspaces/0a1f-fix/app": "",
		p.Dir + "/.conductor/a": "conductor", p.Root + "/.conductor/a": "",
		p.Dir + "/.loom/worktrees/issue-12": "loom", p.Dir + "/.loom/worktrees/issue-12-mine": "",
		p.Home + "/.superset/worktrees/app/a": "superset", p.Home + "/.superset/worktrees/b": "",
		p.Home + "/.paseo/worktrees/1ugbsx1t/a": "paseo", p.Home + "/.paseo/worktrees/b": "",
		p.Home + "/.manifold/worktrees/app/a": "manifold", p.Home + "/.manifold/worktrees/app/b/c": "",
		p.Home + "/orca/workspaces/app/a": "orca", p.Home + "/orca/workspaces/b": "",
		p.Home + "/.config/superpowers/worktrees/app/fix/a": "superpowers", p.Home + "/.config/superpowers/worktrees/b": "",
		p.Home + "/.config/container-use/worktrees/fancy-mallard": "container-use", p.Home + "/.config/container-use/worktrees/a/b/c": "",
	}
	for path := range owners {
		p.addAt(path, "--detach")
	}
	nested := p.add("outer").Dir + "/.claude/worktrees/inner"
	p.addAt(nested, "--detach")
	owners[nested] = "claude"

	found := map[string]report.Finding{}
	for _, f := range p.With("CODEX_HOME="+p.Root+"/codex", "XDG_DATA_HOME="+p.Root+"/data").Report(0, "audit", "worktrees", "--all").Findings {
		found[f.Target] = f
	}
	for path, owner := range owners {
		if f, ok := found[path]; !ok || f.Owner != owner || (f.Verdict == report.Foreign) != (owner == "") {
			t.Errorf("%s is %s and belongs to %q, want %q", path, f.Verdict, f.Owner, owner)
		}
	}
}

func TestASharedPlaceIsClaimedOnlyByTheUser(t *testing.T) {
	p := newProject(t)
	p.Config("[worktrees]\nidle = \"1ms\"\n")
	w := p.addAt(p.Dir+".worktrees/fix", "--detach")
	p.Janitor("explain", w.Dir).Exits(0).Prints("foreign", "copilot")
	p.Janitor("reap", "worktrees").Exits(0)
	p.Stays(w.Dir)

	p.Config(fmt.Sprintf("[worktrees]\nidle = \"1ms\"\ndirs = [%q]\n", p.Dir+".worktrees"))
	p.Janitor("reap", "worktrees").Exits(0)
	p.Gone(w.Dir)
}
