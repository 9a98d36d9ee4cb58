package agents

var paseo = &Agent{
	Name: "paseo",

	Worktrees: []Place{{In: InHome, Dir: ".paseo/worktrees", Shape: anyName + "/" + anyName}},
}
