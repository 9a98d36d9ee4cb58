package e2e

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

func TestHookInstallForSeveralAgents(t *testing.T) {
	r := newRepo(t)
	const theirs = "{\n  // mine\n  \"ui\": {\"theme\": \"x\"} /* too */\n}\n"
	gemini, codex, plugin := r.Write(r.Home+"/.gemini/settings.json", theirs), r.Home+"/.codex/hooks.json", r.Home+"/.config/opencode/plugins/janitor.js"
	all := func(flags ...string) testenv.Result {
		return r.Janitor(append([]string{"hook", "install", "--agent", "opencode", "--agent", "Gemini,codex"}, flags...)...)
	}
	all("--print").Exits(0).Prints("==> "+codex, "BeforeTool", "tool.execute.before")
	all("--settings", "one.json").Exits(2).Says("one --agent")
	all("--agent", "vim").Exits(2).Says("claude, codex, gemini, opencode")
	r.Janitor("hook", "install", "--agent", "").Exits(2).Says("empty")
	r.Write(codex, theirs)
	all().Exits(2).Says(codex, "line 2", "Nothing was changed")
	r.Gone(plugin, r.Home+"/.claude")

	r.Write(codex, "")
	all().Exits(0).Prints(gemini, codex, plugin, "only once you trust it")
	for file, wants := range map[string][]string{
		gemini: {"// mine", `{"theme": "x"}, /* too */`, `"BeforeTool"`, `"timeout": 5000`},
		codex:  {`"PreToolUse"`, `"timeout": 3`},
		plugin: {`const command = "janitor hook";`},
	} {
		for _, want := range wants {
			if got := r.Read(file); !strings.Contains(got, want) {
				t.Errorf("want %s in:\n%s", want, got)
			}
		}
	}
	all("--remove").Exits(0)
	if got := r.Read(gemini) + r.Read(codex); got != theirs+"{}\n" {
		t.Errorf("after --remove:\n%s", got)
	}
	r.Gone(plugin, r.Home+"/.claude")
	all("--project").Exits(0).Prints(r.Path(".gemini/settings.json"), r.Path(".codex/hooks.json"), r.Path(".opencode/plugins/janitor.js"))
}

// standIn is a shell with an agent's name, which runs a script and then waits.
func standIn(p project, name, script string, args ...string) (*testenv.Process, testenv.Run) {
	p.T.Helper()
	if runtime.GOOS != "linux" {
		p.T.Skip("only Linux names a process after its script")
	}
	agent := p.Start(p.Command(p.Script(p.Root+"/agents/"+name, script+"\necho waiting >&2; sleep 600"), args...))
	// The two streams are copied apart, so either may arrive first.
	p.Eventually("the agent has printed its run, and waits", func() bool {
		return strings.Contains(agent.Stderr.String(), "waiting") && json.Valid([]byte(agent.Stdout.String()))
	})
	var run testenv.Run
	p.Must(json.Unmarshal([]byte(agent.Stdout.String()), &run))
	return agent, run
}

const beginLine = "janitor run begin --pr 7 --no-fetch --format json\n"

func hookLine(name, session string) string {
	return fmt.Sprintf(`echo '{"hook_event_name":%q,"session_id":%q,"cwd":"."}' | sh -c 'janitor hook; exit' >&2`+"\n", name, session)
}

func TestTheHooksSenderOwnsTheRun(t *testing.T) {
	for name, marks := range map[string]string{"codex": "CODEX_THREAD_ID=a", "gemini": "GEMINI_CLI=1"} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			// The Claude Code that started it outlives it.
			script := "export " + marks + " CLAUDE_PID=" + p.Sleeper().PID() + "\n" + beginLine + hookLine("BeforeTool", "a")
			agent, run := standIn(p, name, script)
			p.Age(old, run.Marker)
			p.Report(0, "audit", "markers", "--all").Judges(report.Live, run.Marker)
			agent.KillGroup()
			p.Report(0, "audit", "markers").Judges(report.Dead, run.Marker)
		})
	}
}

// A daemon may be restarted under a session that goes on, and outlives one that does not.
func TestASharedDaemonOwnsNoRun(t *testing.T) {
	p := newProject(t)
	daemon, run := standIn(p, "codex", "export CODEX_THREAD_ID=a\n"+beginLine+hookLine("PreToolUse", "a"), "app-server")
	daemon.KillGroup()
	p.Report(0, "audit", "markers", "--all").Judges(report.Live, run.Marker)
}

func TestGeminiRunsBelongToTheirProcess(t *testing.T) {
	p := newProject(t)
	_, other := standIn(p, "other/gemini", "export GEMINI_CLI=1\n"+beginLine)
	p.ShellRun("1-Dead00", old)
	agent, run := standIn(p, "gemini", "export GEMINI_SESSION_ID=a\n"+hookLine("SessionStart", "a")+
		"env -u GEMINI_SESSION_ID GEMINI_CLI=1 "+beginLine+hookLine("SessionEnd", "a"))
	p.Report(0, "audit", "markers", "--all").Judges(report.Dead, run.Marker).Judges(report.Live, other.Marker)
	if want := `{"hookSpecificOutput":{"hookEventName":"SessionStart","additionalContext":"janitor: 4 dead`; !strings.HasPrefix(agent.Stderr.String(), want) {
		t.Errorf("the hook answered %s", &agent.Stderr)
	}
}

func TestTheOpencodePluginEndsADeletedSession(t *testing.T) {
	p := newProject(t)
	if _, err := exec.LookPath("node"); err != nil {
		t.Skip("this test needs node")
	}
	p.Janitor("hook", "install", "--agent", "opencode", "--settings", "../plugin.mjs").Exits(0)
	kept, deleted := begin(p.With("OPENCODE_SESSION_ID=a")), begin(p.With("OPENCODE_SESSION_ID=b"))
	p.Age(old, kept.Marker)
	node := p.Command("node", "--input-type=module", "--eval", `
		const hooks = await (await import("../plugin.mjs")).Janitor({ directory: "." }), env = {};
		await hooks["shell.env"]({ sessionID: "a" }, { env });
		await hooks["tool.execute.before"]({ sessionID: "a" });
		await hooks.event({ event: { type: "session.idle", properties: { sessionID: "a" } } });
		await hooks.event({ event: { type: "session.deleted", properties: { info: { id: "b" } } } });
		console.log(JSON.stringify(env));`)
	p.Start(node).Wait().Exits(0).Prints(`{"OPENCODE_SESSION_ID":"a"}`)
	p.Report(0, "audit", "markers", "--all").Judges(report.Live, kept.Marker).Judges(report.Dead, deleted.Marker)
	p.With("PATH=/nowhere").Run(node.Path, node.Args[1:]...).Exits(0)
}

func TestPrintingTheHookShowsNoOtherSetting(t *testing.T) {
	r := newRepo(t)
	r.Write(r.Home+"/.claude/settings.json", `{"env": {"API_KEY": "hunter2"}, "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "notify --token hunter2"}]}]}}`)
	for _, flags := range [][]string{{"--print"}, {"--print", "--remove"}} {
		if out := r.Janitor(append([]string{"hook", "install"}, flags...)...).Exits(0).Prints("SessionStart"); strings.Contains(out.Stdout+out.Stderr, "hunter2") {
			t.Errorf("the key is printed: %s", out)
		}
	}
}
