package clients

// client is how one agent runs with no terminal, no account and no network.
// In its files and variables, URL is the model and SERVER this test binary.
type client struct {
	name string
	// flags come before the prompt.
	flags     []string
	variables []string
	// files are relative to the home directory.
	files map[string]string

	// shell runs a command, for which its arguments have a %q. whoami calls the MCP server.
	shell, whoami call
	// endsSession says that it tells the hook when it exits.
	endsSession bool
	// detach runs a server so that it outlives its command. If it is empty, nohup is enough.
	detach string
	// plugin is the arguments of each command that installs it from the checkout SOURCE.
	plugin []string
}

var clients = []client{
	{
		name:      "claude",
		flags:     []string{"--allowedTools=Bash,mcp__leaky", "--permission-mode=default", "--print"},
		variables: []string{"ANTHROPIC_BASE_URL=URL", "ANTHROPIC_API_KEY=none", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"},
		files:     map[string]string{".claude.json": `{"mcpServers": {"leaky": {"command": "SERVER", "args": ["serve-mcp"]}}}`},
		shell:     call{tool: "Bash", arguments: `{"command":%q}`},
		whoami:    call{tool: "mcp__leaky__whoami", arguments: "{}"},

		endsSession: true,
		plugin:      []string{"plugin marketplace add SOURCE", "plugin install janitor@janitor"},
	},
	{
		name: "codex",
		// It kills a command's process group.
		detach: "setsid",
		// A person would trust the hook at Codex's prompt.
		flags: []string{"exec", "--dangerously-bypass-hook-trust", "--sandbox=danger-full-access"},
		files: map[string]string{".codex/config.toml": `model = "stand-in"
model_provider = "local"
approval_policy = "never"

[model_providers.local]
name = "local"
base_url = "URL/v1"

[mcp_servers.leaky]
command = "SERVER"
args = ["serve-mcp"]
required = true
default_tools_approval_mode = "approve"
`},
		shell:  call{tool: "exec_command", arguments: `{"cmd":%q}`},
		whoami: call{namespace: "mcp__leaky", tool: "whoami", arguments: "{}"},

		endsSession: true,
		plugin:      []string{"plugin marketplace add SOURCE", "plugin add janitor@janitor"},
	},
	{
		name:      "gemini",
		flags:     []string{"--yolo", "--model=gemini-2.5-pro", "--prompt"},
		variables: []string{"GOOGLE_GEMINI_BASE_URL=URL", "GEMINI_API_KEY=none", "GEMINI_CLI_TRUST_WORKSPACE=true"},
		files: map[string]string{".gemini/settings.json": `{
  // The hook must go in beside this comment.
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "mcpServers": {"leaky": {"command": "SERVER", "args": ["serve-mcp"]}}
}`},
		shell:  call{tool: "run_shell_command", arguments: `{"command":%q}`},
		whoami: call{tool: "mcp_leaky_whoami", arguments: "{}"},

		endsSession: true,
		plugin:      []string{"extensions install --consent SOURCE"},
	},
	{
		name:  "opencode",
		flags: []string{"run", "--model=anthropic/claude-sonnet-4-5"},
		// With a plugin it would try for over a minute to fetch a package.
		variables: []string{"npm_config_offline=true", "OPENCODE_DISABLE_MODELS_FETCH=1"},
		files: map[string]string{".config/opencode/opencode.json": `{
  "permission": "allow",
  "provider": {"anthropic": {"options": {"apiKey": "none", "baseURL": "URL/v1"}}},
  "mcp": {"leaky": {"type": "local", "command": ["SERVER", "serve-mcp"]}}
}`},
		shell:  call{tool: "bash", arguments: `{"description":"a step","command":%q}`},
		whoami: call{tool: "leaky_whoami", arguments: "{}"},
	},
}
