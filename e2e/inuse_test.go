package e2e

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/reaper"
	"github.com/janitor/janitor/report"
)

const longAgo = 30 * 24 * time.Hour

// naming starts a process that has the paths in its arguments, and nothing open.
func naming(s *testenv.Sandbox, paths ...string) *testenv.Process {
	p := s.Start(s.Command("sh", append([]string{"-c", "echo ready; kill -STOP $$"}, paths...)...))
	s.Eventually("the process is ready", func() bool { return p.Stdout.String() != "" })
	return p
}

// deadFiles has a dead run, and a dead file of each kind that stands alone.
func deadFiles(p project) (testenv.Run, []string) {
	p.Config("git.reap = true\n[[shapes]]\nfile = \"mytool-{int}\"\nttl = \"1d\"\n")
	run := begin(p.Sandbox)
	files := []string{
		p.Write(p.Tmp+"/cross-review-pr9.Ab12Cd", ""), p.Write(p.Tmp+"/egg-wait-cursor-issue-42-coder-4427b9b8f4d5", ""),
		p.Write(p.Tmp+"/mytool-1", ""), p.Write(p.CommonDir+"/objects/pack/tmp_pack_Ab12Cd", ""),
	}
	p.Age(longAgo, append(files, run.Marker, run.Diff)...)
	return run, files
}

func TestFilesInUseStayInEveryKind(t *testing.T) {
	p := newProject(t)
	run, files := deadFiles(p)
	stray := p.Write(filepath.Dir(run.Marker)+"/stray", "")
	user := naming(p.Sandbox, append(files, run.Diff, stray)...)
	p.Report(0, "audit", "--all").Judges(report.Live, append(run.Targets(), files...)...)
	p.Janitor("reap").Exits(0)
	p.Janitor("reap", "--force", stray).Exits(1)
	p.Stays(append(files, run.Marker, run.Diff, stray)...)
	user.KillGroup()
	p.Report(0, "reap").Did(report.Reaped, append(run.Targets(), files...)...)
	// Neither the command nor what runs it uses a file by naming it.
	p.Run("sh", "-c", `"$@"; exit`, "sh", "janitor", "reap", "--force", stray).Exits(0)
	p.Gone(stray)
}

func TestFilesThatComeIntoUseAfterTheScanStay(t *testing.T) {
	s := testenv.New(t)
	p := projectIn(s)
	p.Enter()
	run, files := deadFiles(p)
	plan, err := reaper.NewPlan(t.Context(), reaper.Options{Dirs: []string{p.Dir}})
	p.Must(err)
	user := naming(p.Sandbox, append(files, run.Diff)...)
	_, err = plan.Apply(t.Context(), reaper.ApplyOptions{})
	p.Must(err)
	user.KillGroup()
	p.Report(0, "reap").Did(report.Reaped, append(run.Targets(), files...)...)
}

func TestLargeFileIsCopiedOnlyOutOfMemory(t *testing.T) {
	t.Parallel()
	for name, inMemory := range map[string]bool{"memory": true, "disk": false} {
		t.Run(name, func(t *testing.T) {
			s := testenv.New(t)
			dir, content := s.Mount("memory", "4m"), strings.Repeat("x", 2<<20)
			if !inMemory {
				dir = s.Bind(filepath.Dir(s.Write("real/x", "")), "disk")
			}
			s = s.With("JANITOR_TEMP_DIRS=" + dir)
			diff := s.Write(dir+"/cross-review-pr9.Ab12Cd", content)
			reap := func() {
				s.Age(longAgo, diff)
				s.Report(0, "reap").Did(report.Reaped, diff)
			}
			beside := func() int {
				names, _ := filepath.Glob(dir + "/.janitor-*")
				return len(names)
			}
			if reap(); (beside() == 0) != inMemory {
				t.Errorf("%d files lie beside it", beside())
			}
			if s.Janitor("undo").Exits(0); s.Read(diff) != content || beside() > 0 {
				t.Error("undo did not move it back")
			}
			reap()
			if s.Janitor("trash", "empty").Exits(0); beside() > 0 {
				t.Error("it outlives the trash")
			}
		})
	}
}
