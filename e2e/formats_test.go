package e2e

import (
	"maps"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/janitor/janitor/internal/run/adopt"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/report"
)

func TestVersion1StillOpens(t *testing.T) {
	r := newRepo(t)
	sample, err := txtar.ParseFile("testdata/formats/version-1.txtar")
	r.Must(err)
	for _, f := range sample.Files {
		r.Write(r.Root+"/"+f.Name, strings.ReplaceAll(string(f.Data), "ROOT", r.Root))
	}
	const checkpoint = "refs/cline/checkpoints/s1/1"
	blob := r.Git("hash-object", "-w", r.Write("../hello", "hello\n"))
	r.Git("update-ref", checkpoint, blob)
	markers := r.CommonDir + "/cr-runs/"

	adoptions, err := adopt.List(store.Store{Dir: r.Home + "/.local/state/janitor"}, "tmux")
	if err != nil || len(adoptions) != 1 || adoptions[0].Target != "default:review" || string(adoptions[0].Repo) != r.CommonDir {
		t.Errorf("adoptions are %+v: %v", adoptions, err)
	}
	r.With("CLAUDE_CODE_SESSION_ID=s1").Janitor("run", "show", "--format", "json").Exits(0).
		Prints(`"run":"7-Ab12Cd"`, `"head_sha":"5d51ec8841ea`, `"base_sha":"602028d61240`, `"owner_pid":25498`)
	r.Janitor("log").Exits(0).Prints("diffs: 2, markers: 1, refs: 2", "expired")
	r.In(r.Root).Report(0, "--all-repos", "reap").
		Judges(report.Held, markers+"4-Holds0", markers+"5-Glob00").Did(report.Reaped, markers+"6-Lapsed", checkpoint)
	r.Janitor("trash", "list").Exits(0).Prints("Sweep 51", "Sweep 41")

	r.Janitor("undo", "41").Exits(0).Prints("Restored 4 items")
	if refs := r.Refs("refs/cr"); !maps.Equal(refs, map[string]string{"refs/cr/pr8-Reaped": blob}) ||
		r.Read(r.Tmp+"/cross-review-pr8.Reaped")+r.Read(r.Tmp+"/cross-review-pr9.Orphan") != "reaped\norphan\n" {
		t.Errorf("refs are %v", refs)
	}
	r.Report(0, "audit", "--all").Judges(report.Live, markers+"8-Reaped", markers+"7-Ab12Cd")
}
