package agents

var cursor = &Agent{
	Name: "cursor",

	Worktrees: []Place{{In: InHome, Dir: ".cursor/worktrees", Shape: anyName + "/" + anyName}},

	Configs:        []string{".cursor/mcp.json"},
	ProjectConfigs: []string{".cursor/mcp.json"},

	Marks: Marks{Flag: "CURSOR_AGENT"},
}
