package agents

var hermes = &Agent{
	Name: "hermes",

	Programs: []string{"hermes"},
	Tmux:     Tmux{Roles: true, Exit: "/exit"},
}
