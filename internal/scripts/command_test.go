package scripts_test

import (
	"fmt"
	"strings"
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
	box.Janitor("-C", "tree", "audit", "scripts", "--all").Exits(3).Prints("a/one.sh:1").Says("b/two.sh:1: does not parse")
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

func TestTheTableCountsInfoAndFitsItsLines(t *testing.T) {
	repo := testenv.New(t).Repo("app")
	repo.Write("env.sh", "source .env\nexport a=$(b)\n")
	if said := repo.Janitor("audit", "scripts").Exits(0).Prints("2 info findings not shown").Stdout; strings.Contains(said, "env.sh") {
		t.Errorf("has info rows:\n%s", said)
	}
	for i := range 9 {
		repo.Write(fmt.Sprintf("skills/orchestrate-the-workers/scripts/stop-worker-%d.sh", i), fmt.Sprintf("pkill node\ngit worktree remove --force \"$%d\"\n", i))
	}
	repo.Janitor("audit", "scripts", "--output", "table.txt").Exits(0)
	for _, said := range []string{repo.Janitor("audit", "scripts").Prints("unguarded-delete", "2 info findings").Stdout, repo.Read("table.txt")} {
		for line := range strings.SplitSeq(said, "\n") {
			if len(line) > 100 || strings.HasPrefix(line, "info") {
				t.Errorf("has the line %q", line)
			}
		}
	}
	repo.Janitor("audit", "scripts", "--all").Prints("env.sh:1", "env.sh:2")
}

func TestCodeThatDoesNotParseFailsTheAuditOnlyWhereItIsInUse(t *testing.T) {
	const fences = "~~~sh\nif then\n~~~\n~~~sh\npkill node\n~~~\n"
	repo := testenv.New(t).Repo("app")
	repo.Write("archive/review/SKILL.md", fences)
	repo.Write("skills/old/SKILL.md", "---\ndeprecated: true\n---\n"+fences)
	repo.Write("tests/broken.sh", "if then\n")
	repo.Janitor("audit", "scripts", "--format", "json").Exits(0).Prints("3 files in tests, examples and archives could not be parsed", "matches node")
	repo.Janitor("audit", "scripts", "--path", "archive").Exits(3).Says("archive/review/SKILL.md:2: does not parse")
	repo.Write("skills/new/SKILL.md", fences)
	repo.Janitor("audit", "scripts").Exits(3).Says("skills/new/SKILL.md:2: does not parse")
}

func TestNoFormatPrintsASecret(t *testing.T) {
	repo := testenv.New(t).Repo("app")
	repo.Write("db.sh", `until mysql -pswordfish -e 'select 1'; do sleep 1; done
mysql -pswordfish db >/tmp/rows.txt # was swordfish
sort /tmp/rows.txt
client="mysql -pswordfish"
pkill -f "$client"
pkill -f "redis-cli -a swordfish"
export rows=$(PGPASSWORD=swordfish psql)
`)
	repo.Write("broken.sh", "cat <<swordfish\n")
	for _, format := range []string{"table", "json", "markdown", "sarif", "prometheus"} {
		got := repo.Janitor("audit", "scripts", "--all", "--format", format).Exits(3).Says("broken.sh:1")
		if said := got.Stdout + got.Stderr; strings.Contains(said, "swordfish") {
			t.Errorf("%s has the secret:\n%s", format, said)
		}
	}
	repo.Janitor("audit", "scripts", "--format", "markdown").Prints("until mysql -p*** -e ***; do sleep 1; done", "mysql -p*** *** >/tmp/rows.txt")
}
