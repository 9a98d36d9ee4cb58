package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// mutant breaks one promise of the design by replacing a piece of source.
type mutant struct {
	breaks, file, from, to string
	// caughtBy is a package and the tests in it that must then fail.
	caughtBy string
}

var mutants = []mutant{
	{"1 exact names", "internal/run/lease/key.go", ` || strings.Trim(sid, alphabet) != ""`, ``, "e2e TestNearMissesStay"},
	{"1 no symlink is followed", "internal/sys/fsx/stat.go", `describe("lstat", path, unix.Lstat)`, `describe("lstat", path, unix.Stat)`, "e2e TestNearMissesStay"},
	{"1 only our files", "internal/sys/fsx/stat.go", `int(i.UID) == euid()`, `euid() >= 0`, "e2e TestUsersOfAStickyTempDir"},
	{"2 unlistable is not dead", "internal/run/lease/read.go", `fmt.Errorf("cannot list the markers: %w", err)`, `nil`, "e2e TestUnlistableMarkers"},
	{"2 garbled is not dead", "internal/run/lease/judge.go", `case m.Err != nil:`, `case m.Err != nil && ttl < 0:`, "e2e TestBadMarkersAreUnknown"},
	{"3 the marker goes last", "internal/leftovers/runs/markers.go", `Stage: kind.StageAnchors`, `Stage: kind.StageFiles`, "e2e TestMarkerComesFirstAndGoesLast"},
	{
		"3 refs are listed before markers", "internal/leftovers/runs/refs.go",
		"\trefs, err := repo.Git.Refs(ctx, lease.RefDir)\n", "\tearly, _ := lease.Snapshot(repo.Git.CommonDir)\n" +
			"\tjudgeRefs := func(_ context.Context, _ *kind.Env, items []*kind.Item) {\n" +
			"\t\tfor _, it := range items {\n\t\t\tshare(ctx, env, it, early[keyOf(it)], repo)\n\t\t}\n\t}\n" +
			"\trefs, err := repo.Git.Refs(ctx, lease.RefDir)\n",
		"e2e TestRunThatBeginsDuringASweep",
	},
	{"4 apply judges again", "internal/sweep/apply.go", `p.recheck(ctx, fresh, pt)`, ``, "e2e TestModel"},
	{"4 apply takes the lock", "internal/sys/fsx/lock.go", `unix.LOCK_EX|unix.LOCK_NB`, `unix.LOCK_SH|unix.LOCK_NB`, "reaper TestRacingSweeps"},
	{"4 refs go by compare-and-swap", "internal/sys/git/update.go", `"delete " + u.Name + " " + u.Old + "\n"`, `"delete " + u.Name + "\n"`, "e2e TestRefThatMoves"},
	{"4 files go by compare-and-swap", "internal/kind/remove/file.go", `case info != it.File:`, `case info.Size < 0:`, "reaper TestApplyCanOnlyShrink"},
	{
		"5 the record comes first", "internal/sweep/part.go",
		"\tfor _, batch := range batches(going) {\n", "\tname := pt.store.Path(\"journal\", filepath.Base(job.TrashDir)+\".jsonl\")\n" +
			"\t_ = os.Rename(name, name+\".late\")\n\tdefer os.Rename(name+\".late\", name)\n\tfor _, batch := range batches(going) {\n",
		"internal/sweep TestTheRecordComesFirst",
	},
	{"6 undo outlasts gc", "internal/kind/remove/ref.go", `Required: keep,`, `Required: keep[:0],`, "e2e TestModel"},
	{"6 undo never overwrites", "internal/sys/fsx/write.go", `return renameExclusive(from, to)`, `return unix.Rename(from, to)`, "e2e TestUndoNeverOverwrites"},
	{"6 undo gives a fresh lease", "internal/run/lease/write.go", `r.Owner, r.OwnerIsAgent, r.Released = nil, false, false`, ``, "e2e TestModel"},
	{"7 looking changes nothing", "internal/sweep/scan.go", `env.Progress("")`, `upkeep(env, env.Repos[0])`, "e2e TestLookingChangesNothing"},
	{"8 a repository cannot loosen", "internal/config/load.go", `value.Duration < have.Duration`, `have.Duration < 0`, "e2e TestRepositoryConfigCanOnlyKeepMore"},
	{"11 what was ignored stays out", "internal/scope/sorting.go", ` && was.Cover(c.Path)`, ` && was.Cover("")`, "internal/scope TestWhatWasIgnored"},
	{"11 a hook stages nothing out of scope", "internal/scope/sorting.go", `			edits[name] = want`, ``, "internal/scope TestHooksRun"},
	{"11 undo checks the trash", "internal/scope/aside/restore.go", ` && keptSum != w.data.Sum`, ` && keptSum == ""`, "internal/scope TestUndoOfDamagedTrash"},
	{"11 undo keeps a later edit", "internal/scope/aside/restore.go", `sum != w.data.Placed && sum != keptSum`, `sum == nothing`, "internal/scope TestUndoKeepsAnEdit"},
	{"11 undo gives back the marks", "internal/scope/aside/restore.go", `Entry: w.data.Index, Marks: w.data.Marks`, `Entry: w.data.Index`, "internal/scope TestCommitAndUndoSurvive"},
}

// guards is the packages that delete and kill, or decide on that, and whose tests are quick enough for CI to run once for each mutant.
var guards = []string{
	"internal/plan", "internal/sweep", "internal/kind/remove", "internal/kind/remove/thin", "internal/sys/artifact", "internal/sys/dirtree",
	"internal/leftovers/processes",
}

// toolEnv is the environment before the sandbox replaced it, with the go command's caches.
var toolEnv = os.Environ()

// TestMutants shows that the tests bite. Without MUTANTS, which `make mutants`
// sets, it only checks that each mutant still fits the source.
func TestMutants(t *testing.T) {
	for _, m := range mutants {
		t.Run(m.breaks, func(t *testing.T) {
			file, err := filepath.Abs(filepath.Join("..", m.file))
			if err != nil {
				t.Fatal(err)
			}
			source, err := os.ReadFile(file)
			if n := strings.Count(string(source), m.from); err != nil || n != 1 {
				t.Fatalf("%s has %q %d times: %v", m.file, m.from, n, err)
			}
			pkg, tests, _ := strings.Cut(m.caughtBy, " ")
			if which := os.Getenv("MUTANTS"); which == "" || which == "guards" && !slices.Contains(guards, pkg) {
				return
			}
			mutated := strings.Replace(string(source), m.from, m.to, 1)
			if strings.Contains(m.to, "os.Rename") {
				mutated = strings.Replace(mutated, "import (", "import (\n\t\"os\"\n\t\"path/filepath\"", 1)
			}
			dir := t.TempDir()
			overlay, err := json.Marshal(map[string]map[string]string{"Replace": {file: dir + "/mutant.go"}})
			if err != nil || os.WriteFile(dir+"/mutant.go", []byte(mutated), 0o644) != nil || os.WriteFile(dir+"/overlay.json", overlay, 0o644) != nil {
				t.Fatal("cannot write the overlay")
			}
			cmd := exec.Command("go", "test", "-overlay", dir+"/overlay.json", "-vet=off", "-count=1", "-failfast", "-run", "^"+tests, "../"+pkg)
			cmd.Env = toolEnv
			if out, _ := cmd.CombinedOutput(); !strings.Contains(string(out), "--- FAIL: Test") {
				t.Errorf("no test failed:\n%.2000s", out)
			}
		})
	}
}
