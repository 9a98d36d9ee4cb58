package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/report"
)

// as returns perl under another name, with a script.
func (m machine) as(name, body string) string {
	path := filepath.Join(m.Root, name)
	if !m.Exists(path) {
		m.Must(os.Symlink(m.Command("perl").Path, path))
	}
	return path + strings.TrimPrefix(m.perl(name, body), "perl")
}

func (m machine) needLinux(why string) {
	if likeAMac() {
		m.T.Skip("only on Linux " + why)
	}
}

func TestProcessesOfADaemonOutliveItsDirectory(t *testing.T) {
	onMachine(t, func(m machine) {
		const worktree = "app/.claude/worktrees/fix"
		pm2 := m.in(worktree).orphan("claude", claudeCommand+leader+m.as("pm2", `system "env", "-i", "HOME=$ENV{HOME}", "sleep", 3600`)+" >"+m.Path("pm2.log"))
		m.Must(os.RemoveAll(m.Path(worktree)))
		m.outwait()
		m.stay(report.Held, "detached", pm2)
	})
}

func TestProcessesOfAnyHomeBelongToTheirTree(t *testing.T) {
	onMachine(t, func(m machine) {
		busy := m.orphan("claude", asTask("HOME=/elsewhere "+m.perl("busy", "select undef, undef, undef, 0.01 while 1")))
		still := m.orphan("claude", asTask("HOME=/elsewhere sleep 3600 & echo $! >child; wait"))
		child := m.pidIn("child")
		m.until(still, "more to run")
		m.outwait()
		m.stay(report.Held, "2 processes", busy)
		if m.Janitor("reap", "--force", still.target()).Exits(0); !child.Ended() {
			t.Errorf("%s is still running", child)
		}
	})
}

func TestProcessesWithAnotherUsersMemberAreHeld(t *testing.T) {
	onMachine(t, func(m machine) {
		if m.Run("perl", "-e", "$> = 65534; exit($> != 65534)").Status != 0 {
			t.Skip("this test needs root, to be another user")
		}
		tree := m.orphan("claude", asTask(m.perl("other", "$< = $> = 65534; sleep")))
		m.until(tree, "another user's")
		m.outwait()
		m.stay(report.Held, "another user's", tree)
	})
}

func TestProcessesEndWithoutRunningTheirNextStep(t *testing.T) {
	onMachine(t, func(m machine) {
		step := func(name string) string {
			return m.perl(name, `open F, ">`+name+`"; print F "$$\n"; close F; sleep`) + "; echo >next"
		}
		trapped := m.orphan("claude", asTask(m.Script("trapped", "trap : TERM; "+step("first"))))
		// Its shell shows no environment, as every shell on a Mac.
		marks := strings.ReplaceAll(claudeCommand, "$$", `'$$'`)
		hidden := m.orphan("claude", leader+"env -i sh -c 'HOME="+m.Home+" "+marks+step("second")+"' >&5")
		m.pidIn("first")
		m.pidIn("second")
		m.endStill(trapped, hidden)
		m.Gone("next")
	})
}

func TestProcessesWithAFileOfTheirOwnOutliveAServer(t *testing.T) {
	onMachine(t, func(m machine) {
		server := m.orphan("claude", claudeServer+`sh -c 'nohup sleep 3600 >job.log & echo $! >job; sleep 3600 & echo $! >helper; wait'`+overSocket)
		job, helper := server.below("job"), m.pidIn("helper")
		m.Eventually("the job has its log", func() bool { return m.Exists("job.log") })
		if m.end(server); !helper.Ended() {
			t.Errorf("%s is still running", helper)
		}
		m.outwait()
		m.stay(report.Held, "detached", job)
	})
}

func TestProcessesThatAreConnectedAreOneItem(t *testing.T) {
	onMachine(t, func(m machine) {
		m.needLinux("does a unix socket show its listener")
		const marks = "CODEX_THREAD_ID=t1 "
		pipeline := m.orphan("codex", marks+`sh -c '{ sh -c "echo \$\$ >server; exec sleep 3600" & } | tee log & echo $! >tee' >&5`)
		server, tee := pipeline.below("server"), pipeline.below("tee")

		m.Write(".X11-unix/file", "")
		display := m.orphan("codex", marks+m.as("Xvfb", `$l = IO::Socket::UNIX->new(Local => "`+m.Path(".X11-unix/X9")+`", Listen => 1); push @all, $c while $c = $l->accept`)+" >&5")
		m.Eventually("the display listens", func() bool { return m.Exists(".X11-unix/X9") })
		viewer := m.as("browser", `1 until $c = IO::Socket::UNIX->new(".X11-unix/X9"); open F, ">$ARGV[0]"; print F "\n"; close F; sleep`)
		browser, stranger := m.orphan("codex", marks+viewer+" ours >&5"), m.orphan("codex", "CODEX_THREAD_ID=t2 "+viewer+" theirs >&5")
		m.line("ours")
		m.line("theirs")
		m.until(display, "a client is connected")
		m.until(stranger, "has lain still")
		m.Janitor("reap", stranger.target()).Exits(0)

		m.until(display, "has lain still")
		m.Eventually("two items are dead", func() bool {
			found := m.look().Findings
			return len(found) == 2 && found[0].Verdict == report.Dead && found[1].Verdict == report.Dead
		})
		m.Janitor("reap", "processes").Exits(0)
		for _, j := range []job{server, tee, display, browser} {
			if !j.Ended() {
				t.Errorf("%s is still running", j)
			}
		}
	})
}

func TestProcessesWithoutMarksAreSeen(t *testing.T) {
	onMachine(t, func(m machine) {
		m.needLinux("does a title overwrite the environment")
		m.Write(m.Home+"/.codex/config.toml", `
			mcp_servers.a = {command = "env", args = ["A=b", "sleep", "3601"]}
			mcp_servers.b = {command = "bash", args = ["-lc", "cd /srv && A=b exec sleep '3602' 2>/dev/null"]}`)
		m.end(m.orphan("codex", "sleep 3601"+overPipes), m.orphan("codex", "sleep 3602"+overPipes))

		titled := m.perl("titled", `$0 = "server " . "." x 50000; sleep`)
		onTaskFile, unread := m.orphan("claude", claudeCommand+titled+toTaskFile), m.in(m.Home).orphan("codex", "CODEX_THREAD_ID=t1 "+titled+" >&5")
		browser := m.as("chromium", "sleep") + " --headless --remote-debugging-pipe >&5"
		unmarked, marked := m.orphan("launcher", browser), m.orphan("claude", claudeCommand+browser)
		driven := m.start("launcher", browser)
		if f := m.until(onTaskFile, "session "+claudeSession); f.Owner != "claude" {
			t.Errorf("the finding is %+v", f)
		}
		m.until(unread, "its environment cannot be read")
		m.end(marked)
		m.stay(report.Held, "", onTaskFile, unread, unmarked)
		m.Janitor("explain", driven.target()).Exits(1)
	})
}

func TestProcessesThatAnAgentHasDroppedEnd(t *testing.T) {
	onMachine(t, func(m machine) {
		outer := m.start("claude", claudeServer+"sleep 3600"+overSocket)
		inner := m.orphan("claude", claudeServer+"CLAUDE_PID="+outer.agent.PID()+" sleep 3600"+overSocket)
		dropped := []job{inner}
		live := m.start("launcher", "exec "+m.as("claude", `for $n (1..21) {
			socketpair my $ours, my $its, AF_UNIX, SOCK_STREAM, 0;
			$pid = fork or do { open STDIN, "<&", $its; open STDOUT, ">&", $its; $ENV{CLAUDE_CODE_SESSION_ID} = "s"; exec "sleep", 3600 };
			$kept = $ours; open F, ">server$n"; print F "$pid\n"; close F
		} sleep`))
		for n := range 20 {
			dropped = append(dropped, live.below(fmt.Sprint("server", n+1)))
			m.until(dropped[n+1], "lost their other end")
		}
		m.end(dropped...)
		m.stay(report.Live, "is running", outer, live.below("server21"))
	})
}

func TestProcessesOfALiveAgentAreWeighed(t *testing.T) {
	onMachine(t, func(m machine) {
		// It has no marks, and no config lists it.
		heavy := m.perl("heavy", `$x = "x"; $x x= 30 << 20; open F, ">full"; print F "$$\n"; close F; sleep`)
		server := m.start("launcher", m.as("codex", "system @ARGV")+" "+heavy+overPipes).below("full")
		if f := m.look().Judges(report.Live, server.target()).Of(server.target()); f.Size < 30<<20 || f.Owner != "codex" {
			t.Errorf("the finding is %+v", f)
		}
		if said := m.Janitor("status").Exits(0).Prints("in use (1)").Stdout; strings.Contains(said, "0 B in memory") {
			t.Errorf("status said %s", said)
		}
	})
}

func TestProcessesOfAnAgentWhoseTerminalHasHungUp(t *testing.T) {
	onMachine(t, func(m machine) {
		if !filepath.IsAbs(m.Command("tmux").Path) {
			t.Skip("this test needs tmux")
		}
		tmux := func(args ...string) { m.Run("tmux", append([]string{"-f", "/dev/null"}, args...)...).Exits(0) }
		claude := m.as("claude", `$SIG{HUP} = sub {};
			$pid = fork or exec "CLAUDE_PID=" . getppid . " CLAUDE_CODE_SESSION_ID=$ARGV[0] exec " . $ENV{LINE};
			open F, ">$ARGV[0]"; print F "$$\n"; close F; sleep while 1`)
		m = m.with("LINE=" + wrapped("echo $$ >$CLAUDE_CODE_SESSION_ID.task; exec sleep 3600") + " </dev/null >/dev/null")
		tmux("new-session", "-d", "exec "+claude+" "+claudeSession)
		tmux("new-session", "-d", "exec "+claude+" untold")
		agent, untold := job{Process: m.pidIn(claudeSession)}, job{Process: m.pidIn("untold")}
		task := m.pidIn(claudeSession + ".task")
		m.Write(fmt.Sprintf("%s/.claude/sessions/%d.json", m.Home, agent.PID), fmt.Sprintf(`{"sessionId":%q}`, claudeSession))
		transcript := m.Write(m.Home+"/.claude/projects/-app/"+claudeSession+".jsonl", "")
		m.Age(old, transcript)
		if m.Janitor("reap", "processes").Exits(0); agent.Ended() {
			t.Fatal("it was ended on its terminal")
		}

		m.Age(-time.Hour, transcript)
		tmux("kill-server")
		m.until(agent, "its transcript changed")
		m.until(untold, "no transcript")
		m.stay(report.Held, "has hung up", agent, untold, job{Process: task})
		m.Age(old, transcript)
		m.end(agent)
		if untold.Ended() || task.Ended() {
			t.Errorf("the other agent has ended: %t, and the detached command: %t", untold.Ended(), task.Ended())
		}
	})
}
