package agents

var orca = &Agent{
	Name: "orca",

	Worktrees: []Place{{In: InHome, Dir: "orca/workspaces", Shape: anyName + "/" + anyName}},
}
