package agents

var manifold = &Agent{
	Name: "manifold",

	Worktrees: []Place{{In: InHome, Dir: ".manifold/worktrees", Shape: anyName + "/" + anyName}},
}
