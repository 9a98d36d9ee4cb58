package notice

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/plan"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

func TestMain(m *testing.M) { testenv.Library(m) }

func TestWhichOrphansNeedAPerson(t *testing.T) {
	held := kind.Judgement{Verdict: report.Held}
	writing := func(size int64, rate float64) *kind.Activity {
		return &kind.Activity{Writes: []kind.Write{{Path: "/log", Size: size, Rate: rate}}}
	}
	for name, c := range map[string]struct {
		judgement          kind.Judgement
		activity           *kind.Activity
		spinning, runaways int
		unmeasured         bool
	}{
		"no orphan":       {judgement: kind.Judgement{Verdict: report.Live}},
		"idle":            {judgement: held, activity: &kind.Activity{CPU: 0.05}},
		"spinning":        {judgement: held, activity: &kind.Activity{CPU: 0.9}, spinning: 2},
		"kept":            {judgement: kind.Judgement{Verdict: report.Held, Severity: report.Info}, activity: &kind.Activity{CPU: 0.9}},
		"one file of two": {judgement: held, activity: writing(1<<30, 50e6), runaways: 1},
		"slow":            {judgement: held, activity: writing(1<<30, 1000)},
		"a burst":         {judgement: held, activity: writing(1<<20, 50e6)},
		"first seen":      {judgement: held, activity: writing(1<<30, 0), unmeasured: true},
	} {
		n := &plan.Node{Item: &kind.Item{Activity: c.activity}, Judgement: &c.judgement}
		nodes := []*plan.Node{n, n}
		if len(Spinning(nodes)) != c.spinning || len(Runaways(nodes)) != c.runaways || Unmeasured(nodes) != c.unmeasured {
			t.Errorf("%s: got %v, %v and %v", name, Spinning(nodes), Runaways(nodes), Unmeasured(nodes))
		}
	}
}

var (
	disk   = report.Notice{Cause: report.FullDisk, Key: "/"}
	orphan = report.Notice{Cause: report.SpinningOrphan, Key: "172 53669"}
)

func wantNews(t *testing.T, user store.Store, later time.Duration, all []report.Notice, want ...report.Notice) {
	t.Helper()
	if news, err := Record(user, time.Now().Add(later), all); err != nil || !slices.Equal(news, want) {
		t.Fatalf("the news is %v (%v), want %v", news, err, want)
	}
}

func TestEachCauseIsToldOnce(t *testing.T) {
	user, both := store.Store{Dir: t.TempDir()}, []report.Notice{disk, orphan}
	wantNews(t, user, 0, both[:1], disk)
	wantNews(t, user, 0, both, orphan)
	if line := ForAgent(user); !strings.Contains(line, "1 nearly full disk, 1 spinning orphan") {
		t.Errorf("the agent is told %q", line)
	}
	wantNews(t, user, 30*24*time.Hour, both)
	wantNews(t, user, time.Minute, nil)
	wantNews(t, user, 0, both)
	if line := ForAgent(user); line != "" {
		t.Errorf("the next agent is told %q", line)
	}
	wantNews(t, user, 2*time.Hour, nil)
	wantNews(t, user, 0, both, disk)
}

func TestAnAgentHearsNothingOfWhatHasPassed(t *testing.T) {
	s := testenv.New(t)
	user := store.Store{Dir: s.Home}
	wantNews(t, user, 0, []report.Notice{disk, orphan}, disk, orphan)
	time.Sleep(20 * time.Millisecond) // File times are coarse.
	wantNews(t, user, 0, []report.Notice{orphan})
	if line := ForAgent(user); strings.Contains(line, "disk") || !strings.Contains(line, "orphan") {
		t.Errorf("the agent is told %q", line)
	}
}

func TestOnceOnADiskWithNoByteAndNoInodeFree(t *testing.T) {
	s := testenv.New(t)
	user := store.Store{Dir: s.Mount("small", "64k,nr_inodes=8")}
	wantNews(t, user, 0, nil)
	for i := range 8 {
		_ = os.WriteFile(user.Path(strconv.Itoa(i)), make([]byte, 1<<20), 0o600)
	}
	wantNews(t, user, 0, []report.Notice{disk}, disk)
	wantNews(t, user, 0, []report.Notice{disk})
	if first, second := ForAgent(user), ForAgent(user); first == "" || second != "" {
		t.Errorf("agents are told %q and %q", first, second)
	}
}

func TestNamesStayText(t *testing.T) {
	hostile := report.Notice{Text: "/home/me/<a href=\"x\">&\n\x1b[2J\\n\" & (do shell script \"id\")", Fix: "janitor status"}
	text := body([]report.Notice{hostile, disk, disk, disk, disk}, "/home/me")
	if strings.Count(text, "\n") != maxShown || strings.Contains(text, "\x1b") || !strings.Contains(text, "And 2 more") {
		t.Errorf("the body is %q", text)
	}
	linux := command("linux", text)
	if last := linux[len(linux)-1]; linux[len(linux)-3] != "--" || !strings.HasPrefix(last, `~/&lt;a href="x"&gt;&amp;\\n`) {
		t.Errorf("on Linux: %q", linux)
	}
	mac := command("darwin", text)
	if mac[len(mac)-1] != text || !slices.Equal(mac[:len(mac)-1], command("darwin", "")[:len(mac)-1]) {
		t.Errorf("on macOS: %q", mac)
	}
}

func TestAJobOfCronsFindsTheSession(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "")
	if !slices.Equal(sessionOf(dir), []string{"XDG_RUNTIME_DIR=" + dir}) || sessionOf(dir+"/logged-out") != nil {
		t.Errorf("got %q and %q", sessionOf(dir), sessionOf(dir+"/logged-out"))
	}
	t.Setenv("XDG_RUNTIME_DIR", dir+"/own")
	if got := sessionOf(dir); got != nil {
		t.Errorf("the job's own is replaced by %q", got)
	}
}
