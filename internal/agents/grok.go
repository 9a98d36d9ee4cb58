package agents

var grok = &Agent{
	Name: "grok",

	Worktrees: []Place{{In: InHome, Dir: ".grok/worktrees", Shape: anyName + "/" + anyName}},
}
