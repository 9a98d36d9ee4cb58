package agents

var claudeSquad = &Agent{
	Name: "claude-squad",

	Worktrees: []Place{{In: InHome, Dir: ".claude-squad/worktrees", Shape: oneOrTwoNames}},

	Tmux: Tmux{Patterns: []string{"claudesquad_*"}},
}
