package daemon_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/testenv"
)

func TestJobSleptPastASweep(t *testing.T) {
	r := newRepo(t)
	r.Janitor("schedule", "run").Exits(0)
	record := r.Path(r.Home, ".local/state/janitor/job-run.json")
	before := regexp.MustCompile(`"wall":"[^"]*"`).ReplaceAllString(r.Read(record), `"wall":"`+time.Now().Add(-stale).Format(time.RFC3339)+`"`)
	r.Write(record, before)
	beating, silent := r.ShellRun("1-aaaaaa", stale), r.ShellRun("2-bbbbbb", stale)

	// Of two runs at once, one waits for an hour and the other leaves it to that one.
	patient := r.With("JANITOR_WATCH_SETTLE=1h")
	a, b := r.Start(patient.Command("janitor", "schedule", "run")), r.Start(patient.Command("janitor", "schedule", "run"))
	r.Eventually("one has ended", func() bool { return a.Ended() || b.Ended() })
	r.Whole(beating, silent)
	if a.Ended() && b.Ended() {
		t.Error("neither run waited")
	}
	a.KillGroup()
	b.KillGroup()

	r.Age(0, beating.Marker)
	r.With("JANITOR_WATCH_SETTLE=10ms").Janitor("schedule", "run").Exits(0)
	r.Whole(beating)
	r.Reaped(silent)

	next := r.ShellRun("3-cccccc", stale)
	patient.Janitor("schedule", "run").Exits(0)
	r.Reaped(next)
}

func TestARefusedRepositoryStopsNoOther(t *testing.T) {
	good := newRepo(t)
	bad := good.Repo(good.Path(good.Root, "bad"))
	kept := bad.ShellRun("1-aaaaaa", stale)
	bad.Janitor("audit", "refs").Exits(0)
	if err := os.Chown(bad.Dir, os.Getuid()+1, -1); err != nil {
		t.Skipf("this test needs the right to give a directory away: %v", err)
	}
	run := good.ShellRun("2-bbbbbb", stale)
	good.Janitor("schedule", "run").Exits(3).Says(bad.Dir, "safe.directory")
	good.Reaped(run)

	run = good.ShellRun("3-cccccc", stale)
	watch(good.Sandbox).logs("safe.directory")
	good.Reaped(run)
	good.Stays(kept.Marker, good.Path(bad.CommonDir, kept.HeadRef))
}

func need(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skipf("this test needs %s", program)
	}
}

// metrics has the job write the metrics of one dead run and one live one.
func metrics(r *testenv.Repo) (file string) {
	r.ShellRun("1-aaaaaa", stale)
	r.ShellRun("2-bbbbbb", 0)
	file = r.Write(r.Path(r.Root, "textfile", "janitor.prom"), "")
	r.Config(fmt.Sprintf("watch.metrics = %q\n", file))
	r.Janitor("schedule", "run").Exits(0)
	return file
}

func withoutUser(metrics string) string {
	return regexp.MustCompile(`\{user="[^"]+"\}|,user="[^"]+"`).ReplaceAllString(metrics, "")
}

func TestMetricsFollowTheWatcher(t *testing.T) {
	r := newRepo(t)
	file := metrics(r)
	watch(r.Sandbox)
	r.ShellRun("3-cccccc", 0)
	r.Eventually("the metrics count the new run", func() bool {
		return strings.Contains(withoutUser(r.Read(file)), `janitor_items{kind="refs",verdict="live"} 4`)
	})
	if text := withoutUser(r.Read(file)); !strings.Contains(text, `janitor_items{kind="tmux",verdict="dead"} 0`) {
		t.Errorf("the kinds that are not reaped are missing:\n%s", text)
	}
}

func TestUnwritableMetricsStopNoSweep(t *testing.T) {
	r := newRepo(t)
	run := r.ShellRun("1-aaaaaa", stale)
	r.Janitor("schedule", "run", "--metrics", "gone/janitor.prom").Exits(3).Says("cannot write the metrics")
	r.Reaped(run)
}

func TestPromtoolAcceptsMetricsAndRules(t *testing.T) {
	need(t, "promtool")
	r := newRepo(t)
	text := r.Read(metrics(r))
	r.Feed(text, "promtool", "check", "metrics").Exits(0)
	dir, err := filepath.Abs("../../../packaging/prometheus")
	r.Must(err)
	r.In(dir).Run("promtool", "check", "rules", "alerts.yml").Exits(0)
	r.In(dir).Run("promtool", "test", "rules", "alerts_test.yml").Exits(0)
	for _, name := range regexp.MustCompile(`janitor_\w+`).FindAllString(r.Read(filepath.Join(dir, "alerts.yml")), -1) {
		if !strings.Contains(text, "# TYPE "+name+" ") {
			t.Errorf("a rule uses %s, which janitor does not write", name)
		}
	}
}

// scrape returns what node_exporter serves from a directory.
func scrape(r *testenv.Repo, dir string) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	r.Must(err)
	address := free.Addr().String()
	r.Must(free.Close())
	exporter := r.Start(r.Command("prometheus-node-exporter", "--web.listen-address="+address,
		"--collector.disable-defaults", "--collector.textfile", "--collector.textfile.directory="+dir))
	r.Eventually("the exporter listens", func() bool { return strings.Contains(exporter.Stderr.String(), "TLS is disabled") })
	response, err := http.Get("http://" + address + "/metrics")
	r.Must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	r.Must(err)
	return string(body)
}

func TestNodeExporterServesTwoUsers(t *testing.T) {
	need(t, "prometheus-node-exporter")
	if os.Geteuid() != 0 {
		t.Skip("this test needs root, to be a second user")
	}
	r := newRepo(t)
	dir := filepath.Dir(metrics(r))
	const uid = 54321
	other := testenv.New(t)
	other.Run("sh", "-c", `cp "$(command -v janitor)" . && chown -R "$0" .`, strconv.Itoa(uid)).Exits(0)
	cmd := other.Command("./janitor", "schedule", "run", "--metrics", "other.prom")
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uid, Gid: uid}}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	r.Write(dir+"/other.prom", other.Read("other.prom"))
	body := scrape(r, dir)
	for _, want := range []string{
		"node_textfile_scrape_error 0", `janitor_items{kind="refs",user="root",verdict="live"} 2`, `janitor_items{kind="refs",user="54321",verdict="live"} 0`,
	} {
		if !strings.Contains(body, "\n"+want) {
			t.Errorf("the scrape lacks %s:\n%s", want, body)
		}
	}
}

func TestNodeExporterServesTheMetrics(t *testing.T) {
	need(t, "prometheus-node-exporter")
	r := newRepo(t)
	body := withoutUser(scrape(r, filepath.Dir(metrics(r))))
	for _, want := range []string{
		"node_textfile_scrape_error 0", `janitor_items{kind="refs",verdict="live"} 2`, `janitor_reaped_items{kind="refs"} 2`,
		`janitor_item_bytes{kind="diffs",verdict="live"} 17`, "janitor_last_good_sweep_timestamp_seconds 1.",
	} {
		if !strings.Contains(body, "\n"+want) {
			t.Errorf("the scrape lacks %s:\n%s", want, body)
		}
	}
}
