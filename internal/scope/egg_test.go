package scope_test

import (
	"strings"
	"testing"
)

const (
	slicesFile = ".egg-state/contracts/12.json"
	pipeline   = "EGG_PIPELINE_ID=issue-12-v2"
)

// with is the world with more variables in the clone.
func (w *world) with(env ...string) *world {
	twin, repo := *w, *w.Repo
	twin.Repo, repo.Sandbox = &repo, w.With(env...)
	return &twin
}

func (w *world) writeAll(names ...string) {
	for _, name := range names {
		w.Write(name, "work on "+name)
	}
}

func TestTheSliceAtHandRestricts(t *testing.T) {
	t.Parallel()
	w := newWorld(t, false)
	stale := sample(t, "slices.json")
	w.Write(slicesFile, stale)
	w.writeAll("index/a", "query/a", "docs/a", "stray")
	w.strays([]string{"docs/a", "stray"})
	w.with("EGG_SLICE_ID=slice-2").strays([]string{"index/a", "docs/a", "stray"})
	w.with("EGG_SLICE_ID=slice-2").strays([]string{"index/a", "query/a", "stray"}, "--phase", "slice-3")
	w.With("EGG_SLICE_ID=slice-9").Janitor("scope", "check").Exits(2).Says("slice-9", "EGG_SLICE_ID")

	unbegun := strings.ReplaceAll(stale, "in_progress", "pending")
	for _, stage := range []string{"refine", "Implement"} {
		w.Write(slicesFile, strings.Replace(unbegun, "refine", stage, 1))
		w.strays([]string{"stray"})
	}
	w.Write(slicesFile, strings.Replace(unbegun, "refine", "apply", 1))
	w.Janitor("scope", "check").Exits(0).Says("unrestricted", "apply", "--phase")
	w.strays([]string{"index/a", "query/a", "stray"}, "--phase", "slice-3")
	w.with("EGG_SLICE_ID=slice-1").strays([]string{"query/a", "docs/a", "stray"})
}

// crowded has three contracts on main.
func crowded(t *testing.T) *world {
	w := newWorld(t, true)
	w.upstream(slicesFile, sample(t, "slices.json"))
	w.upstream(".egg-state/contracts/issue-13.json", strings.Replace(wide, "{", `{"pipeline_id": "issue-13", "notes": "after issue-12-v2", `, 1))
	w.Git("merge", "--quiet", "main")
	return w
}

func TestPipelinePicksTheContract(t *testing.T) {
	t.Parallel()
	w := crowded(t)
	w.Janitor("scope", "show").Exits(2).Says("3 contracts", "EGG_PIPELINE_ID")
	for id, file := range map[string]string{"issue-12-v2": slicesFile, "issue-7": contractFile, "7": contractFile, "issue-13": "issue-13.json"} {
		w.With("EGG_PIPELINE_ID="+id).Janitor("scope", "show").Exits(0).Prints(file)
	}
	w.With(pipeline).Janitor("scope", "show", "--contract", contractFile).Exits(0).Prints("src/auth/*")
	w.With("EGG_PIPELINE_ID=issue-99").Janitor("scope", "check").Exits(2).Says("issue-99")

	task := w.with(pipeline, "EGG_SLICE_ID=slice-2", strict)
	task.Janitor("scope", "install").Exits(0)
	task.Commit("query/a", "1")
	quiet(t, task.push())
	task.Commit("index/a", "1")
	task.strays([]string{"index/a"})
	task.push().Exits(1).Says("index/a", "--contract "+slicesFile+" --phase slice-2")
	task.push("EGG_PIPELINE_ID=issue-99").Exits(1).Says("issue-99")
	quiet(t, task.push("EGG_SLICE_ID=slice-1", "EGG_TASK_FILE_WARN_THRESHOLD=0"))
}

func TestLoneContractHoldsUnlessItIsAnothers(t *testing.T) {
	t.Parallel()
	w := newWorld(t, true)
	w.With(pipeline).Janitor("scope", "show").Exits(0).Prints("src/auth/*")
	w.Write(contractFile, strings.Replace(wide, "{", `{"pipeline_id": "issue-7", `, 1))
	w.With(pipeline).Janitor("scope", "show").Exits(2).Says("issue-12-v2")
}

func TestPusherCannotPickItsScopeOnAServer(t *testing.T) {
	t.Parallel()
	w := newWorld(t, true)
	w.guarded = w.server
	w.install()
	w.Commit("docs/a", "1")
	w.push(strict, "EGG_SLICE_ID=phase-2").Exits(1).Says("docs/a")
	w.Commit(".egg-state/agent-anchors/me.json", "{}")
	w.push("AGENT_ANCHOR_ID=me").Exits(1).Says("protected", "me.json")

	w = crowded(t)
	w.guarded = w.server
	w.install("--contract", slicesFile)
	w.Commit("stray", "1")
	w.push(strict, "EGG_PIPELINE_ID=issue-13").Exits(1).Says("stray")
}

func TestCoderWritesItsOutputs(t *testing.T) {
	eachGuard(t, true, func(t *testing.T, w *world) {
		w.Commit(".egg-state/agent-outputs/coder/notes.md", "1")
		w.strays(nil)
		quiet(t, w.push(strict))
		w.Commit(".egg-state/agent-outputs.md", "1")
		w.push().Exits(1).Says("protected", "agent-outputs.md")
	})
}

func TestCoderWritesItsOwnAnchor(t *testing.T) {
	t.Parallel()
	w := newWorld(t, true).with("AGENT_ANCHOR_ID=me")
	w.writeAll(".egg-state/agent-anchors/me.json", ".egg-state/agent-anchors/other.json")
	w.strays([]string{".egg-state/agent-anchors/other.json"})
}
