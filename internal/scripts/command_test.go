package scripts_test

import (
	"testing"

	"github.com/janitor/janitor/internal/cli"
	"github.com/janitor/janitor/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m, cli.Main) }

func TestBaselineGatesOnlyNewFindings(t *testing.T) {
	repo := testenv.New(t).Repo("app")
	const old = "until ready; do sleep 1; done\n"
	repo.Write("ci/wait.sh", old)
	repo.Janitor("audit", "scripts").Exits(0).Prints("busy-wait", "ci/wait.sh:1")
	repo.Janitor("audit", "scripts", "--fail-on", "medium").Exits(0)
	repo.Janitor("audit", "scripts", "--fail-on", "low").Exits(1)
	repo.Janitor("audit", "scripts", "--format", "json", "--output", "baseline.json").Exits(0)

	gate := []string{"audit", "scripts", "--baseline", "baseline.json", "--fail-on", "low"}
	repo.Write("ci/wait.sh", "#!/bin/sh\n"+old)
	repo.Janitor(gate...).Exits(0).Prints("Nothing to do")
	repo.Write("ci/wait.sh", "rm -rf /tmp/job-*\n"+old)
	if found := repo.Report(1, gate...).Findings; len(found) != 1 || found[0].Rule != "unguarded-delete" {
		t.Errorf("got %+v, want the delete alone", found)
	}

	saved := repo.Read("baseline.json")
	repo.Janitor(append(gate, "--format", "json", "--output", "./baseline.json")...).Exits(2).Says("would replace the baseline")
	if repo.Read("baseline.json") != saved {
		t.Error("the baseline changed")
	}
}

func TestCommandOutsideARepository(t *testing.T) {
	box := testenv.New(t)
	box.Write("tree/a/one.sh", "source .env\n")
	box.Write("tree/b/two.sh", "if then\n")
	box.Janitor("-C", "tree", "audit", "scripts").Exits(3).Prints("a/one.sh:1").Says("b/two.sh:1: does not parse")
	box.Janitor("-C", "tree", "audit", "scripts", "--path", "a", "--format", "markdown").Exits(0).Prints("## Prioritized Action List", "`a/one.sh:1`")
	box.Janitor("audit", "scripts", "--path", "tree/a/one.sh", "--format", "sarif").Exits(0).Prints(`"uri":"tree/a/one.sh"`)
	box.Janitor("audit", "scripts", "--path", "nowhere").Exits(2).Says("cannot audit nowhere")
	box.Janitor("audit", "scripts", "--baseline", "").Exits(2).Says("--baseline is empty")
	box.Janitor("-C", "tree", "-C", "tree", "audit", "scripts").Exits(2).Says("at most one -C")
}

func TestCommandListsOwnCodeFirst(t *testing.T) {
	repo := testenv.New(t).Repo("app")
	repo.Write("archive/a.sh", "pkill node\n")
	repo.Write("run.sh", "source .env\n")
	if found := repo.Report(0, "audit", "scripts").Findings; len(found) != 2 || found[0].Target != "run.sh" {
		t.Errorf("got %+v, want run.sh and then the archive", found)
	}
}
