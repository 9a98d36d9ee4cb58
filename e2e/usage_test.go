package e2e

import (
	"flag"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/cli"
	"github.com/janitor/janitor/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite the golden output in testdata/script")

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:           "testdata/script",
		UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, testenv.New(t).Environ()...)
			env.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(env.WorkDir))
			return nil
		},
	})
}

func TestBadUsageDeletesNothing(t *testing.T) {
	r := newRepo(t)
	run := r.ShellRun("1-Dead00", old)
	r.Write("../bad.toml", "\n[runs]\ntll = '1h'\n")
	for args, says := range map[string]string{
		"-C ../home reap":                  "not in a git repository",
		"-C ../missing reap":               "no such file",
		"--dir= reap":                      "-C is empty",
		"reap --dryrun":                    "unknown flag: --dryrun",
		"reap ref":                         "Did you mean refs?",
		"reap schedule":                    "only ever reported",
		"reap --format yaml":               "use one of table, json",
		"reap --output ../missing/report":  "no directory ../missing",
		"reap --output ..":                 "is a directory",
		"--config ../missing.toml reap":    "missing.toml",
		"--config ../bad.toml reap":        "bad.toml:3: unknown key runs.tll. Did you mean runs.ttl?",
		"audit --fail-on urgent":           "use one of high",
		"keep 1-Dead00 --for 3":            "such as 90m, 24h or 7d",
		"keep 1-Dead00 --for 3d --release": "release",
		"undo last":                        "not the number of a sweep",
		"raep":                             "Did you mean reap",
		"run":                              "Available Commands",
		"run ende":                         "Did you mean end?",
		"run begin":                        `"pr" not set`,
		"run exec --pr 7":                  "after --",
		"run adopt 1-Dead00 refs x":        "tmux or worktrees",
		"-C . -C . run list":               "one repository",
		"explain":                          "takes TARGET",
	} {
		if out := r.Janitor(strings.Fields(args)...).Exits(2).Says(says).Stdout; out != "" {
			t.Errorf("%s printed %q", args, out)
		}
	}
	r.With("JANITOR_RUNS_TTL=0s").Janitor("reap").Exits(2).Says("JANITOR_RUNS_TTL", "not above zero")
	r.In(r.Home).Janitor("run", "list").Exits(2).Says("-C DIR")
	r.Janitor("explain", "refs/tags/v1").Exits(1).Says("will not reap it")
	r.Whole(run)
}

func TestOutputReplacesTheFileWhole(t *testing.T) {
	r := newRepo(t)
	run := r.ShellRun("1-Dead00", old)
	file := r.Write("../out/report.json", "old")
	r.Run("ln", file, "../reader").Exits(0)
	if out := r.Janitor("audit", "--format", "json", "--output", file).Exits(0).Stdout; out != "" {
		t.Errorf("stdout has %q", out)
	}
	left, _ := filepath.Glob(filepath.Dir(file) + "/*")
	if !strings.Contains(r.Read(file), run.HeadRef) || r.Read("../reader") != "old" || len(left) != 1 {
		t.Errorf("the report is %q, a reader of the old one sees %q, and the directory has %v", r.Read(file), r.Read("../reader"), left)
	}
}

func TestEveryCommandHasHelpAndAnExample(t *testing.T) {
	var visit func(cmd *cobra.Command)
	visit = func(cmd *cobra.Command) {
		if !cmd.Hidden && (cmd.Short == "" || cmd.Example == "") {
			t.Errorf("%s lacks a summary or an example", cmd.CommandPath())
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(cli.Root())
}

func TestScriptsAndLeftoversShareAReport(t *testing.T) {
	r := newRepo(t)
	run := r.ShellRun("1-Dead00", old)
	r.Write("wait.sh", "pkill node\n")
	for args, want := range map[string]string{
		"audit refs scripts": "wait.sh " + run.BaseRef + " " + run.HeadRef,
		"audit scripts refs": "wait.sh " + run.BaseRef + " " + run.HeadRef,
		"audit scripts":      "wait.sh",
		"audit refs":         run.BaseRef + " " + run.HeadRef,
	} {
		var got []string
		for _, f := range r.Report(0, strings.Fields(args)...).Findings {
			got = append(got, f.Target)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s found %v", args, got)
		}
	}
}
