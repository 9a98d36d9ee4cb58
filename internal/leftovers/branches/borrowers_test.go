package branches_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/janitor/janitor/report"
)

func TestWhatACloneBorrowsStays(t *testing.T) {
	p := newProject(t)
	squashed, forced, ancestor := p.finished("claude/squashed"), p.finished("claude/forced"), p.work("claude/ancestor")
	p.Git("merge", "--quiet", ancestor)
	clone := p.Path(p.Home, "src/clone")
	p.Git("clone", "--quiet", "--shared", ".", clone)
	p.today.Report(0, "reap", "branches").Did(report.Reaped, ancestor)
	p.today.Report(0, "reap", "--force", forced).Did(report.Reaped, forced)

	alternates := clone + "/.git/objects/info/alternates"
	relative, err := filepath.Rel(clone+"/.git/objects", p.CommonDir+"/objects")
	p.Must(err)
	for _, text := range []string{p.Read(alternates), "# mine\n\n" + relative + "/\n", `"` + p.CommonDir + `/object\163"`} {
		p.Write(alternates, text)
		says(t, p.today.Report(0, "audit", "branches").Judges(report.Held, squashed).Of(squashed).Reason, clone+" borrows")
		p.today.With("JANITOR_TRASH_TTL=1ms").Janitor("reap", "branches").Exits(0)
		p.Git("gc", "--quiet", "--prune=now")
		p.In(clone).Run("git", "fsck").Exits(0)
	}

	p.In(clone).Run("git", "repack", "-a", "-d").Exits(0)
	p.Must(os.Remove(alternates))
	p.today.Report(0, "reap", "branches").Did(report.Reaped, squashed)
}
