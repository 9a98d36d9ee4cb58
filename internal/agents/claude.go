package agents

// Claude is Claude Code, whose settings the hook and the skill go into.
var Claude = &Agent{
	Name:       "claude",
	Dir:        Dir{Default: ".claude", Variable: "CLAUDE_CONFIG_DIR"},
	ProjectDir: ".claude",
	Projects:   []string{"../.claude.json", ".claude.json"},
	Versioned:  true,

	Configs:        []string{"../.claude.json", ".claude.json", "settings.json"},
	ProjectConfigs: []string{".mcp.json", ".claude/settings.json", ".claude/settings.local.json"},

	Worktrees:      []Place{{In: InTop, Dir: ".claude/worktrees", Shape: anyName}},
	BranchPrefixes: []string{"worktree-", "claude/"},

	Programs: []string{"claude"},
	Sandbox:  []string{"SANDBOX_RUNTIME"},
	Marks: Marks{Session: "CLAUDE_CODE_SESSION_ID", PID: "CLAUDE_PID", Socket: "CLAUDE_CODE_MESSAGING_SOCKET", Flag: "CLAUDECODE",
		Server: "CLAUDE_CODE_SESSION_ID", NoServer: []string{"CLAUDE_PID"}, TaskFile: "{session}/tasks/*.output"},
	Life: Life{
		Records: "sessions", LockReason: `^claude (?:session|agent) .+ \(pid (\d+)(?: start (.+))?\)$`,
		Transcripts: "projects/*/*.jsonl", ByFolder: true,
	},
	Roles: Roles{Daemon: "daemon", Server: "mcp"},
	Tmux:  Tmux{Patterns: []string{"claude-swarm-*:*", "?*_worktree-?*"}, Roles: true, Exit: "/exit"},

	Hook: Hook{
		File: "settings.json", Off: Setting{"/disableAllHooks", "true"},
		Shell: "Bash",
		Events: []HookEvent{
			{"SessionStart", "", 5}, {"PreToolUse", "*", 5}, {"PostToolUse", "Bash", 5}, {"PostToolUseFailure", "Bash", 5}, {"SessionEnd", "", 5},
		},
	},

	TempDir: "claude-{uid}",
	Preset: Preset{Name: "claude-code", Files: []string{
		"claude-{hex:4}-cwd",
		"claude-{uid}/{word}/tasks/{word}.output",
		"claude-{uid}/{word}/{uuid}/tasks/{word}.output",
	}},

	Scratch: []Scratch{
		{
			Rule: "session-scratch", Temp: true, Dir: Dir{Variable: "CLAUDE_CODE_TMPDIR"}, Shape: `claude-{uid}/` + slug + `/` + uuidGroup,
			Form: Tree, Owner: BySession,
		},
		{Rule: "debug-log", Shape: `debug/` + uuidGroup + `\.txt`, Owner: BySession},
		{Rule: "session-env", Shape: `session-env/` + uuidGroup, Form: Tree, Owner: BySession},
		{Rule: "session-record", Shape: `sessions/` + pidGroup + `\.json`, Owner: ByRecord},
		{Rule: "session-key", Shape: `sessions/` + pidGroup + `\.[0-9a-f]{64}\.key`, Owner: ByPID},
		// Without the variable, as on macOS, these lie in a temp dir.
		{Rule: "session-socket", Temp: true, Dir: Dir{Variable: "XDG_RUNTIME_DIR"}, Shape: `cc-socks(?:-{uid})?/` + pidGroup + `\.sock`, Form: Socket, Owner: ByPID},
		{Rule: "shell-snapshot", Shape: `shell-snapshots/snapshot-[a-z]+-(?:[0-9]{13}-[0-9a-z]+|[a-z]{12})\.sh`, Owner: ByClient},
		{Rule: "mcp-log", Dir: Dir{Default: ".cache", Variable: "XDG_CACHE_HOME"}, Shape: claudeMCPLog, Owner: ByNobody},
		{Rule: "mcp-log", Dir: Dir{Default: "Library/Caches"}, Shape: claudeMCPLog, Owner: ByNobody},
		{
			Rule: "staging-clone", Shape: `plugins/cache/temp_(?:git|github|subdir)_[0-9]{13}_[0-9a-z]{1,6}(?:\.clone)?`,
			Form: Tree, Owner: ByNobody, Spent: true, Fetched: true,
		},
		{
			Rule: "old-version", Dir: Dir{Default: ".local/share", Variable: "XDG_DATA_HOME"}, Shape: `claude/versions/` + versionGroup,
			Owner: ByLink, Link: "~/.local/bin/claude", Spent: true,
		},
		{Shape: `projects|history\.jsonl|CLAUDE\.md|settings\.json|\.claude\.json|\.credentials\.json`},
		{Dir: Dir{Default: "."}, Shape: `\.claude\.json`},
	},
}

const claudeMCPLog = `claude-cli-nodejs/` + slug + `/mcp-logs-.+/\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-\d{3}Z\.jsonl`
