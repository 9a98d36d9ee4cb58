package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"
)

// grove makes worktrees of which each has something for every step of a removal, and returns their snapshots.
func (c *crasher) grove() map[string]map[string]string {
	c.Write(".gitignore", ".claude/\n.env\nnode_modules/\n")
	c.Write(".env", "KEY=1")
	for i := range 30 {
		c.Write(fmt.Sprintf("src/%d/%d", i%3, i), fmt.Sprint(i))
	}
	c.Write("package.json", "{}")
	c.Git("add", ".")
	c.Git("commit", "-qm", "grove")
	before := map[string]map[string]string{}
	for _, name := range []string{"a", "b"} {
		w := c.In(".claude/worktrees/" + name)
		c.Git("worktree", "add", "--quiet", w.Dir)
		w.Write(".env", "KEY=1")
		c.Must(os.Chmod(w.Path("src/0/0"), 0o600))
		before[w.Dir] = c.Snapshot(w.Dir)
		before[c.CommonDir+"/worktrees/"+name] = c.Snapshot(c.CommonDir + "/worktrees/" + name)
	}
	return before
}

const (
	groveBuild = 20
	byHand     = ".claude/worktrees/b/node_modules/by-hand"
)

// build gives one worktree an untouched install, and the other one with a file of its own.
func (c *crasher) build() {
	for _, dir := range []string{".claude/worktrees/a", ".claude/worktrees/b"} {
		for i := range groveBuild {
			c.Install(dir, fmt.Sprint("p", i), "built")
		}
	}
	c.Write(byHand, "x")
}

// standsAgain checks that, after git has pruned all that it may, undo alone brings everything back.
func (c *crasher) standsAgain(before map[string]map[string]string) {
	c.Git("worktree", "prune")
	c.Git("prune", "--expire=now")
	c.undoAll()
	for dir, snapshot := range before {
		c.SameTree(snapshot, c.Snapshot(dir, "node_modules"))
	}
	if built, _ := filepath.Glob(c.Path(".claude/worktrees/a/node_modules/*/index.js")); len(built)%groveBuild != 0 {
		c.T.Errorf("half a build came back: %v", built)
	}
	c.Stays(byHand)
	manifests, _ := filepath.Glob(c.Path(".claude/worktrees/b/node_modules/*/package.json"))
	code, _ := filepath.Glob(c.Path(".claude/worktrees/b/node_modules/*/index.js"))
	if len(manifests) != len(code) || len(code) < groveBuild && c.Exists(".claude/worktrees/b/node_modules/.package-lock.json") {
		c.T.Errorf("half an install looks whole: %v, %v", manifests, code)
	}
}

// TestKill9AmongTrees kills many commands in each repository, so that each also meets what the last left.
func TestKill9AmongTrees(t *testing.T) {
	const perRepo = 10
	var killed, rounds atomic.Int32
	t.Cleanup(func() {
		if t.Logf("%d of %d commands were killed before they ended", killed.Load(), rounds.Load()); killed.Load() == 0 {
			t.Error("the test proved nothing")
		}
	})
	all := seeds(t, "SOAK_CRASHES", 2*perRepo)
	for _, seed := range all[:max(len(all)/perRepo, 1)] {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			c := &crasher{project: newProject(t), random: rand.New(rand.NewPCG(seed, 0))}
			before, reap := c.grove(), []string{"reap", "worktrees", "--idle", "1ms"}
			c.build()
			_, reaping := c.timed(reap...)
			_, undoing := c.timed("undo")
			for round := range perRepo {
				c.build()
				time.Sleep(time.Millisecond)
				if round%2 == 0 {
					c.crash(reaping, reap...)()
				} else {
					c.Janitor(reap...).Exits(0)
					c.crash(undoing, "undo")()
				}
				if c.random.IntN(2) == 0 {
					c.Janitor(reap...).Exits(0)
					c.Gone(".claude/worktrees/a", ".claude/worktrees/b")
				}
				if c.standsAgain(before); c.killed {
					killed.Add(1)
				}
				rounds.Add(1)
			}
			fsck(c.Repo)
		})
	}
}
