package agents

var containerUse = &Agent{
	Name: "container-use",

	Worktrees: []Place{{In: InHome, Dir: ".config/container-use/worktrees", Shape: oneOrTwoNames}},
}
