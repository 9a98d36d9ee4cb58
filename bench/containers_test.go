package bench

import (
	"fmt"
	"os/exec"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/internal/testenv/enginetest"
)

// BenchmarkContainers judges 100 running containers, all in the stacks of 25 agents' worktrees, beside only listing them.
func BenchmarkContainers(b *testing.B) {
	const stacks, each = 25, 4
	if !enginetest.Inside() {
		out, err := enginetest.Again(b, "docker", "-test.run=^$", "-test.bench=^BenchmarkContainers$", "-test.benchtime=1x")
		if err != nil {
			b.Fatalf("%v\n%s", err, out)
		}
		b.ReportMetric(0, "ns/op")
		b.Log(out)
		return
	}
	s, _ := enginetest.New(b, "docker")
	r := s.Repo("app")
	for i := range stacks {
		project := fmt.Sprint("task", i)
		dir := r.Path(".claude/worktrees", project)
		r.Git("worktree", "add", "--quiet", "--detach", dir)
		for range each {
			r.Run("docker", "run", "-d", "--network", "none", "-v", dir+":/app", "-v", project+":/data", "-l", "com.docker.compose.project="+project,
				"-l", "com.docker.compose.project.working_dir="+dir, enginetest.Image, "sleep", "3600").Exits(0)
		}
	}
	race(b, 21,
		contender{
			name:    "janitor",
			command: func() *exec.Cmd { return r.Command("janitor", "audit", "containers", "--all", "--format", "json") },
			check:   countsText(b, fmt.Sprint(each, " containers: its worktree"), stacks),
		},
		contender{name: "ps", command: func() *exec.Cmd { return r.Command("docker", "ps", "-a") }, check: countsText(b, enginetest.Image, stacks*each)})
}

// BenchmarkNoEngine is what the kind adds to a status on a machine without one, beside a kind that only lists an empty directory.
func BenchmarkNoEngine(b *testing.B) {
	s := testenv.New(b)
	race(b, 501, rival(s, "containers", "janitor", "audit", "containers"), rival(s, "cursors", "janitor", "audit", "cursors"))
}
