package agents

var cursor = &Agent{
	Name: "cursor",

	Worktrees: []Place{{In: InHome, Dir: ".cursor/worktrees", Shape: anyName + "/" + anyName}},

	Configs:        []string{".cursor/mcp.json"},
	ProjectConfigs: []string{".cursor/mcp.json"},

	Marks: Marks{Flag: "CURSOR_AGENT"},

	// Its versions are a date and a commit.
	Scratch: []Scratch{{
		Rule: "old-version", Dir: Dir{Default: ".local/share"}, Shape: `cursor-agent/versions/` + versionGroup + `-[0-9a-f]{7}`,
		Form: Tree, Owner: ByLink, Link: "~/.local/bin/cursor-agent", Spent: true,
	}},
}
