package agents

var opencode = &Agent{
	Name: "opencode",
	Dir:  Dir{Default: ".local/share/opencode", Variable: "XDG_DATA_HOME", Below: "opencode"},

	// A project goes by its root commit.
	Worktrees:      []Place{{In: InOwnDir, Dir: "worktree", Shape: `([0-9a-f]{40}|[0-9a-f]{64})/` + anyName}},
	BranchPrefixes: []string{"opencode/"},

	Marks: Marks{PID: "OPENCODE_PID", Flag: "OPENCODE"},
}
