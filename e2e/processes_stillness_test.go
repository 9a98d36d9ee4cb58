package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

func (m machine) looksFile() string { return filepath.Join(m.Home, ".local/state/janitor/looks.json") }

func TestProcessesThatLieStillEndAtTheSecondLook(t *testing.T) {
	onMachine(t, func(m machine) {
		task := m.orphan("claude", asTask("sleep 3600"))
		time.Sleep(2 * idle)
		if m.Janitor("clean", "--yes", "--kill").Exits(0); task.Ended() {
			t.Fatal("one glance has ended it")
		}
		m.until(task, "has lain still")
		m.with("JANITOR_PROCESSES_IDLE").stay(report.Held, "limit 1h", task)

		for _, damage := range []string{"", "{", `{"version":99}`, strings.ReplaceAll(m.Read(m.looksFile()), `"places":{"`, `"places":{"another boot`)} {
			m.Write(m.looksFile(), damage)
			if m.Janitor("reap", "processes").Exits(0); task.Ended() {
				t.Fatalf("it was ended on the word of %q", damage)
			}
		}
		m.Must(os.Remove(m.looksFile()))
		var looks sync.WaitGroup
		for range 4 {
			looks.Go(func() { m.Janitor("status").Exits(0) })
		}
		looks.Wait()
		time.Sleep(idle)
		m.end(task)
		m.look()
		m.Gone(m.looksFile())
	})
}

func TestProcessesInOccasionalUseStay(t *testing.T) {
	onMachine(t, func(m machine) {
		// No counter of I/O shows recv and send.
		server := m.orphan("claude", asTask(m.perl("udp", `$s = IO::Socket::INET->new(Proto => "udp", LocalAddr => "127.0.0.1");
			open F, ">port"; print F $s->sockport, "\n"; close F; $s->send($_) while $s->recv($_, 9)`)))
		conn := m.dial("udp", "127.0.0.1:"+m.line("port"))
		writer := m.orphan("claude", asTask(m.perl("writer", "sleep")+" 9>>own.log"))
		m.Eventually("the writer has its file", func() bool { return m.Exists("own.log") })
		for round := range 2 {
			m.look()
			time.Sleep(idle)
			_, err := conn.Write([]byte("x"))
			m.Must(err)
			_, err = conn.Read(make([]byte, 9))
			m.Must(err)
			m.Write("own.log", strings.Repeat("x", round+1))
			if m.Janitor("reap", "processes").Exits(0); server.Ended() || writer.Ended() {
				t.Fatalf("the server has ended: %t, and the writer: %t", server.Ended(), writer.Ended())
			}
		}
		if !likeAMac() {
			m.endStill(server, writer)
		}
	})
}

func TestProcessesThatWaitStay(t *testing.T) {
	onMachine(t, func(m machine) {
		listener, address := m.listen("tcp", "127.0.0.1:0")
		defer listener.Close()
		m.Must(unix.Mkfifo(m.Path("fed"), 0o600))
		m.Must(unix.Mkfifo(m.Path("unopened"), 0o600))
		feed, err := os.OpenFile(m.Path("fed"), os.O_RDWR, 0)
		m.Must(err)
		defer feed.Close()
		waiting := map[string]job{
			"a connection out": m.orphan("claude", asTask(m.perl("client", `$s = IO::Socket::INET->new("`+address+`"); <$s>`))),
			"has more to run":  m.orphan("claude", asTask("sleep 7200 && ./deploy.sh")),
			"is stopped":       m.orphan("claude", asTask(m.perl("stopped", `kill "STOP", $$`))),
			"cat has a named":  m.orphan("claude", asTask("cat fed")),
		}
		if !likeAMac() {
			waiting["head has a named"] = m.orphan("claude", asTask("head unopened"))
		}
		for because, j := range waiting {
			m.until(j, because)
		}
		m.outwait()
		for because, j := range waiting {
			m.stay(report.Held, because, j)
		}
	})
}

func TestProcessesThatStirAreNamedByStatus(t *testing.T) {
	onMachine(t, func(m machine) {
		spinner := m.orphan("claude", claudeCommand+wrapped(m.perl("worker", "1 while 1"))+" >&5")
		poller := m.orphan("claude", claudeCommand+wrapped("until [ -e ready ]; do sleep 0.2; done")+" >&5")
		writer := m.orphan("claude", asTask(m.perl("chatty", `print "x" x 9999 and select undef, undef, undef, 0.01 while 1`)))
		m.outwait()
		m.stay(report.Held, "% CPU", spinner, poller, writer)
		if f := m.until(writer, "/s)"); f.Details["writes"] != testenv.Respelled(m.task) {
			t.Errorf("the finding is %+v", f)
		}
		if share, _ := strconv.Atoi(m.look().Of(spinner.target()).Details["cpu_percent"]); share < 1 || share > 150 {
			t.Errorf("a loop on one thread uses %d%% of a CPU", share)
		}
		m.with("COLUMNS=120").Janitor("status").Exits(0).Prints("worker.pl", "% CPU", "b1.output", poller.target(), writer.target(), "janitor reap --force "+spinner.target())
		if said := m.Janitor("clean", "--yes", "--kill").Exits(0).Stdout; strings.Contains(said, "All clean") || spinner.Ended() {
			t.Errorf("clean said %s", said)
		}
	})
}

func TestProcessesEndAtTheirGreatestAge(t *testing.T) {
	onMachine(t, func(m machine) {
		nohup := claudeCommand + "nohup sleep 3600 >/dev/null"
		old, kept, live := m.orphan("claude", nohup), m.orphan("claude", nohup), m.start("claude", nohup)
		unproved := m.orphan("gemini", "GEMINI_CLI=1 sleep 3600")
		m.Janitor("keep", kept.target()).Exits(0)
		m.with("JANITOR_PROCESSES_MAX_AGE=1h").stay(report.Held, "detached", old)
		m = m.with("JANITOR_PROCESSES_MAX_AGE=1ms")
		m.end(old)
		m.stay(report.Held, "", kept, unproved)
		m.stay(report.Live, "is running", live)
	})
}

func TestProcessesAreWatchedFromTheirAgentsDeath(t *testing.T) {
	onMachine(t, func(m machine) {
		m.Config("processes.reap = true\nwatch.schedule = '@every 24h'")
		task := m.start("claude", asTask("sleep 3600"))
		watcher := m.Start(m.Command("janitor", "watch"))
		m.Eventually("it watches", func() bool { return strings.Contains(watcher.Stdout.String()+watcher.Stderr.String(), "watching") })
		m.Eventually("the watcher ends it", task.killAgent().Ended)
	})
}
