package e2e

import (
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/leftovers/processes"
	"github.com/janitor/janitor/internal/sweep"
	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

func TestProcessesOfAKilledAgentEndAndItsTwinsStay(t *testing.T) {
	for agent, line := range map[string]string{
		"claude":   claudeServer + "sleep 3600" + overSocket,
		"codex":    "sleep 3601" + overPipes,
		"gemini":   "GEMINI_CLI=1 sleep 3600" + overSocket,
		"opencode": "OPENCODE=1 OPENCODE_PID=$$ sleep 3600" + overSocket,
	} {
		t.Run(agent, func(t *testing.T) {
			onMachine(t, func(m machine) {
				m = m.with("JANITOR_PROCESSES_IDLE")
				m.Write(m.Home+"/.codex/config.toml", "\ufeff[mcp_servers.leaky]\r\ncommand = 'sleep'\r\nargs = ['3601']\r\n")
				twin, leak := m.start(agent, line), m.orphan(agent, line)
				m.Janitor("reap").Exits(0)
				f := m.Report(0, "audit").Judges(report.Dead, leak.target()).Of(leak.target())
				if f.Owner != agent || f.Size == 0 || f.Details["directory"] != testenv.Respelled(m.Root) || f.Details["pids"] != fmt.Sprint(leak.PID) {
					t.Errorf("the finding is %+v", f)
				}
				m.end(leak)
				m.stay(report.Live, "is running", twin)
			})
		})
	}
}

func TestProcessesOfALiveAgentStay(t *testing.T) {
	onMachine(t, func(m machine) {
		// Neither is below its agent any more, and the agent's record has a new session.
		launch := m.Script("launch", `exec 3<&0; "$@" <&3 3<&- & echo $! >"$PIDFILE"`)
		server := m.start("claude", claudeServer+"PIDFILE=server "+launch+" sleep 3600"+overSocket)
		server.record("the-session-after-a-clear", "")
		server.Process = m.pidIn("server")
		nohup := m.start("claude", claudeCommand+"PIDFILE=nohup "+launch+" nohup sleep 3600"+toTaskFile)
		nohup.Process = m.pidIn("nohup")
		m.outwait()
		m.stay(report.Live, "claude (pid", server, nohup)
		m.Janitor("reap", "--force", nohup.target()).Exits(1)
	})
}

func TestProcessesBelowOrAroundAnAgentStay(t *testing.T) {
	onMachine(t, func(m machine) {
		below := m.start("gemini", "GEMINI_CLI=1 GEMINI_CLI_IN_SHELL=1 sleep 3600")
		around := m.orphan("claude", claudeCommand+"sh -c '"+m.named("codex")+"; :'"+toTaskFile)
		m.outwait()
		m.stay(report.Live, "is running above it", below)
		m.stay(report.Live, "is running in it", around)
	})
}

func TestProcessesOfACodexThreadGoByItsLock(t *testing.T) {
	onMachine(t, func(m machine) {
		lock, err := os.Open(m.Write(m.Home+"/.codex/thread-writer-locks/t1.lock", ""))
		m.Must(err)
		m.Must(unix.Flock(int(lock.Fd()), unix.LOCK_EX))
		command := m.orphan("codex", "CODEX_THREAD_ID=t1 sleep 3600 >&5")
		m.outwait()
		m.stay(report.Held, "has thread t1 loaded, but its parent is gone", command)
		m.Must(lock.Close())
		m.endStill(command)
	})
}

func TestProcessesOfAResumedSessionAreLive(t *testing.T) {
	onMachine(t, func(m machine) {
		server, leak := m.start("claude", asTask("sleep 3600")), m.orphan("claude", claudeServer+"sleep 3600"+overSocket)
		server.record(claudeSession, "")
		server.killAgent()
		resumed := m.start("claude", "sleep 3600")
		resumed.record(claudeSession, "")
		m.end(leak)
		m.outwait()
		m.stay(report.Live, "claude (pid "+resumed.agent.PID()+") is running", server)
		resumed.killAgent()
		m.endStill(server)
	})
}

func TestProcessesOutliveTheirOwnersPID(t *testing.T) {
	onMachine(t, func(m machine) {
		// Its mark names a process that started after it.
		early := m.orphan("claude", `sh -c 'sleep 0.1; sleep 3600 & CLAUDE_PID=$! exec sleep 3600' >&5`)
		m.Eventually("it has its mark", func() bool { now, _ := proc.Find(early.PID); return now.Name == "sleep" })
		m.endStill(early)
	})
}

func TestProcessesWithAClientStay(t *testing.T) {
	onMachine(t, func(m machine) {
		listener, address := m.listen("tcp", "127.0.0.1:0")
		server := m.orphan("claude", asTask("sleep 3600"), listener)
		client := m.dial("tcp", address)

		// This one has accepted its client, on a unix socket.
		l, err := net.Listen("unix", m.Path("s"))
		m.Must(err)
		defer l.Close()
		caller := m.dial("unix", m.Path("s"))
		accepted, err := l.Accept()
		m.Must(err)
		local := m.orphan("claude", asTask("sleep 3600"), m.fileOf(l.(filer)), m.fileOf(accepted.(filer)))
		m.outwait()
		m.stay(report.Held, "1 client: claude", server, local)
		m.Must(client.Close())
		m.Must(caller.Close())
		if likeAMac() {
			m.until(server, "does not show whether it is used")
			return
		}
		m.endStill(server, local)
	})
}

func TestProcessesThatAreHalfConnectedAreNoDeadServers(t *testing.T) {
	onMachine(t, func(m machine) {
		r, w, err := os.Pipe()
		m.Must(err)
		defer w.Close()
		fed := m.orphan("gemini", "GEMINI_CLI=1 sleep 3600 <&9 >&5", r)
		writing := m.orphan("gemini", "GEMINI_CLI=1 sleep 3600 <&4 >log")
		hook := m.orphan("gemini", "GEMINI_CLI=1 GEMINI_SESSION_ID=s sleep 3600"+overSocket)
		piped := m.orphan("opencode", "OPENCODE=1 OPENCODE_PID=$$ "+m.perl("job", "1 while 1")+" <&4 >&3")
		m.outwait()
		m.stay(report.Held, "no owner can be proved gone", fed, writing, hook)
		m.stay(report.Held, "opencode (pid", piped)
	})
}

func TestProcessesThatIgnoreSIGTERMEndWithTheirNewChildren(t *testing.T) {
	onMachine(t, func(m machine) {
		const spawn = `use POSIX; sub note { open my $f, ">", shift; print $f shift, "\n" }
			sub spawn { my ($name, $how) = @_; my $pid = fork; if (!$pid) { $how->(); exec "sleep", 3600 } note($name, $pid) }
		`
		task := func(name, body string) job {
			j := m.orphan("claude", asTask(m.perl(name, spawn+body+`; note("`+name+`", $$); sleep while 1`)))
			m.pidIn(name)
			return j
		}
		stubborn := task("stubborn", `$SIG{TERM} = "IGNORE"; spawn("child", sub { %ENV = (HOME => "/") }); $SIG{TERM} = sub { spawn("born", \&setsid) }`)
		// This one leaves an orphan behind as it goes.
		parting := task("parting", `$SIG{TERM} = sub { spawn("heir", sub { open STDOUT, ">/dev/null" }); exit }`)
		polite := task("polite", `$SIG{TERM} = sub { note("said", 1); exit }`)
		m.Must(m.pidIn("polite").Signal(unix.SIGSTOP))
		m.Janitor("reap", "--force", stubborn.target(), parting.target(), polite.target()).Exits(0)
		m.Stays("said")
		for _, name := range []string{"stubborn", "child", "born", "heir"} {
			if p := m.pidIn(name); !p.Ended() {
				t.Errorf("%s is still running", p)
			}
		}
	})
}

func TestProcessesDetachedOnPurposeAreHeld(t *testing.T) {
	onMachine(t, func(m machine) {
		listener, address := m.listen("tcp", "127.0.0.1:0")
		nohup := m.orphan("claude", claudeCommand+`nohup sleep 3600 >log 2>"$TASK"`, listener)
		inner := m.orphan("claude", asTask("nohup sleep 3600 >log & wait"))
		silent := m.orphan("claude", claudeCommand+wrapped("sleep 3600")+" >/dev/null")
		background := m.orphan("claude", asTask("sleep 3600 & echo $! >background")).below("background")
		const setsid = `perl -MPOSIX -e 'setsid; exec @ARGV' `
		program := m.orphan("claude", asTask(leader+"sleep 3600 & echo $! >program")).below("program")
		shell := m.orphan("claude", asTask(setsid+"sh -c '"+m.perl("idle", "sleep")+"; :' & echo $! >shell")).below("shell")
		daemon := m.orphan("claude", asTask(setsid+"sleep 3600 >/dev/null & wait"))
		m.outwait()
		m.stay(report.Held, "under nohup", nohup, inner)
		m.stay(report.Held, "its output does not go to its agent", silent)
		m.stay(report.Held, "its shell has left it in the background", background, program, shell)
		m.stay(report.Held, "a process session of its own", daemon)
		f := m.Report(0, "audit").Of(nohup.target())
		if f.Size == 0 || "127.0.0.1:"+f.Details["ports"] != address || !strings.Contains(f.Fix, "janitor reap --force") {
			t.Errorf("the finding is %+v", f)
		}
		metrics := m.Janitor("audit", "--format", "prometheus").Prints(`janitor_memory_bytes{kind="processes",verdict="held",user=`).Stdout
		if regexp.MustCompile(`janitor_memory_bytes\{kind="processes",verdict="held",.*\} 0\n`).MatchString(metrics) || strings.Contains(metrics, `janitor_memory_bytes{kind="diffs"`) {
			t.Errorf("the metrics are %s", metrics)
		}
		m.Janitor("reap", "--force", nohup.target()).Exits(0).Prints("Cannot be undone")
		if !nohup.Ended() || inner.Ended() {
			t.Errorf("force ended the job: %t, and the other: %t", nohup.Ended(), inner.Ended())
		}
		m.Janitor("log").Exits(0).Prints(nohup.target())
	})
}

func TestProcessesThatOnlyLookLeakedAreHeld(t *testing.T) {
	onMachine(t, func(m machine) {
		const worktree = "app/.claude/worktrees/fix"
		daemon := m.in(worktree+"/web").orphan("launcher", "sleep 3600")
		server := m.orphan("launcher", m.named("mcp-server-git")+overPipes)
		// Gemini CLI, which leaves no proof, was started from a shell with a dead Claude Code's marks.
		inherited := m.orphan("claude", claudeCommand+"GEMINI_CLI=1 GEMINI_CLI_IN_SHELL=1 sleep 3600"+toTaskFile)
		plain := m.in("elsewhere").orphan("launcher", "sleep 3600"+overPipes)
		m.Must(os.RemoveAll(m.Path(worktree)))
		m.Must(os.RemoveAll(m.Path("elsewhere")))
		m.outwait()
		m.stay(report.Held, "no owner can be proved gone", daemon, server, inherited)
		m.Janitor("explain", plain.target()).Exits(1)
	})
}

func TestProcessesThatPeopleUseStay(t *testing.T) {
	onMachine(t, func(m machine) {
		m.Write(".X11-unix/file", "")
		display, err := net.Listen("unix", m.Path(".X11-unix/X0"))
		m.Must(err)
		defer display.Close()
		conn := m.dial("unix", display.Addr().String())
		accepted, err := display.Accept()
		m.Must(err)
		defer accepted.Close()
		jobs := map[string]job{"runs ssh": m.orphan("claude", claudeCommand+"sh -c '"+m.named("ssh")+"; :'"+toTaskFile)}
		m.Must(os.Symlink("/bin/sh", m.Path("codex")))
		jobs["a daemon of codex"] = m.orphan("claude", claudeCommand+"./codex -c 'sleep 3600; :' app-server"+toTaskFile)
		if !likeAMac() {
			jobs["has a window"] = m.orphan("claude", claudeCommand+"sleep 3600"+toTaskFile, m.fileOf(conn.(filer)))
			jobs["a service"] = m.orphan("claude", claudeCommand+`sh -c 'SYSTEMD_EXEC_PID=$$ exec sleep 3600'`+toTaskFile)
		}
		m.outwait()
		for because, j := range jobs {
			m.stay(report.Foreign, because, j)
			m.Janitor("reap", "--force", j.target()).Exits(1)
		}
	})
}

func TestProcessesOfATmuxServerStay(t *testing.T) {
	onMachine(t, func(m machine) {
		if !filepath.IsAbs(m.Command("tmux").Path) {
			t.Skip("this test needs tmux")
		}
		server := m.in("gone").start("claude", claudeCommand+`tmux -f /dev/null new-session -d 'echo $PPID >`+m.Path("server")+`; OPENCODE_PID=999999 sleep 3600 & echo $! >`+m.Path("pane")+`; exec sh'`+toTaskFile)
		server.Process = m.pidIn("server")
		pane := job{Process: m.pidIn("pane")}
		server.killAgent()
		m.Must(os.RemoveAll(m.Path("gone")))
		m.outwait()
		m.stay(report.Foreign, "it runs tmux", server)
		m.stay(report.Foreign, "under a shell on a terminal", pane)
	})
}

func TestProcessesWhoseEvidenceCannotBeReadAreUnknown(t *testing.T) {
	onMachine(t, func(m machine) {
		sandboxed := m.start("claude", claudeServer+"sleep 3600"+overSocket)
		sandboxed.record(claudeSession, "linux:another-machine:pid:[1]")
		sandboxed.killAgent()
		m.Write(m.Home+"/.codex/config.toml", "key = 'hunter2")
		unlisted := m.orphan("codex", m.named("mcp-server-git")+overPipes)
		m.Report(3, "audit", "processes").Judges(report.Unknown, sandboxed.target(), unlisted.target())
		for _, j := range []job{sandboxed, unlisted} {
			if m.Janitor("reap", "--force", j.target()); j.Ended() {
				t.Errorf("%s was ended", j)
			}
		}
	})
}

func TestProcessesOfAnotherHomeAreNoItems(t *testing.T) {
	onMachine(t, func(m machine) {
		other := m.with("HOME=" + m.Path("other"))
		theirs, homeless := other.orphan("claude", claudeServer+"sleep 3600"+overSocket), m.with("HOME").orphan("claude", claudeServer+"sleep 3600"+overSocket)
		if r := m.Report(0, "reap", "processes"); len(r.Totals) > 0 || theirs.Ended() || homeless.Ended() {
			t.Fatalf("the report is %+v", r.Report)
		}
		other.end(theirs)
	})
}

func TestProcessesAreJudgedAgainAtTheLastLook(t *testing.T) {
	onMachine(t, func(m machine) {
		listener, address := m.listen("tcp", "127.0.0.1:0")
		server := m.orphan("claude", claudeServer+"sleep 3600"+overSocket, listener)
		if !testenv.InNamespace() {
			t.Skip("this test changes its own HOME, which takes a process of its own")
		}
		m.Must(os.Setenv("HOME", m.Home))
		m.Must(os.Chdir(m.Root))
		env, err := sweep.Open(t.Context(), sweep.Options{})
		m.Must(err)
		items, err := processes.Kind.ScanMachine(t.Context(), env)
		if err != nil || len(items) != 1 || items[0].Verdict != report.Dead {
			t.Fatalf("the scan gave %+v, %v", items, err)
		}
		it := &items[0]
		twin := *it
		twin.Stamp += "0"
		if it.Remover.Remove(t.Context(), &kind.Job{Env: env}, []*kind.Item{&twin}); !twin.Is(kind.Spared) || server.Ended() {
			t.Fatalf("with another start, the outcome is %+v", twin.Outcome())
		}
		m.dial("tcp", address)
		if it.Remover.Remove(t.Context(), &kind.Job{Env: env}, []*kind.Item{it}); !it.Is(kind.Spared) || server.Ended() {
			t.Errorf("with a client, the outcome is %+v", it.Outcome())
		}
	})
}

func TestProcessesKeepTheirSecrets(t *testing.T) {
	onMachine(t, func(m machine) {
		secrets := []string{"envsecret", "flagsecret", "joinedsecret", "urlsecret", "sk-ant-bare", "scriptsecret"}
		line := claudeServer + "API_KEY=envsecret sh " + m.Write("server.sh", "sleep 3600; :") + " --token flagsecret --api-key=joinedsecret postgres://u:urlsecret@db/x sk-ant-bare" + overSocket
		m.Must(unix.Mkfifo(m.Path("fifo"), 0o600))
		m.orphan("claude", claudeServer+`sh -c 'read never <>fifo; : scriptsecret'`+overSocket)
		leak, said := m.orphan("claude", line), ""
		for _, format := range []string{"table", "json", "markdown", "sarif", "prometheus"} {
			said += m.Janitor("audit", "--all", "--format", format).Exits(0).Stdout
		}
		for _, args := range [][]string{{"explain", leak.target()}, {"reap", "processes"}, {"log"}, {"trash", "list", "--format", "json"}, {"undo"}} {
			r := m.Janitor(args...)
			said += r.Stdout + r.Stderr
		}
		stored := ""
		m.Must(filepath.WalkDir(m.Home, func(path string, d fs.DirEntry, err error) error {
			if err == nil && d.Type().IsRegular() {
				stored += m.Read(path)
			}
			return err
		}))
		if !strings.Contains(said, "server.sh --token ***") || !strings.Contains(stored, "server.sh --token ***") || !strings.Contains(stored, testenv.Respelled(m.Root)) {
			t.Errorf("nothing says what ran where:\n%s\n%s", said, stored)
		}
		if i := slices.IndexFunc(secrets, func(secret string) bool { return strings.Contains(said+stored, secret) }); i >= 0 {
			t.Errorf("%s is in\n%s\n%s", secrets[i], said, stored)
		}
	})
}

func TestProcessesAreEndedByTheWatcher(t *testing.T) {
	onMachine(t, func(m machine) {
		m.Config("processes.reap = true\nwatch.schedule = '@every 24h'")
		m.Write(m.Home+"/.codex/config.toml", "")
		before := m.start("claude", claudeServer+"sleep 3600"+overSocket)
		watcher := m.Start(m.Command("janitor", "watch"))
		logged := func() string { return watcher.Stdout.String() + watcher.Stderr.String() }
		m.Eventually("it watches", func() bool { return strings.Contains(logged(), "watching") })
		m.Write(m.Home+"/.codex/config.toml", "mcp_servers.late = {command = 'sleep', args = ['3601']}")
		after, late := m.start("gemini", "GEMINI_CLI=1 TOKEN=hunter2 sleep 3600"+overSocket), m.start("codex", "sleep 3601"+overPipes)
		for _, j := range []job{before, after, late} {
			if j.Ended() {
				t.Fatalf("%s was ended under a live agent", j)
			}
			m.Eventually("the watcher ends "+j.String(), j.killAgent().Ended)
		}
		m.Eventually("it ends one whose agent it never saw", m.orphan("gemini", "GEMINI_CLI=1 sleep 3600"+overSocket).Ended)
		if strings.Contains(logged(), "hunter2") {
			t.Errorf("the log is %s", logged())
		}
	})
}
