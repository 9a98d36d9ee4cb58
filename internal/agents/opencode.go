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

	Configs:        []string{"opencode.json", "opencode.jsonc"},
	ProjectConfigs: []string{"opencode.json", "opencode.jsonc"},

	ProjectDir: ".opencode",
	Hook: Hook{
		File: "plugins/janitor.js", Plugin: opencodePlugin,
		Dir:    Dir{Default: ".config/opencode", Variable: "XDG_CONFIG_HOME", Below: "opencode"},
		Notice: "With any plugin, opencode fetches a package when it starts: offline, that can take over a minute.",
	},

	Marks: Marks{Session: "OPENCODE_SESSION_ID", PID: "OPENCODE_PID", Flag: "OPENCODE", Server: "OPENCODE"},

	Scratch: []Scratch{
		{Rule: "shadow-repository", Shape: opencodeShadow, Form: Tree, Owner: ByDirectory, Proof: "config"},
		{Rule: "temp-pack", Shape: opencodeShadow + `/objects/pack/tmp_pack_[0-9A-Za-z]{6}`, Owner: ByNobody},
		{Rule: "unpacked-library", Temp: true, Shape: `\.[0-9a-f]{16}-[0-9a-f]{8}\.(?:so|dylib)`, Owner: ByNobody, Spent: true},
		{Rule: "unpacked-library", Temp: true, Shape: `\.bun-[0-9]+-[0-9a-f]{16}\.(?:so|dylib|node)`, Owner: ByNobody, Spent: true},
		{Shape: `opencode\.db.*|storage|auth\.json`},
		{Dir: Dir{Default: ".config", Variable: "XDG_CONFIG_HOME"}, Shape: `opencode`},
	},
}

// opencodeShadow is a git dir. Its project is "global" outside a repository.
const opencodeShadow = `snapshot/(?:global|[0-9a-f]{40}|[0-9a-f]{64})/[0-9a-f]{40}`
