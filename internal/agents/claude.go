package agents

// Claude is Claude Code, whose settings the hook and the skill go into.
var Claude = &Agent{
	Name:       "claude",
	Dir:        Dir{Default: ".claude", Variable: "CLAUDE_CONFIG_DIR"},
	ProjectDir: ".claude",
	Versioned:  true,

	Worktrees:      []Place{{In: InTop, Dir: ".claude/worktrees", Shape: anyName}},
	BranchPrefixes: []string{"worktree-", "claude/"},

	Programs: []string{"claude"},
	Marks: Marks{Session: "CLAUDE_CODE_SESSION_ID", PID: "CLAUDE_PID", Socket: "CLAUDE_CODE_MESSAGING_SOCKET", Flag: "CLAUDECODE",
		Server: "CLAUDE_CODE_SESSION_ID", NoServer: []string{"CLAUDE_PID"}, TaskFile: "{session}/tasks/*.output"},
	Life:  Life{Records: "sessions", LockReason: `^claude (?:session|agent) .+ \(pid (\d+)(?: start (.+))?\)$`},
	Roles: Roles{Daemon: "daemon", Server: "mcp"},
	Tmux:  Tmux{Patterns: []string{"claude-swarm-*:*", "?*_worktree-?*"}, Roles: true, Exit: "/exit"},

	Hook: Hook{
		File: "settings.json", Off: Setting{"/disableAllHooks", "true"},
		Events: []HookEvent{{"SessionStart", "", 5}, {"PreToolUse", "*", 5}, {"SessionEnd", "", 5}},
	},

	TempDir: "claude-{uid}",
	Preset: Preset{Name: "claude-code", Files: []string{
		"claude-{hex:4}-cwd",
		"claude-{uid}/{word}/tasks/{word}.output",
		"claude-{uid}/{word}/{uuid}/tasks/{word}.output",
	}},
}
