package state_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/report"
)

// missedAgo turns back the clocks of the projects that have been missed so far.
func (m machine) missedAgo(ago time.Duration) {
	path := m.Home + "/.local/state/janitor/first-missed.json"
	m.Write(path, regexp.MustCompile(`: ?\d{10}`).ReplaceAllString(m.Read(path), ":"+strconv.FormatInt(time.Now().Add(-ago).Unix(), 10)))
}

func (m machine) says(target, reason string) {
	m.T.Helper()
	if f := m.Janitor("explain", target); !strings.Contains(strings.Join(strings.Fields(f.Stdout), " "), reason) {
		m.T.Errorf("want %q in %s", reason, f)
	}
}

func TestScratchIsAsIdleAsItsSession(t *testing.T) {
	m := newMachine(t)
	const other = "0b1c2d3e-0000-4000-8000-ba9876543210"
	pad, log := m.scratchpad("scratchpad/notes", ""), m.file(".claude/debug/"+other+".txt", "")
	m.Age(time.Hour, m.file(".claude/projects/-src-app/"+session+".jsonl", ""))
	m.file(".claude/projects/-src-app/"+other+".jsonl", "")
	m.says(pad, "its session was active 60m")
	m.reap().Did(report.Reaped, log)
	m.Stays(pad)
}

func TestScratchThatIsPointedIntoStays(t *testing.T) {
	m := newMachine(t)
	pad, unused := m.scratchpad("scratchpad/tool", ""), m.tree(m.Tmp+"/gemini-shell-Ab12Cd", "x", "")
	m.Must(os.Symlink(pad+"/scratchpad/tool", m.Home+"/tool"))
	m.says(pad, "the link ~/tool")
	m.reap().Did(report.Reaped, unused)
	m.Stays(pad)
}

func TestTheLimitRunsFromWhenAProjectWasFirstMissed(t *testing.T) {
	m := newMachine(t)
	back, gone := filepath.Dir(m.Write("src/back/x", "")), filepath.Dir(m.Write("src/gone/x", ""))
	ofBack, ofGone := m.tree(".gemini/history/back", ".project_root", back), m.tree(".gemini/history/gone", ".project_root", gone)
	time.Sleep(20 * time.Millisecond) // File times are coarse.
	m.Must(os.Rename(back, back+"-renamed"))
	m.Must(os.RemoveAll(gone))
	m.says(ofBack, "was first missed")
	m.reap()
	m.Stays(ofBack, ofGone)

	m.Must(os.Rename(back+"-renamed", back))
	m.audit()
	m.missedAgo(8 * 24 * time.Hour)
	m.Must(os.Rename(back, back+"-renamed"))
	m.reap().Did(report.Reaped, ofGone)
	m.Stays(ofBack)
}

func TestAProjectThatASweepTookIsDeletedAtOnce(t *testing.T) {
	m := newMachine(t)
	repo := m.Repo("app")
	m.Sandbox = m.In(repo.Dir)
	reaped, lost := repo.Path(".gemini/worktrees/reaped"), repo.Path(".gemini/worktrees/lost")
	repo.Git("worktree", "add", "-q", reaped)
	repo.Git("worktree", "add", "-q", lost)
	ofReaped, ofLost := m.tree(".gemini/history/reaped", ".project_root", reaped), m.tree(".gemini/history/lost", ".project_root", lost)
	time.Sleep(20 * time.Millisecond) // File times are coarse.
	m.Must(os.Rename(lost, filepath.Dir(m.Write("far/far/away/x", ""))+"/lost"))
	m.Report(0, "reap", "--force", reaped, lost).Did(report.Reaped, reaped, lost)
	m.reap().Did(report.Reaped, ofReaped)
	m.Stays(ofLost)
}
