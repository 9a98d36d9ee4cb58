package agents

// Caches is what build tools keep for a project, outside it. Each is named for the project's
// path, so none is read again once the worktree has gone, or has moved.
var Caches = &Agent{
	Name: "caches",
	Scratch: []Scratch{
		{Rule: "bazel-cache", Dir: Dir{Default: ".cache", Variable: "XDG_CACHE_HOME"}, Shape: `bazel/` + bazelBase, Form: Tree, Owner: ByWorktree, Proof: bazelProof, Spent: true, Fetched: true},
		{Rule: "bazel-cache", Dir: Dir{Default: "Library/Caches"}, Shape: `bazel/` + bazelBase, Form: Tree, Owner: ByWorktree, Proof: bazelProof, Spent: true, Fetched: true},
		{Rule: "bazel-cache", Temp: true, Shape: bazelBase, Form: Tree, Owner: ByWorktree, Proof: bazelProof, Spent: true, Fetched: true},
		{Rule: "xcode-cache", Dir: Dir{Default: "Library/Developer/Xcode/DerivedData"}, Shape: `.+-[a-z]{28}`, Form: Tree, Owner: ByWorktree, Proof: "info.plist", Spent: true, Fetched: true},
		// A checkout in a virtualenv is an editable package, which someone may have edited.
		{Rule: "pipenv-cache", Dir: Dir{Default: ".local/share", Variable: "XDG_DATA_HOME"}, Shape: `virtualenvs/` + pipenvName, Form: Tree, Owner: ByWorktree, Proof: ".project", Spent: true},
		{Rule: "pipenv-cache", Dir: Dir{Variable: "WORKON_HOME"}, Shape: pipenvName, Form: Tree, Owner: ByWorktree, Proof: ".project", Spent: true},
	},
}

const (
	bazelBase, bazelProof = `_bazel_.+/[0-9a-f]{32}`, "DO_NOT_BUILD_HERE"
	pipenvName            = `.+-[0-9A-Za-z_-]{8}(?:-python[.0-9]*)?`
)
