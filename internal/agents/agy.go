package agents

var agy = &Agent{
	Name: "agy",

	Programs: []string{"agy"},
	Tmux:     Tmux{Roles: true, Exit: "Exit"},
}
