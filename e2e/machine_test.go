package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sys/tmuxctl/tmuxtest"
	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

// mess is a machine on which agents have worked for weeks, and what must become of it.
type mess struct {
	machine
	repos []*testenv.Repo
	// trashed paths and refs go and come back; builds only go. All else must stay.
	trashed, refs, builds []string
	leaked, wanted        []job
	agents                []*testenv.Process
}

const buildBytes = 256 << 10

// addRepo makes a repository with one of each leftover, beside each sort of work that looks like one.
func (m *mess) addRepo(i int, dir string) {
	r := m.With("GIT_COMMITTER_DATE=" + time.Now().Add(-2*week).Format(time.RFC3339)).Repo(dir)
	m.repos = append(m.repos, r)
	r.Commit("package.json", "{}")
	r.Commit(".gitignore", ".claude\n.gemini\n.env\nnode_modules\n")
	place := []string{r.Path(".claude/worktrees"), r.Path(".gemini/worktrees"), fmt.Sprintf("%s/.codex/worktrees/%04x", m.Home, i)}[i%3]
	furnish := func(dir string) {
		r.Write(dir+"/.env", "KEY=1\n")
		r.Install(dir, "left-pad", strings.Repeat("x", buildBytes))
	}
	tree := func(dir, branch string, files ...string) string {
		r.Git("worktree", "add", "--quiet", "-b", branch, dir)
		r.OpenRepo(dir).Commit(filepath.Base(dir)+".js", branch)
		furnish(dir)
		for _, file := range files {
			r.Write(dir+"/"+file, "unsaved")
		}
		return dir
	}
	done, unsaved := tree(place+"/done", "claude/done"), tree(place+"/unsaved", "claude/unsaved", "notes.txt")
	busy, own := tree(place+"/busy", "claude/busy"), tree(r.Dir+"-mine", "mine")
	r.Git("merge", "--quiet", "--squash", "claude/done")
	r.Git("commit", "--quiet", "-m", "squashed")
	r.Git("branch", "codex/merged")
	r.Git("branch", "my-merged-branch")
	r.Git("branch", "codex/unmerged", r.Dangling("a spike"))
	furnish(r.Dir)
	r.Write("package.json", `{"edited": true}`)
	r.Run("find", done, unsaved, busy, own, r.CommonDir+"/worktrees", "-exec", "touch", "-h", "-t", time.Now().Add(-2*week).Format("200601021504"), "{}", "+").Exits(0)
	tree(place+"/recent", "claude/recent")

	dead := r.ShellRun(fmt.Sprint(i+1, "-Dead00"), old)
	r.ShellRun(fmt.Sprint(i+1, "-Live00"), young)
	debris := []string{r.Write(r.CommonDir+"/objects/pack/tmp_pack_Ab12Cd", "half a pack"), r.Write(r.CommonDir+"/shallow.lock", "")}
	r.Age(2*week, debris...)
	m.trashed = append(append(m.trashed, done, dead.Marker, dead.Diff), debris...)
	m.refs = append(m.refs, r.Dir+" "+dead.HeadRef, r.Dir+" "+dead.BaseRef, r.Dir+" refs/heads/claude/done", r.Dir+" refs/heads/codex/merged")
	m.builds = append(m.builds, done+"/node_modules", unsaved+"/node_modules")

	agent, server := "claude", claudeServer+"sleep 3600"+overSocket
	if i%2 == 1 {
		agent, server = "opencode", "OPENCODE=1 OPENCODE_PID=$$ sleep 3600"+overSocket
	}
	m.leaked = append(m.leaked, machine{m.In(done), m.task}.orphan(agent, server))
	twin := machine{m.In(busy), m.task}.start(agent, server)
	if m.wanted, m.agents = append(m.wanted, twin), append(m.agents, twin.agent); agent == "claude" {
		twin.record(claudeSession, "")
	}
}

// addShared leaves what belongs to no repository.
func (m *mess) addShared() {
	const ended = "99999999-2222-4333-8444-555555555555"
	aged := func(path string) string {
		m.Age(2*week, m.Write(path, "17-0"), filepath.Dir(path))
		return path
	}
	scratch := func(session string) string {
		dir := fmt.Sprintf("%s/claude-%d/-src/%s", m.Tmp, os.Getuid(), session)
		aged(dir + "/scratch.py")
		return dir
	}
	m.trashed = append(m.trashed, scratch(ended), aged(m.Home+"/.claude/debug/"+ended+".txt"),
		aged(m.Tmp+"/.0123456789abcdef-00000000.so"), aged(m.Tmp+"/egg-wait-cursor-p1-coder-0123456789ab"))
	scratch(claudeSession)
	aged(m.Home + "/.claude/projects/-src/" + ended + ".jsonl")
	aged(m.Home + "/.claude/projects/-src/memory/MEMORY.md")
	aged(m.Tmp + "/cross-review-notes.txt")
	m.wanted = append(m.wanted, m.orphan("claude", claudeCommand+"nohup sleep 3600 </dev/null >"+m.Path("log")))
}

// files describes the home and the temp dir, and of each git dir what is not git's own to rewrite.
func (m *mess) files() map[string]string {
	all := map[string]string{}
	add := func(dir string, skip ...string) {
		for name, entry := range m.Snapshot(dir, skip...) {
			all[filepath.Join(dir, name)] = entry
		}
	}
	add(m.Home, ".git", ".local")
	add(m.Tmp)
	for _, r := range m.repos {
		add(r.CommonDir + "/cr-runs")
		for _, path := range []string{r.CommonDir + "/objects/pack/tmp_pack_Ab12Cd", r.CommonDir + "/shallow.lock"} {
			if m.Exists(path) {
				all[path] = m.Read(path)
			}
		}
		for name, id := range r.Refs("refs") {
			if !strings.HasPrefix(name, kind.TrashRefs) {
				all[r.Dir+" "+name] = id
			}
		}
	}
	return all
}

func without(files map[string]string, tops ...string) map[string]string {
	rest := maps.Clone(files)
	maps.DeleteFunc(rest, func(name, _ string) bool {
		return slices.ContainsFunc(tops, func(top string) bool { return name == top || strings.HasPrefix(name, top+"/") })
	})
	return rest
}

func TestOneCommandCleansAMachineAndOneBringsItBack(t *testing.T) {
	onMachine(t, func(base machine) {
		m := &mess{machine: base.with("JANITOR_PROCESSES_IDLE")}
		for i, dir := range []string{"app", "src/a", "src/b", "src/team/c", "my work/d", "my work/é", "go/src/host/org/f", "tmp/g", "work/2026/h"} {
			m.addRepo(i, filepath.Join(m.Home, dir))
		}
		// No walk finds this one, but an agent's record does.
		m.addRepo(9, m.Home+"/.hidden/i")
		m.Write(m.Home+"/.claude.json", fmt.Sprintf(`{"projects": {%q: {}}}`, m.Home+"/.hidden/i"))
		m.addShared()
		tmux := tmuxtest.Start(m.Sandbox, "default")
		finished, working, own := tmux.Dead("wm-done"), tmux.Busy("wm-working"), tmux.Dead("mine")
		before, gone := m.files(), slices.Concat(m.trashed, m.refs, m.builds)
		for _, name := range gone {
			if _, there := before[name]; !there {
				t.Fatalf("the machine has no %s", name)
			}
		}

		var promised int64
		for _, sum := range m.Report(0, "status").ByRepo {
			promised += sum.DeadDisk
		}
		m.SameTree(before, m.files())

		r := m.Report(0, "clean", "--yes", "--kill")
		m.SameTree(without(before, gone...), m.files())
		if want := int64(len(m.builds) * buildBytes); len(r.Coverage.Repos) != 10 || r.Effect.Disk < want || promised < want || promised > want*3/2 {
			t.Errorf("in %d repositories, status promised %d bytes and clean did %+v; the builds have %d", len(r.Coverage.Repos), promised, r.Effect, want)
		}
		for _, j := range m.leaked {
			if r.Did(report.Reaped, j.target()); !j.Ended() {
				t.Errorf("%s still runs", j)
			}
		}
		tmuxtest.Gone(finished)
		for _, f := range m.Report(0, "status").Findings {
			if f.Verdict == report.Dead {
				t.Errorf("%s is left: %s", f.Target, f.Reason)
			}
		}

		for _, repo := range m.repos {
			repo.Git("gc", "--quiet", "--prune=now")
		}
		m.In("/").Janitor("undo").Exits(0)
		m.SameTree(without(before, m.builds...), m.files())
		for _, repo := range m.repos {
			fsck(repo)
			if list := repo.Git("worktree", "list"); !strings.Contains(list, "[claude/done]") {
				t.Errorf("the worktree is not back on its branch:\n%s", list)
			}
		}
		if slices.ContainsFunc(m.wanted, job.Ended) || slices.ContainsFunc(m.agents, (*testenv.Process).Ended) {
			t.Error("a live agent, its server or a nohup job was ended")
		}
		tmuxtest.Stay(working, own)
	})
}
