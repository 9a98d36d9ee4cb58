package agents

var cline = &Agent{
	Name: "cline",

	Worktrees: []Place{
		{In: InHome, Dir: ".cline/worktrees", Shape: oneOrTwoNames},
		{In: InHome, Dir: "Documents/Cline/Worktrees", Shape: anyName + `-[[:alnum:]]{5}`},
	},
	BranchPrefixes: []string{"worktree/cline-"},

	Programs: []string{"cline"},
	Tmux:     Tmux{Roles: true, Exit: "/exit"},

	Preset: Preset{Name: "cline", Refs: []string{"refs/cline/checkpoints/{word}/{int}"}},
}
