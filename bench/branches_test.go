package bench

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/testenv"
)

// branchedRepo has a trunk of 3,000 commits to 200 files, and branches of three
// commits that fork along it. Every other one is squashed, after the trunk has
// changed one of its files elsewhere, and the trunk goes on to change those files again.
func branchedRepo(b *testing.B, branches int) *testenv.Repo {
	const commits, files, lines = 3000, 200, 100
	type edit struct{ file, line int }
	var (
		stream strings.Builder
		marks  int
		random = rand.New(rand.NewPCG(1, 2))
		trunk  = make([][]string, files)
		start  = time.Now().AddDate(0, -6, 0).Unix()
	)
	commit := func(branch string, tree [][]string, text string, edits ...edit) {
		marks++
		fmt.Fprintf(&stream, "commit refs/heads/%s\nmark :%d\ncommitter T <t@example.com> %d +0000\ndata 0\n", branch, marks, start+int64(marks)*60)
		for _, e := range edits {
			tree[e.file] = slices.Clone(tree[e.file])
			tree[e.file][e.line] = fmt.Sprintln("line", e.line, "of file", e.file, "by", text)
			content := strings.Join(tree[e.file], "")
			fmt.Fprintf(&stream, "M 644 inline src/%d/%d.go\ndata %d\n%s\n", e.file%10, e.file, len(content), content)
		}
	}
	var all []edit
	for f := range trunk {
		for line := range lines {
			trunk[f] = append(trunk[f], fmt.Sprintln("line", line, "of file", f))
		}
		all = append(all, edit{f, 0})
	}
	commit("main", trunk, "the first", all...)
	for i := range branches {
		name, tree := fmt.Sprint("claude/task-", i), slices.Clone(trunk)
		fmt.Fprintf(&stream, "reset refs/heads/%s\nfrom :%d\n", name, marks)
		var own []edit
		for _, f := range random.Perm(files)[:3] {
			own = append(own, edit{f, random.IntN(lines/2 - 5)})
			commit(name, tree, name, own[len(own)-1])
		}
		commit("main", trunk, fmt.Sprint(marks), edit{own[0].file, lines/2 + random.IntN(lines/2)})
		for j := 1; j < commits/branches; j++ {
			if j == 1 && i%2 == 0 {
				commit("main", trunk, name, own...)
			} else {
				commit("main", trunk, fmt.Sprint(marks), edit{random.IntN(files), random.IntN(lines)})
			}
		}
	}
	r := testenv.New(b).Repo("app")
	r.With(fmt.Sprint("GIT_COMMITTER_DATE=", start, " +0000")).Feed(stream.String(), "git", "fast-import", "--quiet", "--force").Exits(0)
	r.Git("reset", "--quiet", "--hard")
	r.Git("repack", "-adfq")
	return r
}

// BenchmarkBranches judges 300 branches, beside git-delete-merged-branches.
func BenchmarkBranches(b *testing.B) {
	need(b, "git-dmb")
	const count = 300
	r := branchedRepo(b, count)
	r.Git("config", "delete-merged-branches.configured", "5.0.0+")
	judged := func(stdout string) {
		if dead, held := strings.Count(stdout, `"squashed into main`), strings.Count(stdout, `"it has 3 commits`); dead != count/2 || held != count/2 {
			b.Errorf("%d branches are squashed and %d held, want %d each", dead, held, count/2)
		}
	}
	results := race(b, 3, contender{
		name: "janitor", check: judged,
		command: func() *exec.Cmd { return r.Command("janitor", "audit", "branches", "--format", "json") },
	}, contender{
		name: "dry-run", check: judged,
		command: func() *exec.Cmd { return r.Command("janitor", "reap", "branches", "--dry-run", "--format", "json") },
	}, contender{
		name: "git-dmb",
		command: func() *exec.Cmd {
			return r.Command("git-dmb", "--effort", "3", "--dry-run", "--yes", "--branch", "main")
		},
		check: func(stdout string) {
			if !strings.Contains(stdout, fmt.Sprint(count/2, " local branch(es)")) {
				b.Errorf("git-dmb did not find half of the branches:\n%.2000s", stdout)
			}
		},
	})
	if results[2].time < 50*results[0].time {
		b.Errorf("janitor took %v and git-dmb %v, want 50 times as long", results[0].time, results[2].time)
	}
	few, many := gitsOfAudit(branchedRepo(b, count/10)), gitsOfAudit(r)
	if b.ReportMetric(float64(many), "gits"); few != many {
		b.Errorf("%d branches took %d git processes, and %d took %d", count/10, few, count, many)
	}
}

func gitsOfAudit(r *testenv.Repo) int {
	r.Janitor("audit", "refs").Exits(0) // The first command asks git for its version.
	r.With("GIT_TRACE="+r.Root+"/trace").Janitor("audit", "branches").Exits(0)
	return strings.Count(r.Read(r.Root+"/trace"), "trace: built-in: git ")
}
