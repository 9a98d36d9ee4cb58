package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/tmuxctl/tmuxtest"
	"github.com/janitor/janitor/report"
)

// world is a random machine with items of every kind that can be reaped, related in every way.
type world struct {
	shop
	machine machine
	rnd     *rand.Rand
	// trees is all that is made to look idle, and keepable what a hold may be put on.
	trees, keepable []string
	server          *tmuxtest.Server
	sessions        map[string]tmuxtest.Session
	jobs            map[string]job
}

func (w *world) sometimes() bool { return w.rnd.IntN(3) == 0 }

// inhabit may put a leaked server, a wanted one or a tmux session into a directory.
func (w *world) inhabit(dir string) {
	in := machine{w.machine.In(dir), w.machine.task}
	switch name := fmt.Sprint("wm-", len(w.sessions)); w.rnd.IntN(7) {
	case 0, 1:
		j := in.orphan("opencode", "OPENCODE=1 OPENCODE_PID=$$ sleep 3600"+overSocket)
		w.jobs[j.target()], w.keepable = j, append(w.keepable, j.target())
	case 2:
		j := in.start("opencode", "OPENCODE=1 OPENCODE_PID=$$ sleep 3600"+overSocket)
		w.jobs[j.target()] = j
	case 3:
		w.sessions["agents:"+name] = w.server.New(name, tmuxtest.Shell, "-c", dir).Type("echo re''ady").Shows("ready")
		w.keepable = append(w.keepable, "agents:"+name)
	case 4:
		w.sessions["agents:"+name] = w.server.Busy(name, "-c", dir)
	}
}

func (w *world) addWorktree(dir, branch string) {
	w.Git("worktree", "add", "--quiet", "-b", branch, dir)
	w.keepable = append(w.keepable, dir, "refs/heads/"+branch, dir+"/README")
	if !w.sometimes() {
		build := w.install(dir, (1+w.rnd.IntN(4))<<18)
		w.keepable = append(w.keepable, build, build+"/left-pad/index.js")
		if w.sometimes() {
			w.Must(os.Link(w.Write(w.Home+"/store/"+branch, strings.Repeat("x", 1<<20)), build+"/left-pad/linked"))
		}
	}
	if branch[len(branch)-1]%2 == 0 {
		w.Write(dir+"/node_modules/.cache/by-hand", strings.Repeat("x", 1<<17))
	}
	if w.sometimes() {
		w.Write(dir+"/work", "unsaved")
	}
	if w.rnd.IntN(5) > 0 {
		w.trees = append(w.trees, dir)
	}
	w.inhabit(dir)
}

func (w *world) build() {
	for i := range 5 {
		w.addWorktree(w.Path(".claude/worktrees", fmt.Sprint("w", i)), fmt.Sprint("worktree-", i))
		scratch := w.scratch(i)
		output := w.Write(scratch+"/tasks/b1.output", strings.Repeat("x", 1<<18))
		if w.sometimes() {
			w.addWorktree(scratch+"/.vibe-kanban-workspaces/ab12-task/app", fmt.Sprint("vk/", i))
		}
		w.inhabit(scratch)
		run := w.ShellRun(fmt.Sprint(i+1, "-Run000"), []time.Duration{old, old, young}[w.rnd.IntN(3)])
		files := []string{
			w.Write(fmt.Sprint(w.CommonDir, "/objects/pack/tmp_pack_Ab12C", i), strings.Repeat("x", 1<<18)),
			w.Write(fmt.Sprint(w.Tmp, "/egg-wait-cursor-p", i, "-coder-0123456789ab"), "17-0"),
		}
		w.keepable = append(append(w.keepable, scratch, output, run.Key, run.Diff, run.HeadRef), files...)
		for _, path := range append(files, scratch, output) {
			if w.rnd.IntN(5) > 0 {
				w.trees = append(w.trees, path)
			}
		}
	}
	w.Config(fmt.Sprintf("tmux.idle = '1s'\nbuilds.idle = '%dd'\npresets.ttl = '%dd'\npresets.reap = %s\n",
		[]int{7, 60}[w.rnd.IntN(2)], []int{7, 7, 60}[w.rnd.IntN(3)], []string{"[]", "['claude-code']"}[w.rnd.IntN(2)]))
	for range 5 {
		w.Janitor("keep", w.keepable[w.rnd.IntN(len(w.keepable))]).Exits(0)
	}
	w.idle(w.trees...)
	w.server.Quiet()
}

// stateOf describes an item in full, but for what lies at the paths that are taken.
func (w *world) stateOf(target string, taken []string) map[string]string {
	switch info, err := os.Lstat(target); {
	case strings.HasPrefix(target, "refs/"):
		return w.Refs(target)
	case strings.HasPrefix(target, "pid:"):
		return map[string]string{"ended": fmt.Sprint(w.jobs[target].Ended())}
	case !filepath.IsAbs(target):
		return map[string]string{"exists": fmt.Sprint(w.sessions[target].Exists())}
	case err != nil:
		return nil
	case !info.IsDir():
		return map[string]string{"content": w.Read(target)}
	}
	all := w.Snapshot(target)
	maps.DeleteFunc(all, func(name, _ string) bool {
		return slices.ContainsFunc(taken, func(path string) bool {
			return path != target && fsx.Within(path, target) && fsx.Within(target+"/"+name, path)
		})
	})
	return all
}

// bookkeeping bounds what a worktree adds to the trash besides its own files: its entry, and the list of its blobs.
const bookkeeping = 64 << 10

// TestASweepDoesWhatItsReportSays runs GRAPH_SEEDS random machines.
func TestASweepDoesWhatItsReportSays(t *testing.T) {
	seeds, err := strconv.Atoi(cmp.Or(os.Getenv("GRAPH_SEEDS"), "6"))
	if err != nil {
		t.Fatal(err)
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			onMachine(t, func(m machine) {
				w := &world{shop: shopIn(m.Sandbox), machine: m, rnd: rand.New(rand.NewPCG(uint64(seed), 0)), sessions: map[string]tmuxtest.Session{}, jobs: map[string]job{}}
				w.server = tmuxtest.Start(m.Sandbox, "agents")
				w.build()
				w.check()
			})
		})
	}
}

func (w *world) check() {
	var (
		taken    []string
		promised int64
	)
	foreseen := w.Report(0, "clean", "--dry-run", "--kill")
	for _, f := range foreseen.Findings {
		if f.Action != report.WouldReap {
			continue
		}
		taken = append(taken, f.Target)
		if filepath.IsAbs(f.Target) {
			promised += f.Size
		}
	}
	staying := map[string]map[string]string{}
	for _, f := range slices.Concat(foreseen.Findings, w.Report(0, "audit", "--all").Findings) {
		if f.Verdict == report.Held || f.Verdict == report.Live {
			staying[f.Target] = w.stateOf(f.Target, taken)
		}
	}
	if len(taken) < 10 || len(staying) < 10 {
		w.T.Fatalf("%d items would go and %d stay: too few to show anything", len(taken), len(staying))
	}

	r := w.clean(0).Did(report.Reaped, taken...)
	for target, before := range staying {
		if after := w.stateOf(target, taken); !maps.Equal(before, after) {
			w.T.Errorf("%s was held or live, and has changed from %v to %v", target, before, after)
		}
	}
	slack := int64(len(w.sessions)) << 10 // Their scrollback.
	for _, f := range r.Findings {
		if f.Action == report.Reaped && !slices.Contains(taken, f.Target) {
			w.T.Errorf("%s was reaped, which the dry run did not say", f.Target)
		} else if f.Action == report.Reaped && f.Kind == "worktrees" {
			slack += bookkeeping
		}
	}
	if given := r.Effect.Disk + r.Effect.Trash; given < promised || given > promised+slack {
		w.T.Errorf("%d bytes were promised, and %d freed or trashed", promised, given)
	}
	for _, f := range w.clean(0).Findings {
		if f.Action != report.Kept {
			w.T.Errorf("a second sweep has %s %s: %s", f.Action, f.Target, f.Reason)
		}
	}
}
