package agents

var copilot = &Agent{
	Name: "copilot",

	Configs:        []string{".copilot/mcp-config.json"},
	ProjectConfigs: []string{".vscode/mcp.json"},

	Worktrees: []Place{{In: BesideTop, Dir: ".worktrees", Shape: oneOrTwoNames, Shared: true}},
	// Only its cloud agent names branches.
	BranchPrefixes: []string{"copilot/"},

	Marks: Marks{Session: "COPILOT_AGENT_SESSION_ID", Flag: "COPILOT_CLI", Server: "COPILOT_AGENT_SESSION_ID", NoServer: []string{"COPILOT_CLI"}},
}
