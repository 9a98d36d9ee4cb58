package agents

var workmux = &Agent{
	Name: "workmux",

	Worktrees: []Place{{In: BesideTop, Dir: "__worktrees", Shape: anyName}},

	Tmux: Tmux{Patterns: []string{"wm-*"}},
}
