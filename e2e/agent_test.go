package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

// event sends a hook event, and returns what the agent would be told.
func event(s *testenv.Sandbox, name, session string) string {
	s.T.Helper()
	input := fmt.Sprintf(`{"hook_event_name":%q,"session_id":%q,"cwd":%q,"tool_input":{"command":"ls"}}`, name, session, s.Dir)
	return s.In(s.Root).Feed(input, "janitor", "hook").Exits(0).Stdout
}

func TestHookBeatsAndReleasesOnlyItsOwnRuns(t *testing.T) {
	p := newProject(t)
	mine, theirs := begin(p.With("CLAUDE_CODE_SESSION_ID=a")), begin(p.With("CLAUDE_CODE_SESSION_ID=b"))
	owned := begin(p.With("CLAUDE_CODE_SESSION_ID=a"), "--owner-pid", p.Sleeper().PID())
	p.Age(old, mine.Marker, mine.Diff, theirs.Marker)
	calls := p.Path("../calls")
	if out := event(wrapGit(p.In(p.Home), "echo >>"+calls), "PreToolUse", "a"); out != "" {
		t.Errorf("the hook printed %q", out)
	}
	p.Gone(calls)
	p.Janitor("reap").Exits(0)
	p.Whole(mine, owned)
	p.Reaped(theirs)
	event(p.Sandbox, "PreToolUse", "b")
	p.Gone(theirs.Marker)

	event(p.Sandbox, "SubagentStop", "a")
	p.Report(0, "audit", "--all").Judges(report.Live, mine.Marker)
	event(p.Sandbox, "SessionEnd", "a")
	p.Report(0, "audit", "--all").Judges(report.Dead, mine.Targets()...).Judges(report.Live, owned.Marker)
	event(p.Sandbox, "SessionStart", "a")
	p.Report(0, "audit", "--all").Judges(report.Live, mine.Marker)
	event(p.Sandbox, "SessionEnd", "a")
	p.Janitor("reap").Exits(0)
	p.Reaped(mine)
	p.Janitor("undo").Exits(0)
	p.Janitor("reap").Exits(0)
	p.Whole(mine, owned)
}

func TestHookNamesTheAgentAsOwner(t *testing.T) {
	p := newProject(t)
	run := begin(p.With("CLAUDE_CODE_SESSION_ID=a"))
	for range 2 { // The second time, the session has been resumed.
		claude := p.Sleeper()
		event(p.With("CLAUDE_PID="+claude.PID()), "PreToolUse", "a")
		size := len(p.Read(run.Marker))
		event(p.With("CLAUDE_PID="+claude.PID()), "PreToolUse", "a")
		if len(p.Read(run.Marker)) != size {
			t.Error("each heartbeat makes the marker longer")
		}
		p.Age(old, run.Marker)
		p.Report(0, "audit", "--all").Judges(report.Live, run.Marker)
		claude.KillGroup()
		p.Age(0, run.Marker)
		p.Report(0, "audit").Judges(report.Dead, run.Marker)
	}
}

func TestHookAlwaysExitsZero(t *testing.T) {
	r := newRepo(t)
	if out := event(r.Sandbox, "SessionStart", "a"); out != "" {
		t.Errorf("a clean machine got %q", out)
	}
	r.ShellRun("1-Dead00", old)
	if out := event(r.Sandbox, "SessionStart", "a"); out != "janitor: 4 dead leftovers (diffs, markers, refs). See: janitor audit\n" {
		t.Errorf("got %q", out)
	}
	r.Config("nonsense")
	event(r.Sandbox, "SessionStart", "../../x")
	for _, input := range []string{"", "garbage", "[]", `{"session_id":7}`, `{"hook_event_name":"PreToolUse","session_id":"a","cwd":"/nowhere"}`} {
		for _, args := range [][]string{{"hook"}, {"hook", "--nope"}, {"hook", "extra"}, {"-C", "/nowhere", "hook"}} {
			if out := r.Feed(input, "janitor", args...).Exits(0).Stdout; out != "" {
				t.Errorf("%v printed %q for %q", args, out, input)
			}
		}
	}
}

func TestRunCommandsMeanTheAgentsRun(t *testing.T) {
	p := newProject(t)
	agent := p.With("CLAUDE_CODE_SESSION_ID=a")
	p.Janitor("run", "end").Exits(2)
	agent.Janitor("run", "touch").Exits(1)
	other, first, second := begin(p.Sandbox), begin(agent), begin(agent)
	p.Age(old, first.Marker, second.Marker)
	agent.Janitor("run", "touch").Exits(0)
	agent.Janitor("run", "end").Exits(2).Says(first.Key, second.Key)
	p.Janitor("reap").Exits(0)
	p.Whole(first, second)
	agent.Janitor("run", "end", first.Key).Exits(0)
	agent.In(p.Home).Janitor("run", "show").Exits(0).Prints("RUN='" + second.Key + "'")
	agent.Janitor("run", "end").Exits(0)
	agent.Janitor("run", "end").Exits(0)
	p.Reaped(first, second)
	p.Whole(other)
}

func TestHookInstallKeepsEverythingElse(t *testing.T) {
	r := newRepo(t)
	const theirs = `{
    "z": 12345678901234567890,
    "hooks": {
        "PreToolUse": [
            {
                "matcher": "Bash",
                "hooks": [
                    {
                        "type": "command",
                        "command": "lint && echo janitor hook"
                    }
                ]
            }
        ]
    },
    "a": "é"
}
`
	real := r.Write(r.Home+"/dotfiles/settings.json", theirs)
	r.Must(os.Chmod(real, 0o600))
	r.Must(os.Mkdir(r.Home+"/.claude", 0o755))
	r.Must(os.Symlink(real, r.Home+"/.claude/settings.json"))
	r.Janitor("hook", "install", "--print").Exits(0).Prints(`"command": "janitor hook"`)
	if r.Read(real) != theirs {
		t.Fatal("--print changed the file")
	}
	for range 2 {
		r.Janitor("hook", "install").Exits(0)
		got := r.Read(real)
		if info, _ := os.Stat(real); strings.Count(got, `"command": "janitor hook"`) != 5 || info.Mode().Perm() != 0o600 {
			t.Fatalf("mode %v:\n%s", info.Mode(), got)
		}
	}
	r.Janitor("hook", "install", "--remove").Exits(0)
	if got := r.Read(real); got != theirs {
		t.Errorf("after --remove:\n%s", got)
	}

	for content, says := range map[string]string{"{\n\"a\": 1,\n}": "line 3", "[]": "object", `{"hooks": {"SessionEnd": 1}}`: "SessionEnd"} {
		r.Write(real, content)
		r.Janitor("hook", "install").Exits(2).Says(says, "Nothing was changed")
		if r.Read(real) != content {
			t.Errorf("%q was changed", content)
		}
	}
	project := r.Write(".claude/settings.json", "\ufeff{\r\n\t\"a\": 1\r\n}\r\n")
	r.Janitor("hook", "install", "--project").Exits(0)
	if got := r.Read(project); !strings.HasPrefix(got, "{\r\n\t\"a\": 1,\r\n\t\"hooks\"") {
		t.Errorf("got %q", got)
	}
}

func TestTheSkillsCommandsWork(t *testing.T) {
	p := newProject(t)
	file := p.Home + "/.claude/skills/janitor-review/SKILL.md"
	p.Janitor("skill", "install").Exits(0).Prints(file)
	p.Janitor("skill", "install").Exits(0)
	skill := p.Read(file)
	if !regexp.MustCompile(`^---\nname: janitor-review\ndescription: [^\n:]{20,1000}\n---\n`).MatchString(skill) {
		t.Errorf("bad front matter:\n%s", skill)
	}
	var run testenv.Run
	var output string
	for i, fence := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(skill, -1) {
		result := p.Run("sh", "-c", strings.NewReplacer("<n>", "7", "<run>", run.Key).Replace(fence[1])).Exits(0)
		if output += result.Stdout; i == 0 {
			run = parseRun(p.Sandbox, result)
			p.Whole(run)
		}
	}
	if !strings.Contains(output, "feature.txt | 1 +") {
		t.Errorf("the commands printed:\n%s", output)
	}
	noRuns(p.Repo)

	p.Write(file, skill+"My own note.\n")
	p.Janitor("skill", "install").Exits(2).Says("--force")
	p.Janitor("skill", "install", "--force").Exits(0)
}
