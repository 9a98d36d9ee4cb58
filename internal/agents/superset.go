package agents

var superset = &Agent{
	Name: "superset",

	Worktrees: []Place{{In: InHome, Dir: ".superset/worktrees", Shape: anyName + "/" + anyName}},
}
