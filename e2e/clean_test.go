package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/mattn/go-runewidth"

	"github.com/janitor/janitor/internal/sys/tmuxctl/tmuxtest"
	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

// picking is `janitor clean` in a real terminal, on a machine with two dead
// worktrees, a held one, a kept one and a dead run.
type picking struct {
	*testenv.Repo
	server                 *tmuxtest.Server
	session                tmuxtest.Session
	big, small, held, kept string
	run                    testenv.Run
}

func startPicking(t *testing.T) picking {
	t.Parallel()
	s := testenv.New(t)
	p := picking{Repo: s.Repo(s.Home + "/src/app")}
	p.Commit("package.json", "{}")
	p.Commit(".gitignore", "node_modules\n")
	tree := func(name, file string, kib int) string {
		dir := agedWorktree(p.Repo, ".claude/worktrees/"+name, 2*week)
		p.Age(2*week, p.Write(dir+"/"+file, strings.Repeat("x", kib<<10)), dir+"/"+strings.Split(file, "/")[0], dir)
		return dir
	}
	p.big, p.held, p.small, p.kept = tree("big", "node_modules/x", 900), tree("held", "notes.txt", 500), tree("small", "node_modules/x", 100), tree("kept", "node_modules/x", 1)
	p.Janitor("keep", p.kept).Exits(0)
	p.Config("builds.reap = false")
	p.run = p.ShellRun("7-Ab12Cd", old)
	p.server = tmuxtest.Start(p.In(p.Home).With("LANG=C.UTF-8"), "screen")
	p.session = p.server.New("clean", `janitor clean; echo "exit $?."; stty -a | grep -o -- '-\?icanon'; read line`, "-x", "80", "-y", "24").Shows("Ticked 3 of 4")
	return p
}

// press types keys, and returns the screen once it shows the text.
func (p picking) press(until string, keys ...string) string {
	p.T.Helper()
	p.server.Do(append([]string{"send-keys", "-t", p.session.ID}, keys...)...)
	p.session.Shows(until)
	return p.server.Do("capture-pane", "-p", "-t", p.session.ID)
}

func (p picking) shows(screen, pattern string) {
	p.T.Helper()
	if !regexp.MustCompile(pattern).MatchString(screen) {
		p.T.Errorf("want %s on the screen:\n%s", pattern, screen)
	}
}

func TestThePickerTakesWhatIsTicked(t *testing.T) {
	p := startPicking(t)
	screen := p.press("untracked file", "Down")
	p.shows(screen, `\[x\].*~/src/app/.claude/worktrees/big\n> \[ \].*held\n.*\[x\].*small\n.*\[x\].* run .*7-Ab12Cd\n`)
	p.shows(screen, "Ticking takes it by force")
	p.press("Ticked 4 of 4", "Space")
	screen = p.press("1 shown", "/", "SMALL", "Enter")
	if strings.Contains(screen, "worktrees/big") {
		t.Errorf("the filter hides nothing:\n%s", screen)
	}
	p.press("Ticked 3 of 4", "Space")
	p.shows(p.press("Remove 3 items", "Enter"), `taken by force: 1 item`)
	p.press("Ticked 3 of 4", "n")
	p.Stays(p.big)

	p.press("Remove 3 items", "Enter")
	p.shows(p.press("Empty it now?", "y"), `(?s)Freed .* of disk.*janitor undo 1.*deletes unsaved work for good`)
	p.press("exit 0.", "Enter")
	p.Gone(p.big, p.held)
	p.Stays(p.small, p.kept)
	p.Reaped(p.run)
	p.In(p.Root).Janitor("undo").Exits(0).Prints("  ~/src/app/.claude/worktrees/big")
	p.Stays(p.big, p.held+"/notes.txt")
	p.Whole(p.run)
}

func TestThePickerOffersToEmptyTheTrash(t *testing.T) {
	p := startPicking(t)
	p.press("Remove 3 items", "Enter")
	p.press("Empty it now?", "y")
	p.press("Emptied 1 sweep", "y", "Enter")
	p.Stays(p.held)
	p.Janitor("undo").Exits(1)
}

func TestLeavingThePickerChangesNothing(t *testing.T) {
	for key, says := range map[string]string{"q": "Nothing was changed.\nexit 0.", "C-c": "exit 130."} {
		t.Run(key, func(t *testing.T) {
			p := startPicking(t)
			p.press("Remove 3 items", "Enter")
			p.shows(p.press("icanon", key), says+"\nicanon")
			p.Stays(p.big, p.small, p.held)
			p.Whole(p.run)
		})
	}
}

func TestThePickerFollowsAResize(t *testing.T) {
	p := startPicking(t)
	p.server.Do("resize-window", "-t", p.session.ID, "-x", "50", "-y", "9")
	p.session.Shows("…")
	screen := p.press("7-Ab12Cd", "End")
	p.shows(screen, `^Ticked 3 of 4.*\n\n.*small\n>.*7-Ab12Cd\n(.*\n){4}space tick`)
	for line := range strings.Lines(screen) {
		if runewidth.StringWidth(line) > 50 {
			t.Errorf("too wide: %s", line)
		}
	}
}

func TestCleanEndsAndTakesOnlyWhatItMay(t *testing.T) {
	t.Parallel()
	s := testenv.New(t)
	r, off := s.Repo(s.Home+"/app"), s.Repo(s.Home+"/off")
	s.Config("git.reap = false")
	off.Write(".janitor.toml", "worktrees.reap = false")
	tree, offTree := agedWorktree(r, ".claude/worktrees/a", 2*week), agedWorktree(off, ".claude/worktrees/a", 2*week)
	lock, preset := r.Write(r.CommonDir+"/shallow.lock", ""), s.Write(s.Tmp+"/claude-ab12-cwd", "")
	s.Age(2*week, lock, preset)
	session := tmuxtest.Start(s, "default").Dead("wm-done")

	s.Janitor("clean").Exits(2).Says("--yes")
	s.Report(0, "clean", "--dry-run").Did(report.WouldReap, tree)
	s.Stays(tree)
	s.Report(0, "clean", "--yes").Did(report.Reaped, tree).Did(report.Kept, offTree, lock, preset, session.Target)
	s.Stays(offTree, lock, preset)
	tmuxtest.Stay(session)
	s.Janitor("clean", "--yes", "--kill").Exits(0).Prints("Cannot be undone: tmux")
	tmuxtest.Gone(session)
}

func TestHintsWorkFromWhereTheUserStands(t *testing.T) {
	t.Parallel()
	s := testenv.New(t)
	a, b, home := s.Repo(s.Home+"/my src/a"), s.Repo(s.Home+"/my src/b"), s.In(s.Home)
	paste := func(output, after string) string {
		t.Helper()
		_, hint, found := strings.Cut(output, after)
		if hint, _, _ = strings.Cut(hint, "\n"); !found {
			t.Fatalf("no %q in %s", after, output)
		}
		return home.Run("sh", "-ec", hint).Exits(0).Stdout
	}
	tree, run, kept := agedWorktree(a, ".claude/worktrees/a", 2*week), b.ShellRun("7-Ab12Cd", old), b.ShellRun("8-Kept00", old)
	if out := home.Janitor("audit").Exits(0).Prints("no repository", "janitor status").Stdout; strings.Contains(out, "All clean") {
		t.Errorf("a look at no repository says: %s", out)
	}
	b.Janitor("keep", kept.Key).Exits(0)

	for _, flags := range [][]string{{"-C", "my src"}, {"--all-repos"}} {
		swept := paste(home.Janitor(append(flags, "audit")...).Exits(0).Prints("2 repositories").Stdout, "Next: ")
		a.Gone(tree)
		b.Reaped(run)
		for line := range strings.Lines(swept) {
			if strings.Contains(line, "Undo: ") {
				paste(line, "Undo: ")
			}
		}
		b.Whole(run)
		b.Age(old, run.Marker)
		a.Git("worktree", "remove", tree)
		agedWorktree(a, tree, 2*week)
	}
	paste(home.Janitor("audit", "--all-repos").Exits(0).Stdout, "Fix: ")
	paste(strings.Replace(home.Janitor("status").Exits(0).Stdout, "janitor clean", "janitor clean --yes", 1), "Next      ")
	b.Reaped(run, kept)
}

func TestCleanFindsARepositoryByItsWorktreeInATempDir(t *testing.T) {
	t.Parallel()
	s := testenv.New(t)
	other := s.Path("other temp dir")
	tree := agedWorktree(s.Repo("outside the home"), other+"/vibe-kanban/worktrees/0a1b-task/app", 2*week)
	s.Janitor("clean", "--yes").Exits(0)
	s.Stays(tree)
	s.With("JANITOR_TEMP_DIRS="+other).Report(0, "clean", "--yes").Did(report.Reaped, tree)
}

func TestASlowStatusShowsProgress(t *testing.T) {
	t.Parallel()
	s := testenv.New(t)
	agedWorktree(s.Repo(s.Home+"/app"), ".claude/worktrees/a", 2*week)
	slow := wrapGit(s, `until [ -e "$HOME/go" ]; do sleep 0.05; done`)
	server := tmuxtest.Start(slow, "screen")
	session := server.New("status", `janitor status; read line`, "-x", "80", "-y", "40")
	screen := func() string { return server.Do("capture-pane", "-p", "-t", session.ID) }
	s.Eventually("a spinner turns", func() bool { return regexp.MustCompile(`^[|/\\-] \w`).MatchString(screen()) })
	s.Write(s.Home+"/go", "")
	if session.Shows("Next"); !strings.HasPrefix(screen(), "Agents have left") {
		t.Errorf("the progress line is still there:\n%s", screen())
	}
}

func TestThePickerFiltersByStateAndOwnsUpToHiddenRows(t *testing.T) {
	p := startPicking(t)
	p.shows(p.press("1 shown", "/", "held", "Enter"), `\[ \].*held`)
	p.press("Ticked 4 of 4", "Space")
	p.shows(p.press("Remove 4 items", "Enter"), "The filter hides 3 of them")
}

func TestThePickerGroupsWhatWaitsBySession(t *testing.T) {
	onMachine(t, func(m machine) {
		s := shopIn(m.Sandbox)
		crashed, _ := converse(m, s, 1)
		twin, _ := converse(m, s, 2)
		crashed.dev.killAgent()
		m.Must(crashed.child.Kill())
		m.Eventually("its shell ends", crashed.dev.Ended)
		listener, address := m.listen("tcp", "127.0.0.1:0")
		dev := m.orphan("claude", strings.ReplaceAll(asTask("perl -e sleep"), claudeSession, crashed.id), listener)
		p := picking{Repo: s.Repo, server: tmuxtest.Start(s.In(s.Home).With("LANG=C.UTF-8"), "screen")}
		p.session = p.server.New("clean", `janitor clean; echo "exit $?."; read line`, "-x", "120", "-y", "24").Shows("Ticked 1 of")
		screen := p.press(crashed.id[:8], "s")
		p.shows(screen, `(?m)^. \[ \].* processes +held .*`+strings.TrimPrefix(address, "127.0.0.1")+` +\w`)
		p.shows(screen, `\[ \].* worktrees +waits .*task1`)
		if strings.Contains(screen, twin.id) || strings.Contains(screen, "task2") {
			t.Errorf("what is a running session's is offered:\n%s", screen)
		}
		p.shows(screen, `(?m)^.{100,}$`)
		p.shows(p.press("> [x]", "Space"), `> \[x\].* session +`+crashed.id[:8])
		p.press("Remove ", "Enter")
		p.press("Empty it now?", "y")
		p.press("exit 0", "Enter")
		s.Gone(crashed.worktree)
		if !dev.Ended() {
			t.Error("the dev server is still running")
		}
		twin.whole(s)
	})
}
