package agents

var gemini = &Agent{
	Name: "gemini",
	Dir:  Dir{Default: ".gemini"},

	Worktrees:      []Place{{In: InTop, Dir: ".gemini/worktrees", Shape: anyName}},
	BranchPrefixes: []string{"worktree-"},

	Programs: []string{"gemini"},
	Tmux:     Tmux{Exit: "/quit"},
}
