package agents

var superpowers = &Agent{
	Name: "superpowers",

	// A project, and a branch that may have a slash.
	Worktrees: []Place{{In: InHome, Dir: ".config/superpowers/worktrees", Shape: anyName + "/" + oneOrTwoNames}},
}
