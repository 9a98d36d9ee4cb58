package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

// hooked is a Claude Code session that runs the hook.
type hooked struct {
	*testenv.Sandbox
	id     string
	client *testenv.Process
}

func hookedIn(s *testenv.Sandbox, n int) hooked {
	client, id := s.Sleeper(), fmt.Sprintf("%08d-2222-4333-8444-555555555555", n)
	h := hooked{s.With("CLAUDE_PID="+client.PID(), "CLAUDE_CODE_SESSION_ID="+id), id, client}
	event(h.Sandbox, "SessionStart", id)
	return h
}

func (h hooked) tell(name, command, output string) {
	h.T.Helper()
	quoted, err := json.Marshal([]string{command, output})
	h.Must(err)
	var texts []json.RawMessage
	h.Must(json.Unmarshal(quoted, &texts))
	input := fmt.Sprintf(`{"hook_event_name":%q,"session_id":%q,"cwd":%q,"tool_name":"Bash","tool_input":{"command":%s},"tool_response":{"stdout":%s}}`,
		name, h.id, h.Dir, texts[0], texts[1])
	if said := h.Feed(input, "janitor", "hook").Exits(0); said.Stdout+said.Stderr != "" {
		h.T.Errorf("the hook said %s", said)
	}
}

// sh is a tool call. meanwhile happens before its command runs.
func (h hooked) sh(command string, meanwhile ...func()) string {
	h.T.Helper()
	h.tell("PreToolUse", command, "")
	for _, do := range meanwhile {
		do()
	}
	ran := h.Run("sh", "-c", command)
	h.tell(map[bool]string{true: "PostToolUse", false: "PostToolUseFailure"}[ran.Status == 0], command, ran.Stdout+ran.Stderr)
	return strings.TrimSpace(ran.Stdout)
}

func sessionMarkers(s *testenv.Sandbox) []string {
	files, err := filepath.Glob(s.Home + "/.local/state/janitor/session-markers/*.json")
	s.Must(err)
	return files
}

// forget makes all sessions, and some trees, look untouched for a month.
func (s shop) forget(trees ...string) { s.idle(append(trees, sessionMarkers(s.Sandbox)...)...) }

func allFindings(s *testenv.Sandbox, kinds ...string) testenv.Report {
	return s.Report(0, append([]string{"audit", "--all"}, kinds...)...)
}

func belong(t testing.TB, r testenv.Report, session string, targets ...string) {
	t.Helper()
	for _, target := range targets {
		if f := r.Of(target); f.Session != session {
			t.Errorf("%s is of the session %q, want %q (%s)", target, f.Session, session, f.Reason)
		}
	}
}

func unlisted(t testing.TB, r testenv.Report, targets ...string) {
	t.Helper()
	for _, f := range r.Findings {
		if slices.Contains(targets, f.Target) {
			t.Errorf("%s is listed: %s", f.Target, f.Reason)
		}
	}
}

func TestWhatASessionMadeIsIts(t *testing.T) {
	s := newShop(t)
	h, twin := hookedIn(s.Sandbox, 1), hookedIn(s.Sandbox, 2)
	typo, clone, edited, twins := s.Path("../app-typo"), s.Tmp+"/clone", s.Tmp+"/edited", s.Path("../app-twin")
	h.sh("git worktree add ../app-typo && cd ../app-typo && TOKEN=hunter2 false")
	h.sh(`git clone . "$TMPDIR/clone"; cd $TMPDIR && git clone ~/src/app edited && echo mine >edited/notes`)
	build := h.sh(`d=$(mktemp -d) && echo $d`)
	twin.sh("git worktree add ../app-twin")
	for _, file := range sessionMarkers(s.Sandbox) {
		if text := s.Read(file); strings.Contains(text, "hunter2") || strings.Contains(text, "git ") {
			t.Errorf("a marker has a command: %s", text)
		}
	}

	all := []string{typo, clone, edited, build, twins}
	s.forget(all...)
	r := allFindings(s.Sandbox).Judges(report.Live, all...)
	belong(t, r, h.id, typo, clone, edited, build)
	belong(t, r, twin.id, twins)

	event(h.Sandbox, "PreToolUse", h.id)
	h.client.KillGroup()
	allFindings(s.Sandbox).Judges(report.Live, all...) // Its heartbeat is recent.
	s.forget()
	s.In(s.Root).Report(0, "clean", "--yes").Did(report.Reaped, typo, clone, build).Judges(report.Held, edited)
	s.Stays(edited, twins)
	s.Janitor("undo").Exits(0)
	s.Stays(typo+"/package.json", clone+"/package.json")
}

func TestWhatASessionDidNotMakeIsNot(t *testing.T) {
	s := newShop(t)
	h, twin := hookedIn(s.Sandbox, 1), hookedIn(s.Sandbox, 2)
	add := func(name string) string {
		s.Git("worktree", "add", "--quiet", "--detach", "../"+name)
		return s.Path("../" + name)
	}
	before, oldDir := add("before"), filepath.Dir(s.Write(s.Tmp+"/old/file", ""))
	h.sh("git worktree add ../before 2>/dev/null; mkdir -p $TMPDIR/old; cd ../before && touch file && rm file")
	var beside, first, twins string
	h.sh("git worktree add ../made", func() {
		beside = add("beside")
		s.Write(s.Tmp+"/persons/file", "")
		twin.sh("git worktree add ../twins")
		twins = s.Path("../twins")
	})
	h.sh("git worktree add ../first", func() { first = add("first") })
	h.tell("PreToolUse", "git worktree add ../refused", "")
	refused := add("refused")
	h.sh("git worktree add ../refused -b other 2>/dev/null || true")
	h.sh("git worktree add ../again; mkdir $TMPDIR/again ~/outside src")
	s.Git("worktree", "remove", "../again")
	s.Must(os.Remove(s.Tmp + "/again"))
	again := add("again")
	s.Must(os.Mkdir(s.Tmp+"/again", 0o755))

	h.client.KillGroup()
	persons, dirs := []string{before, beside, first, refused, again}, []string{oldDir, s.Tmp + "/persons", s.Tmp + "/again", s.Home + "/outside", s.Path("src")}
	s.forget(slices.Concat(persons, dirs, []string{twins, s.Path("../made")})...)
	r := allFindings(s.Sandbox).Judges(report.Foreign, persons...)
	belong(t, r, "", persons...)
	belong(t, r, twin.id, twins)
	unlisted(t, r, dirs...)
	s.clean(0).Did(report.Reaped, s.Path("../made"))
	s.Stays(slices.Concat(persons, dirs, []string{twins})...)
}

func TestTwinsThatRaceForAPathDoNotGetIt(t *testing.T) {
	s := newShop(t)
	h, twin := hookedIn(s.Sandbox, 1), hookedIn(s.Sandbox, 2)
	h.sh("mkdir -p $TMPDIR/both $TMPDIR/one", func() { twin.sh("mkdir -p $TMPDIR/both") })
	r := allFindings(s.Sandbox, "state")
	belong(t, r, h.id, s.Tmp+"/one")
	unlisted(t, r, s.Tmp+"/both")
}

func TestAMarkerGoesWithTheLastOfItsSession(t *testing.T) {
	onMachine(t, func(m machine) {
		s := shopIn(m.Sandbox)
		empty, maker, writer := hookedIn(s.Sandbox, 1), hookedIn(s.Sandbox, 2), hookedIn(s.Sandbox, 3)
		live := hookedIn(s.Sandbox, 4)
		maker.sh("mkdir $TMPDIR/made")
		scratch := s.scratch(3)
		for _, h := range []hooked{empty, maker, writer} {
			h.client.KillGroup()
		}
		s.Janitor("reap").Exits(0)
		if left := sessionMarkers(s.Sandbox); len(left) != 3 {
			t.Fatalf("the markers are %q", left)
		}
		s.idle(scratch)
		allFindings(s.Sandbox, "state").Judges(report.Live, scratch)
		s.forget(s.Tmp + "/made")
		s.clean(0).Did(report.Reaped, scratch, s.Tmp+"/made")
		if left := sessionMarkers(s.Sandbox); len(left) != 1 || !strings.Contains(s.Read(left[0]), live.id) {
			t.Errorf("the markers are %q", left)
		}
	})
}

func TestAllOfASessionHasOneIDAfterAClear(t *testing.T) {
	const cleared = "99999999-2222-4333-8444-555555555555"
	onMachine(t, func(m machine) {
		s := shopIn(m.Sandbox)
		dev := m.start("claude", claudeServer+"sleep 3600"+overSocket+" 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- & echo $! >"+m.Path("server")+"\n"+asTask("sleep 3600"))
		server, tree, scratch := dev.below(m.Path("server")), s.worktree("w"), s.scratch(11111111)
		key := m.Write(m.Home+"/.claude/sessions/"+dev.agent.PID()+"."+strings.Repeat("a", 64)+".key", "")
		dev.record(cleared, "")
		record := m.Home + "/.claude/sessions/" + dev.agent.PID() + ".json"
		m.Write(record, strings.Replace(m.Read(record), "{", fmt.Sprintf(`{"cwd":%q,`, tree), 1))
		other := s.worktree("other")
		for range 2 {
			r := allFindings(s.Sandbox)
			belong(t, r, cleared, dev.target(), server.target(), tree, scratch, key, record)
			belong(t, r, "", other)
			dev.killAgent()
		}

		// The marker outlives the record.
		h := hookedIn(s.Sandbox, 5)
		s.Git("worktree", "lock", "--reason", "claude session other (pid "+h.client.PID()+")", other)
		event(h.Sandbox, "SessionStart", "after-the-clear")
		before := s.scratch(5)
		h.client.KillGroup()
		belong(t, allFindings(s.Sandbox), "after-the-clear", other, before)
	})
}

func TestAnAgentWithOnlyAPIDHasASession(t *testing.T) {
	onMachine(t, func(m machine) {
		const marks = "OPENCODE=1 OPENCODE_PID=$$ "
		command := m.start("opencode", marks+"sleep 3600"+overSocket+" 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- & echo $! >"+m.Path("server")+"\n"+
			marks+"OPENCODE_SESSION_ID=ses_1 sleep 3600 >/dev/null")
		server := command.below(m.Path("server"))
		for range 2 {
			belong(t, m.look(), "opencode-"+command.agent.PID(), command.target(), server.target())
			command.killAgent()
		}
	})
}

func TestAHookedGeminiIsProvedGone(t *testing.T) {
	const marks = "GEMINI_CLI=1 GEMINI_CLI_IN_SHELL=1 "
	hook := func(fields string) string {
		return `printf '{"session_id":"a","cwd":".","tool_name":"run_shell_command",` + fields + `}' $! | GEMINI_SESSION_ID=a janitor hook` + "\n"
	}
	start := hook(`"hook_event_name":"SessionStart"`)
	onMachine(t, func(m machine) {
		// The command's shell has ended, and has left a server.
		detached := func(file string) job {
			script := start + marks + leader + "sh -c 'sleep 3600 >/dev/null 2>&1 & echo $! >" + m.Path(file) + "' 3>&- 4>&- 5>&- & wait\n" +
				hook(`"hook_event_name":"AfterTool","tool_response":{"llmContent":"Output: \\nProcess Group PGID: 1\\nProcess Group PGID: %s"}`) + "sleep 1"
			return m.start("gemini", script).below(m.Path(file))
		}
		unhooked := m.orphan("gemini", marks+"sleep 3600 >/dev/null")
		twin, victim := detached("twin"), detached("victim").killAgent()
		r := m.look().Judges(report.Live, twin.target()).Judges(report.Held, victim.target(), unhooked.target())
		says := func(j job, because string) {
			t.Helper()
			if f := r.Of(j.target()); !strings.Contains(f.Reason, because) {
				t.Errorf("%s is of the session %q: %s", j, f.Session, f.Reason)
			}
		}
		says(victim, "gemini (pid "+victim.agent.PID()+") is gone")
		says(unhooked, "no owner can be proved gone")

		// These never end, so the hook learns nothing of them. Only one is the client's own child.
		m.Run("sh", "-c", "rm "+strings.Join(slices.DeleteFunc(sessionMarkers(m.Sandbox), func(file string) bool {
			return strings.Contains(m.Read(file), r.Of(twin.target()).Session)
		}), " ")).Exits(0)
		running := m.orphan("gemini", start+marks+wrapped("perl -e sleep; : /tmp/gemini-shell-AbC123/bgpids.tmp")+" >&5")
		daemon := m.orphan("gemini", marks+leader+"sleep 3600 >/dev/null")
		r = m.look()
		says(running, "gemini (pid "+running.agent.PID()+") is gone")
		says(daemon, "no owner can be proved gone")
		m.endStill(running)
	})
}

func TestSessionExecGivesAnyProgramASession(t *testing.T) {
	onMachine(t, func(m machine) {
		s := shopIn(m.Sandbox)
		s.Feed("in", "janitor", "session", "exec", "sh", "-c", `cat; echo "$JANITOR_SESSION" >&2; exit 7`).Exits(7).Prints("in")
		s.Janitor("session", "exec", "--", "no-such-program").Exits(127)
		s.Janitor("session", "exec").Exits(2)
		s.Janitor("session", "exec", "--agent", "a b", "true").Exits(2).Says("letters")

		// The second git stands for one in a shell of a tmux server that the session has started.
		const script = `echo $JANITOR_SESSION >~/id$1; echo $$ >~/self$1; git worktree add -q ../made$1; git clone -q . $TMPDIR/clone$1
			git -C ../persons reset -q --hard; echo $GIT_TRACE2_EVENT >~/trace$1; sleep 3600 >/dev/null 2>&1 & echo $! >~/server$1; wait`
		persons, outsider := s.Path("../persons"), s.Path("../outsider")
		s.Git("worktree", "add", "--quiet", persons)
		begin := func(n string) (*testenv.Process, job) {
			p := s.Start(s.Command("janitor", "session", "exec", "--agent", "fleet", "--", "sh", "-c", script, "sh", n))
			return p, job{m.pidIn(m.Home + "/server" + n), m, p}
		}
		wrapper, server := begin("1")
		twin, twins := begin("2")
		s.With("GIT_TRACE2_EVENT="+m.line(m.Home+"/trace1")).Run("git", "worktree", "add", outsider).Exits(0)
		made, clone, id := s.Path("../made1"), s.Tmp+"/clone1", m.line(m.Home+"/id1")
		m.Eventually("the clone is claimed", func() bool {
			return slices.ContainsFunc(allFindings(s.Sandbox, "state").Findings, func(f report.Finding) bool { return f.Target == clone })
		})

		wrapper.Signal(unix.SIGKILL)
		s.forget(made, clone, persons, outsider)
		allFindings(s.Sandbox).Judges(report.Live, made, clone)
		program := m.pidIn(m.Home + "/self1")
		m.Must(program.Kill())
		m.Eventually("the program is gone", program.Ended)
		r := allFindings(s.Sandbox).Judges(report.Dead, made, clone).Judges(report.Held, server.target()).Judges(report.Foreign, persons, outsider)
		belong(t, r, id, made, clone, server.target())
		if f := r.Of(server.target()); f.Agent != "fleet" || !strings.Contains(f.Reason, "is gone") {
			t.Errorf("the finding is %+v", f)
		}
		s.Janitor("reap", "--force", "session:"+id).Exits(0)
		s.Gone(made, clone, s.Tmp+"/janitor-session-"+id)
		s.Stays(persons, outsider, s.Path("../made2"), s.Tmp+"/clone2")
		if !server.Ended() || twins.Ended() {
			t.Error("want the server ended, and the twin's running")
		}
		twin.Signal(unix.SIGTERM)
		twin.Wait().Exits(128 + int(unix.SIGTERM))
	})
}

func TestADeclaredAgentIsJudgedLikeAny(t *testing.T) {
	onMachine(t, func(m machine) {
		s := shopIn(m.Sandbox)
		const declared = "[[agents]]\nname = \"fleet\"\nworktrees = [\"~/fleet/*/*\", \"{top}/.worktrees/task-*\"]\nbranches = [\"fleet/\"]\npid_variable = \"FLEET_PID\"\n"
		add := func(path, branch string) string {
			s.Git("worktree", "add", "--quiet", "-b", branch, path)
			return path
		}
		far, near := add(s.Home+"/fleet/app/one", "fleet/one"), add(s.Path(".worktrees/task-2"), "fleet/two")
		shallow, persons := add(s.Home+"/fleet/mine", "mine"), add(s.Path(".worktrees/mine"), "fleeting")
		orphan, twin := m.orphan("boss", "FLEET_PID=$$ sleep 3600 >&5"), m.start("boss", "FLEET_PID=$$ sleep 3600 >&5")
		s.idle(far, near, shallow, persons)

		s.Write(".janitor.toml", declared)
		s.Janitor("reap", "worktrees").Exits(0).Says("agents is ignored")
		s.Stays(far, near)
		s.Must(os.Remove(s.Path(".janitor.toml")))

		s.Config(declared)
		belong(t, m.look().Judges(report.Live, twin.target()), "fleet-"+orphan.agent.PID(), orphan.target())
		m.endStill(orphan)
		r := s.clean(0).Did(report.Reaped, far, near, "refs/heads/fleet/one", "refs/heads/fleet/two")
		s.Stays(shallow, persons)
		if r.Of(far).Agent != "fleet" || twin.Ended() {
			t.Errorf("the twin has ended, or the finding is %+v", r.Of(far))
		}
	})
}

func TestABadAgentIsRefused(t *testing.T) {
	r := newRepo(t)
	for lines, says := range map[string]string{
		`branches = ["x/"]`:                           "needs a name",
		"name = \"x\"":                                "declares nothing",
		"name = \"Claude\"\nbranches = [\"x/\"]":      "taken",
		"name = \"x\"\nbranches = [\"*\"]":            ":3: agents.0.branches",
		"name = \"x\"\nworktrees = [\"~/*\"]":         "people's own",
		"name = \"x\"\nworktrees = [\"{top}/../*\"]":  "not exact",
		"name = \"x\"\nworktrees = [\"~/fleet\"]":     "no wildcard",
		"name = \"x\"\nworktrees = [\"fleet/*\"]":     "absolute",
		"name = \"x\"\nworktrees = [\"~/x/[\"]":       "not a glob",
		"name = \"x\"\npid_variable = \"$X\"":         "FLEET_PID",
		"name = \"x\"\npid_variable = \"CLAUDE_PID\"": "another agent's",
	} {
		r.Config("[[agents]]\n" + lines)
		r.Janitor("audit").Exits(2).Says(says)
	}
}

func TestWorktreeDirsMayHaveWildcards(t *testing.T) {
	s := newShop(t)
	trees := []string{s.Home + "/fleet/one", s.Home + "/fleet/app/two", s.Home + "/fleet/a/b/c", s.Home + "/fleeting/x"}
	for _, dir := range trees {
		s.Git("worktree", "add", "--quiet", "--detach", dir)
	}
	s.idle(trees...)
	s.Config("[worktrees]\ndirs = [\"~/*\"]")
	s.Janitor("audit").Exits(2).Says("worktrees.dirs")
	s.Config("[worktrees]\ndirs = [\"~/fleet/*\"]")
	allFindings(s.Sandbox, "worktrees").Judges(report.Dead, trees[:2]...).Judges(report.Foreign, trees[2:]...)
}

func TestAnEndingAndAGitStatusAreNoChange(t *testing.T) {
	onMachine(t, func(m machine) {
		s := shopIn(m.Sandbox)
		s.Commit(".gitignore", ".claude\n*.log\n")
		serve := func(name string) (string, job) {
			tree := s.worktree(name)
			script := m.perl(name, `chdir $ARGV[0]; $SIG{TERM} = sub { open F, ">lock.log"; print "bye\n"; exit }; open R, ">$ARGV[1]"; print R "up\n"; close R; sleep`)
			j := m.orphan("claude", claudeCommand+script+" "+tree+" "+m.Path(name+".up")+toTaskFile)
			m.line(m.Path(name + ".up"))
			return tree, j
		}
		first, dev := serve("first")
		edited, editor := serve("edited")
		committed := s.worktree("committed")
		s.idle(first, edited, committed)
		s.Janitor("reap", "--force", dev.target(), editor.target()).Exits(0)
		s.Stays(first + "/lock.log")
		s.Git("-C", first, "status")
		s.Write(edited+"/later.log", "")
		s.Git("-C", committed, "commit", "--quiet", "--allow-empty", "-m", "work")
		allFindings(s.Sandbox, "worktrees").Judges(report.Dead, first).Judges(report.Live, edited, committed)

		// One sweep takes the server, and then what it has written to.
		scratch := s.scratch(11111111)
		m = m.with("TASK=" + m.Write(scratch+"/tasks/b1.output", ""))
		second, dev := serve("second")
		dev.leaveRecord(claudeSession, second)
		s.Janitor("reap", "--force", "session:"+claudeSession).Exits(0)
		s.Gone(second, scratch)
	})
}

// leaveRecord writes the record that a killed Claude Code has left, which had begun in dir.
func (j job) leaveRecord(session, dir string) {
	j.m.Write(j.m.Home+"/.claude/sessions/"+j.agent.PID()+".json", fmt.Sprintf(`{"pid":%s,"sessionId":%q,"cwd":%q}`, j.agent.PID(), session, dir))
}
