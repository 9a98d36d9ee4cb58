package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/sys/tmuxctl/tmuxtest"
	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

const mib, day = 1 << 20, 24 * time.Hour

// smallShop has its home, and so janitor's journals, and its temp dir on a disk of its own.
func smallShop(t *testing.T, size string) shop {
	t.Parallel()
	s := testenv.New(t)
	settings := s.Read(s.Home + "/.gitconfig")
	s.Write(s.Mount(s.Home, size)+"/.gitconfig", settings)
	s.Tmp = s.Home + "/tmp"
	s.Must(os.Mkdir(s.Tmp, 0o700))
	return shopIn(s.With("TMPDIR="+s.Tmp, "JANITOR_TEMP_DIRS="+s.Tmp))
}

// idleFor makes a worktree with a build of a mebibyte, and returns both.
func (s shop) idleFor(name string, idle time.Duration, files ...string) (worktree, build string) {
	worktree = s.worktree(name)
	build = s.install(worktree, mib)
	for _, file := range files {
		s.Write(worktree+"/"+file, "mine")
	}
	s.untouched(idle, worktree, s.CommonDir+"/worktrees/"+name)
	return worktree, build
}

func (s shop) untouched(idle time.Duration, trees ...string) {
	s.Run("find", append(trees, "-exec", "touch", "-h", "-t", time.Now().Add(-idle).Format("200601021504"), "{}", "+")...).Exits(0)
}

func (s shop) free() int64 {
	var st unix.Statfs_t
	s.Must(unix.Statfs(s.Home, &st))
	return int64(st.Bavail) * int64(st.Bsize) //nolint:unconvert // The widths differ between systems.
}

// fill leaves so many bytes free.
func (s shop) fill(left int64) {
	f, err := os.OpenFile(s.Home+"/filler", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	s.Must(err)
	_, err = f.Write(make([]byte, s.free()-left))
	s.Must(err)
	s.Must(f.Close())
}

func TestTheLadderStopsAsSoonAsItHasEnough(t *testing.T) {
	s := newShop(t)
	one, newest := s.idleFor("one", day)
	two, older := s.idleFor("two", 2*day)
	three, oldest := s.idleFor("three", 3*day)
	_, busy := s.idleFor("busy", 30*time.Minute)
	dirty, ofDirty := s.idleFor("dirty", 12*time.Hour, "notes.txt")
	kept, _ := s.idleFor("kept", 5*day)
	s.Janitor("keep", kept).Exits(0)
	s.Janitor("clean", "--yes", "--free", "lots").Exits(2).Says("is not a size")

	s.Report(0, "clean", "--dry-run", "--free", "1.5MiB").Did(report.WouldReap, older, oldest)
	r := s.Report(0, "clean", "--yes", "--free", "1.5MiB").Did(report.Reaped, older, oldest)
	s.Stays(one, two, three, newest, ofDirty)
	if room := r.Room[0]; room.Freed < 2*mib || room.Freed != r.Effect.Disk || len(room.Dropped) > 0 {
		t.Errorf("made %+v", room)
	}

	s.Janitor("clean", "--yes", "--free", "1GB").Exits(1).Prints("The biggest of what is left:", "busy/node_modules", "only just reaped").Says("could not be freed")
	s.Gone(one, two, three, ofDirty)
	s.Stays(busy, dirty+"/notes.txt", kept+"/node_modules")
	s.Report(0, "clean", "--yes", "--free", "1MB", "--idle", "10m").Did(report.Reaped, busy)
	s.Janitor("status").Exits(0).Prints("MiB in the last 7 days")
}

func TestTheTrashGivesWayOldestFirstAndNeverWork(t *testing.T) {
	s := newShop(t)
	work := s.worktree("work")
	s.Write(work+"/notes.txt", strings.Repeat("x", mib))
	s.Janitor("reap", "--force", work).Exits(0)
	var scratch [3]string
	for i := range scratch {
		scratch[i] = s.scratch(i)
		s.Write(scratch[i]+"/big", strings.Repeat("x", mib))
		s.idle(scratch[i])
		s.Janitor("reap", "state").Exits(0)
	}
	if dropped := s.Report(0, "clean", "--yes", "--free", "1.5MiB").Room[0].Dropped; len(dropped) != 2 || dropped[0].Target != scratch[0] || dropped[1].Target != scratch[1] {
		t.Errorf("dropped %+v", dropped)
	}
	s.Janitor("undo", scratch[2]).Exits(0)
	s.Janitor("undo", work).Exits(0)
	s.Stays(scratch[2]+"/big", work+"/notes.txt")
}

func TestADiskWithNoByteFree(t *testing.T) {
	for name, mine := range map[string][]string{"pure builds": nil, "mixed builds": {"node_modules/.cache/mine"}} {
		t.Run(name, func(t *testing.T) {
			s := smallShop(t, "8m")
			dead, _ := s.idleFor("dead", month, mine...)
			waiting, build := s.idleFor("waiting", day, mine...)
			s.fill(0)
			s.clean(0).Did(report.Reaped, dead)
			if s.Stays(build + "/left-pad"); s.free() < mib/2 {
				t.Errorf("%d bytes are free", s.free())
			}
			s.Janitor("undo").Exits(0)
			for _, file := range append(mine, "package.json") {
				s.Stays(dead + "/" + file)
			}

			s.fill(0)
			s.Janitor("clean", "--yes").Exits(0).Prints("is still short of room")
			s.fill(0)
			next := regexp.MustCompile(`(?s)^The disk ~ is 100% full.*\nNext +janitor (clean --free \w+)`).FindStringSubmatch(s.Janitor("status").Exits(0).Stdout)
			if next == nil {
				t.Fatal(s.Janitor("status").Stdout)
			}
			s.Janitor(append(strings.Fields(next[1]), "--yes")...).Exits(0)
			if s.Stays(waiting); s.free() < mib/2 {
				t.Errorf("%d bytes are free", s.free())
			}
		})
	}
}

func TestADiskWithNoByteFreeAndNothingThatIsHadAgain(t *testing.T) {
	s := smallShop(t, "8m")
	first, second := s.scratch(1), s.scratch(2)
	s.Write(first+"/big", strings.Repeat("x", mib))
	s.untouched(2*month, first)
	s.untouched(month, second)
	s.fill(0)
	s.Janitor("clean", "--yes").Exits(3).Says("janitor clean --yes --free")
	s.Stays(first, second)
	s.Janitor("clean", "--yes", "--free", "1MB").Exits(0).Prints("no room for its journal")
	s.Janitor("undo").Exits(0)
	s.Stays(second + "/scratchpad/try.py")
}

func TestAKillOnAFullDiskLosesNothing(t *testing.T) {
	for _, round := range seeds(t, "SOAK_MODELS", 4) {
		t.Run(fmt.Sprint(round), func(t *testing.T) {
			s := smallShop(t, "8m")
			dead, _ := s.idleFor("dead", month, "node_modules/.cache/mine")
			dirty, _ := s.idleFor("dirty", month, "notes.txt")
			s.fill(0)
			began := time.Now()
			s.Janitor("clean", "--dry-run").Exits(0)
			p := s.Start(s.Command("janitor", "clean", "--yes"))
			time.Sleep(time.Duration(float64(time.Since(began)) * (1 + 3*rand.New(rand.NewPCG(round, 0)).Float64())))
			p.Signal(unix.SIGKILL)
			p.Wait()
			s.Must(os.Remove(s.Home + "/filler"))
			s.Janitor("undo")
			s.Stays(dirty+"/notes.txt", dead+"/package.json")
			if found := s.Run("find", s.Home, "-path", "*/.cache/mine").Stdout; found == "" {
				t.Error("a file that no installer made is lost")
			}
			s.Git("fsck", "--no-progress")
		})
	}
}

func TestTheJobAndTheWatcherKeepRoomFree(t *testing.T) {
	s := smallShop(t, "8m")
	s.Config("[disk]\nmin_free = \"25%\"\n[builds]\nreap = true\n[worktrees]\nreap = true")
	one, newest := s.idleFor("one", day)
	two, older := s.idleFor("two", 2*day)
	three, oldest := s.idleFor("three", 3*day, "node_modules/.cache/mine")
	s.Janitor("schedule", "run", "-C", s.Dir).Exits(0)
	s.Stays(oldest + "/left-pad")

	s.fill(3 * mib / 2)
	s.With("JANITOR_BUILDS_REAP=false").Janitor("schedule", "run").Exits(0)
	s.Stays(oldest + "/left-pad")
	s.Janitor("schedule", "run").Exits(0)
	s.Gone(oldest + "/left-pad")
	s.Stays(three, oldest+"/.cache/mine", older)

	log, err := os.Create(s.Root + "/watch.log")
	s.Must(err)
	watcher := s.Command("janitor", "watch")
	watcher.Stderr = log
	s.Start(watcher)
	s.Eventually("it watches", func() bool { return strings.Contains(s.Read(log.Name()), "watching") })
	s.fill(3 * mib / 2)
	s.Eventually("it makes room", func() bool { return !s.Exists(older) })
	s.Stays(one, two, newest)
}

func TestRunningOutOfInodesIsFull(t *testing.T) {
	s := smallShop(t, "64m,nr_inodes=400")
	_, build := s.idleFor("one", day)
	s.Config("[disk]\nmin_free = \"2%\"\n[builds]\nreap = true")
	s.Janitor("reap").Exits(0)
	for i := 0; os.WriteFile(fmt.Sprint(s.Home, "/", i), nil, 0o600) == nil; i++ {
	}
	s.Janitor("status").Exits(0).Prints("is 100% full", "and 0 inodes")
	s.Janitor("schedule", "run")
	s.Gone(build)
}

func TestStatusNamesWhatGrows(t *testing.T) {
	onMachine(t, func(m machine) {
		s := shopIn(m.Sandbox)
		tree := s.worktree("tree")
		s.Write(tree+"/data", strings.Repeat("x", 17*mib))
		writer := m.start("claude", asTask(m.perl("writer", `print "x" x (17 << 20); for (1..6000) { print "x" x 10000; select undef, undef, undef, 0.01 }`)))
		m.Eventually("the file is big", func() bool {
			info, err := os.Stat(m.task)
			return err == nil && info.Size() > 17*mib
		})
		s.Janitor("status").Exits(0).Prints("GROWING", "b1.output", "/s, written by process", "(perl)", "BIGGEST", "(not idle for long)")
		writer.killAgent()
		s.Write(tree+"/data", strings.Repeat("x", 34*mib))
		s.Janitor("status").Exits(0).Prints("+17.0 MiB since the last look")
	})
}

func TestStatusNamesManyCopiesOfAServer(t *testing.T) {
	onMachine(t, func(m machine) {
		last := m.start("claude", "exec 9<&3; for i in 1 2 3 4 5 6 7 8 9 10 11 12 13 14; do "+claudeServer+"sleep 3600 <&3 >&3 & done; "+claudeServer+"sleep 3600"+overSocket)
		last.record(claudeSession, "")
		m.stay(report.Live, "is running", last)
		if screen := m.Janitor("status").Exits(0).Stdout; !regexp.MustCompile(`Copies +15 in use, with [0-9.]+ .iB of memory: sleep 3600`).MatchString(screen) {
			t.Error(screen)
		}
	})
}

func TestThePickerTicksWhatTheLadderWouldTake(t *testing.T) {
	s := newShop(t)
	_, newer := s.idleFor("one", day)
	_, older := s.idleFor("two", 2*day)
	p := picking{Repo: s.Repo, server: tmuxtest.Start(s.In(s.Home).With("LANG=C.UTF-8"), "screen")}
	p.session = p.server.New("clean", `janitor clean --free 500KB; echo "exit $?."; read line`, "-x", "100", "-y", "24").Shows("Ticked 1 of 4")
	p.press("Remove 1 item", "Enter")
	p.shows(p.press("exit ", "y"), `(?s)Made 1.0 MiB of room.*exit 0`)
	s.Gone(older)
	s.Stays(newer)
}

// TestTheLadderOnRandomMachines compares it with a model in which each item frees its payload.
func TestTheLadderOnRandomMachines(t *testing.T) {
	for _, seed := range seeds(t, "SOAK_MODELS", 4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s, rng := newShop(t), rand.New(rand.NewPCG(seed, 1))
			var spare, sacred []string
			for i := range 6 {
				name, idle := fmt.Sprint("w", i), time.Duration(2+rng.IntN(100))*time.Hour
				switch rng.IntN(6) {
				case 0:
					_, build := s.idleFor(name, 10*time.Minute)
					sacred = append(sacred, build)
				case 1:
					tree, build := s.idleFor(name, idle)
					s.Start(s.In(tree).Command("sleep", "3600"))
					sacred = append(sacred, build)
				case 2:
					tree, build := s.idleFor(name, idle, "notes.txt")
					spare, sacred = append(spare, build), append(sacred, tree+"/notes.txt")
				case 3:
					spare = append(spare, s.scratch(i))
					s.Write(s.scratch(i)+"/big", strings.Repeat("x", mib))
					s.untouched(idle, s.scratch(i))
				default:
					_, build := s.idleFor(name, idle)
					spare = append(spare, build)
				}
			}
			needed, status := 1+rng.IntN(len(spare)+1), 0
			if needed > len(spare) {
				status = 1
			}
			r := s.Report(status, "clean", "--yes", "--free", fmt.Sprint(needed*mib-mib/2, "B"))
			s.Stays(sacred...)
			if taken := len(slices.DeleteFunc(spare, s.Exists)); taken != needed-status || r.Room[0].Freed < int64(taken*mib) {
				t.Errorf("took %d items for %d, and made %+v", taken, needed, r.Room[0])
			}
		})
	}
}

func TestAPersonsFinishedWorktreeIsOnlyOffered(t *testing.T) {
	s := newShop(t)
	done, dirty, ahead := s.Home+"/src/done", s.Home+"/src/dirty", s.Home+"/src/ahead"
	for _, dir := range []string{done, dirty, ahead} {
		s.Git("worktree", "add", "--quiet", dir)
	}
	s.Write(dirty+"/notes.txt", "mine")
	s.Git("-C", ahead, "commit", "--quiet", "--allow-empty", "-m", "more")
	s.idle(done, dirty, ahead)
	s.Janitor("clean", "--yes", "--free", "1GB").Exits(1)
	s.Stays(done)

	p := picking{Repo: s.Repo, server: tmuxtest.Start(s.In(s.Home).With("LANG=C.UTF-8"), "screen")}
	p.session = p.server.New("clean", `janitor clean; echo "exit $?."; read line`, "-x", "100", "-y", "24").Shows("Ticked 0 of 1")
	p.shows(p.press("Ticked 1 of 1", "Space"), `yours +~/src/done`)
	p.press("Remove 1 item", "Enter")
	p.press("Empty it now?", "y")
	s.Gone(done)
	s.Stays(dirty, ahead)
}

func TestTheLogNamesABuildThatIsLostInPart(t *testing.T) {
	s := newShop(t)
	_, build := s.idleFor("mixed", month, "node_modules/.cache/mine")
	s.Janitor("reap", "builds").Exits(0)
	s.Janitor("log").Exits(0).Prints("Cannot be undone:", strings.TrimPrefix(build, s.Home), "the rest goes to the trash")
}
