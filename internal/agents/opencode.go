package agents

import _ "embed" // for the plugin

//go:embed opencode.js
var opencodePlugin string

var opencode = &Agent{
	Name: "opencode",
	Dir:  Dir{Default: ".local/share/opencode", Variable: "XDG_DATA_HOME", Below: "opencode"},

	// A project goes by its root commit.
	Worktrees:      []Place{{In: InOwnDir, Dir: "worktree", Shape: `([0-9a-f]{40}|[0-9a-f]{64})/` + anyName}},
	BranchPrefixes: []string{"opencode/"},

	Programs: []string{"opencode"},
	Tmux:     Tmux{Exit: "/exit"},

	ProjectDir: ".opencode",
	Hook: Hook{
		File: "plugins/janitor.js", Plugin: opencodePlugin,
		Dir:    Dir{Default: ".config/opencode", Variable: "XDG_CONFIG_HOME", Below: "opencode"},
		Notice: "With any plugin, opencode fetches a package when it starts: offline, that can take over a minute.",
	},

	Marks: Marks{Session: "OPENCODE_SESSION_ID", PID: "OPENCODE_PID", Flag: "OPENCODE", Server: "OPENCODE"},
}
