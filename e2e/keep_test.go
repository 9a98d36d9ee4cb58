package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/janitor/janitor/report"
)

func keepSetting(entries ...string) string {
	return "keep = ['" + strings.Join(entries, "', '") + "']\n"
}

func TestAKeptFileKeepsWhatHoldsIt(t *testing.T) {
	for _, by := range []string{"command", "setting", "name", "glob"} {
		t.Run(by, func(t *testing.T) {
			s := newShop(t)
			withFile, withBuild, plain := s.worktree("file"), s.worktree("build"), s.worktree("plain")
			scratch, otherScratch := s.scratch(1), s.scratch(2)
			files := []string{
				s.Write(withFile+"/.claude/notes.md", ""), s.Write(s.install(withBuild, 1)+"/left-pad/notes.md", ""), s.Write(scratch+"/scratchpad/notes.md", ""),
			}
			spare := s.install(withFile, 1)
			s.idle(withFile, withBuild, plain, scratch, otherScratch)
			setting := "worktrees.disposable = ['notes.md']\n"
			switch by {
			case "command":
				for _, file := range files {
					s.Janitor("keep", file).Exits(0)
				}
			case "setting":
				setting += keepSetting(files...)
			case "name":
				setting += keepSetting("notes.md")
			case "glob":
				setting += keepSetting("~/src/*/notes.*", "scratchpad/*.md")
			}
			s.Config(setting)
			s.Janitor("reap", "worktrees", "--force", withBuild).Exits(1).Says("notes.md")
			s.clean(0).Judges(report.Held, withFile, withBuild, withBuild+"/node_modules", scratch).Did(report.Reaped, spare, otherScratch)
			s.Stays(files...)
			s.Gone(plain, spare, otherScratch)
		})
	}
}

func TestKeepMeansWhatAPersonMeans(t *testing.T) {
	const worktree, build, demo, nested = "worktree", "build", "claude/demo", "codex/x/y"
	for entry, kept := range map[string][]string{
		"~/src/app/.claude/worktrees/w": {worktree, build}, "~/src/app/.claude/worktrees/w/": {worktree, build}, "~/link/app/.claude/worktrees/w": {worktree, build},
		".claude/worktrees/w": {worktree, build}, "./.claude/worktrees/*": {worktree, build}, "w": {worktree, build}, "node_modules": {worktree, build},
		demo: {demo}, "demo": {demo}, "codex/*": {nested}, "refs/heads/codex/*": {nested},
		"~/src/app": {worktree, build, demo, nested}, "~/src/": {worktree, build, demo, nested},
		"left-pad": nil, "src": nil, "~/src/ap": nil,
	} {
		t.Run(entry, func(t *testing.T) {
			s := newShop(t)
			s.Must(os.Symlink("src", s.Home+"/link"))
			w, scratch := s.worktree("w"), s.scratch(1)
			s.install(w, 1)
			s.Git("branch", demo)
			s.Git("branch", nested)
			s.idle(w, scratch)
			s.Config(keepSetting(entry))
			for _, one := range []string{"worktrees", "builds"} { // Neither needs the other's scan.
				s.Janitor("reap", one).Exits(0)
			}
			s.clean(0).Did(report.Reaped, scratch)
			refs := s.Refs("refs/heads")
			for name, there := range map[string]bool{
				worktree: s.Exists(w), build: s.Exists(w + "/node_modules"), demo: refs["refs/heads/"+demo] != "", nested: refs["refs/heads/"+nested] != "",
			} {
				if there != slices.Contains(kept, name) {
					t.Errorf("%s is there: %t", name, there)
				}
			}
		})
	}
}

func TestAKeepThatCannotBeUnderstoodIsRefused(t *testing.T) {
	s := newShop(t)
	for _, entry := range []string{"", "a[", "$HOME/src/app", "~me/src/app", "../app", ".", "demo "} {
		s.Config(keepSetting(entry))
		s.Janitor("clean", "--yes").Exits(2).Says("config.toml:1", strconv.Quote(entry))
	}
}

func TestGlobsAreOneDialect(t *testing.T) {
	s := newShop(t)
	s.Git("branch", "bot/x/y")
	s.Git("branch", "robot/x/y")
	s.Config(keepSetting("refs/heads/bot/*") + "branches.patterns = ['bot/*', '[!b]*/y']")
	s.clean(0).Judges(report.Held, "refs/heads/bot/x/y").Did(report.Reaped, "refs/heads/robot/x/y")
}

func TestWhatIsKeptStaysKeptUnderANewName(t *testing.T) {
	for _, by := range []string{"command", "setting"} {
		t.Run(by, func(t *testing.T) {
			s := newShop(t)
			w, plain := s.worktree("w"), s.worktree("plain")
			s.install(w, 1)
			s.Git("branch", "claude/demo")
			moved, renamed := s.Path(".gemini/worktrees/other"), "refs/heads/codex/other"
			if by == "setting" {
				s.Config(keepSetting(w, "claude/demo"))
			} else {
				s.Janitor("keep", w).Exits(0)
				s.Janitor("keep", "refs/heads/claude/demo").Exits(0)
				moved = s.Home + "/.codex/worktrees/ab12/app"
			}
			s.Must(os.MkdirAll(filepath.Dir(moved), 0o755))
			s.Git("worktree", "move", w, moved)
			s.Git("branch", "-m", "claude/demo", "codex/other")
			if by == "command" {
				gc(s.Repo)
				s.idle(s.CommonDir + "/packed-refs")
			}
			s.idle(moved, plain)
			s.Janitor("reap", "builds").Exits(0)
			s.clean(0).Judges(report.Held, moved, moved+"/node_modules", renamed).Did(report.Reaped, plain)

			s.Config("")
			s.Janitor("keep", "--release", moved).Exits(0)
			s.Janitor("keep", "--release", renamed).Exits(0)
			s.idle(moved)
			s.clean(0).Did(report.Reaped, moved, renamed)
		})
	}
}

func TestAConfigThatIsABrokenLinkIsRefused(t *testing.T) {
	for _, link := range []string{".config/janitor/config.toml", ".config/janitor"} {
		t.Run(link, func(t *testing.T) {
			s := newShop(t)
			run, link := s.ShellRun("1-Dead00", old), s.Home+"/"+link
			s.Must(os.MkdirAll(filepath.Dir(link), 0o755))
			s.Must(os.Symlink(s.Home+"/dotfiles/gone", link))
			s.Janitor("clean", "--yes").Exits(2).Says(link, "is gone")
			s.Whole(run)
			s.Must(os.Remove(link))
			s.clean(0)
			s.Reaped(run)
		})
	}
}
