package agents

var gemini = &Agent{
	Name: "gemini",
	Dir:  Dir{Default: ".gemini"},

	Worktrees:      []Place{{In: InTop, Dir: ".gemini/worktrees", Shape: anyName}},
	BranchPrefixes: []string{"worktree-"},

	Programs: []string{"gemini"},
	Marks:    Marks{Session: "GEMINI_SESSION_ID", Flag: "GEMINI_CLI", Shell: "GEMINI_CLI_IN_SHELL"},
	Tmux:     Tmux{Exit: "/quit"},
}
