package agents

var conductor = &Agent{
	Name: "conductor",

	Worktrees: []Place{
		{In: InHome, Dir: "conductor/workspaces", Shape: oneOrTwoNames},
		{In: InTop, Dir: ".conductor", Shape: anyName},
	},
}
