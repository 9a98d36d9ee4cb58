package agents

var cursor = &Agent{
	Name: "cursor",

	Worktrees: []Place{{In: InHome, Dir: ".cursor/worktrees", Shape: anyName + "/" + anyName}},

	Marks: Marks{Flag: "CURSOR_AGENT"},
}
