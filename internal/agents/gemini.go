package agents

var gemini = &Agent{
	Name: "gemini",
	Dir:  Dir{Default: ".gemini", Variable: "GEMINI_CLI_HOME", Below: ".gemini"},

	Worktrees:      []Place{{In: InTop, Dir: ".gemini/worktrees", Shape: anyName}},
	BranchPrefixes: []string{"worktree-"},

	Programs: []string{"gemini"},
	Sandbox:  []string{"SANDBOX"},
	Marks: Marks{
		Session: "GEMINI_SESSION_ID", Flag: "GEMINI_CLI", Wrapper: "/gemini-shell-",
		Server: "GEMINI_CLI", NoServer: []string{"GEMINI_CLI_IN_SHELL", "GEMINI_SESSION_ID"},
	},
	Tmux: Tmux{Exit: "/quit"},
	Life: Life{Transcripts: "tmp/*/chats/session-*", ByFolder: true, FolderFile: "../.project_root"},

	Configs:        []string{"settings.json"},
	ProjectConfigs: []string{".gemini/settings.json"},

	Projects:   []string{"projects.json"},
	ProjectDir: ".gemini",
	Hook: Hook{
		File: "settings.json", Comments: true, Off: Setting{"/hooksConfig/enabled", "false"},
		Events: []HookEvent{{"SessionStart", "", 5000}, {"BeforeTool", "*", 5000}, {"AfterTool", "run_shell_command", 5000}, {"SessionEnd", "", 5000}},
		Shell:  "run_shell_command", Leader: `(?:\nProcess Group PGID: |moved to background \(PID: )(\d+)`,
		OwnSession: true, AnswersJSON: true,
	},

	Scratch: []Scratch{
		{Rule: "shell-scratch", Temp: true, Shape: `gemini-shell-[0-9A-Za-z]{6}`, Form: Tree, Owner: ByNobody},
		{Rule: "background-log", Shape: `tmp/background-processes/background-` + pidGroup + `\.log`, Owner: ByPID},
		{Rule: "shadow-repository", Shape: `history/[0-9a-z-]+`, Form: Tree, Owner: ByDirectory, Proof: ".project_root"},
		{Shape: `tmp/.+/chats`},
		{Shape: `GEMINI\.md|settings\.json|oauth_creds\.json`},
	},
}
