package agents

var codex = &Agent{
	Name: "codex",
	Dir:  Dir{Default: ".codex", Variable: "CODEX_HOME"},

	Worktrees: []Place{{
		In: InOwnDir, Dir: "worktrees", Shape: `[0-9a-f]{4}/` + anyName,
		Options: Options{File: "config.toml", Table: "desktop", Root: "git-worktree-root", Cleanup: "worktree-auto-cleanup-enabled"},
	}},
	BranchPrefixes: []string{"codex/"},

	Programs: []string{"codex"},
	Sandbox:  []string{"CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"},
	Marks:    Marks{Session: "CODEX_THREAD_ID"},
	Life:     Life{Locks: "thread-writer-locks", WorktreeFile: "codex-thread.json", Transcripts: "sessions/*/*/*/rollout-*.jsonl*"},
	Roles:    Roles{Daemon: "app-server", Server: "mcp-server", ServerList: "config.toml"},
	Tmux:     Tmux{Exit: "/quit"},

	Configs:        []string{"config.toml", "hooks.json"},
	ProjectConfigs: []string{".codex/config.toml", ".codex/hooks.json"},

	Projects:   []string{"config.toml"},
	ProjectDir: ".codex",
	Hook: Hook{
		File: "hooks.json", Trust: "config.toml", Shell: "Bash",
		// It warns at each start about a SessionEnd hook that may take more than 3 seconds.
		Events: []HookEvent{{"SessionStart", "", 5}, {"PreToolUse", "*", 5}, {"PostToolUse", "Bash", 5}, {"SessionEnd", "", 3}},
	},

	Preset: Preset{Name: "codex", Refs: []string{
		"refs/codex/turn-diffs/captures/{epoch_ms}/{uuid}/base",
		"refs/codex/turn-diffs/checkpoints/{hex}/{hex}/{epoch_ms}/{uuid}",
	}},

	Scratch: []Scratch{
		{Rule: "shell-snapshot", Shape: `shell_snapshots/` + uuidGroup + `\.[0-9]{19}\.sh`, Owner: BySession},
		{Rule: "helper-links", Shape: `tmp/arg0(?:-[a-z]+)?/codex-arg0[0-9A-Za-z]{6}`, Form: Tree, Owner: ByLock, Proof: ".lock"},
		{Rule: "staging-clone", Shape: `\.tmp/marketplaces/\.staging/marketplace-upgrade-[0-9A-Za-z]{6}`, Form: Tree, Owner: ByNobody, Spent: true, Fetched: true},
		{Rule: "staging-clone", Shape: `\.tmp/plugins-clone-[0-9A-Za-z]{6}`, Form: Tree, Owner: ByNobody, Lock: ".tmp/plugins.sync.lock", Spent: true, Fetched: true},
		{
			Rule: "old-version", Shape: `packages/standalone/releases/` + versionGroup + `(?:-(?:alpha|beta)[.0-9]*)?-(?:x86_64|aarch64)-(?:unknown-linux-musl|apple-darwin)`,
			Form: Tree, Owner: ByLink, Link: "packages/standalone/current", Lock: "packages/standalone/install.lock", Spent: true,
		},
		{Shape: `sessions|archived_sessions|memories|packages|.+\.sqlite.*|history\.jsonl|AGENTS\.md|config\.toml|auth\.json`},
	},
}
