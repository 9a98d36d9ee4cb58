package agents

var copilot = &Agent{
	Name: "copilot",

	Worktrees: []Place{{In: BesideTop, Dir: ".worktrees", Shape: oneOrTwoNames, Shared: true}},
	// Only its cloud agent names branches.
	BranchPrefixes: []string{"copilot/"},
}
