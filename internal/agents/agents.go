// Package agents is what janitor knows of each coding agent, and of each tool
// that runs them: one plain value in one file, and one line in [BuiltIn]. The kinds
// ask here, and name no agent themselves. It is data only: the package owner says
// who is alive. It imports only sys and base.
//
// The values are constant data, which costs nothing at start-up. Do not change them.
package agents

import "slices"

// Agent is one tool. Every field but Name may be left out.
type Agent struct {
	// Name is the tool's name in reports.
	Name string
	// Dir is its directory of the user's settings and state.
	Dir Dir
	// ProjectDir is its directory at the top of a work tree.
	ProjectDir string

	// Projects are its files, relative to Dir, whose table "projects" is keyed by where it has worked.
	Projects []string

	// Configs are its files that may name MCP servers and hooks; see [Agent.ConfigPaths]. ProjectConfigs are those in a work tree.
	Configs, ProjectConfigs []string

	// Worktrees is where it makes them.
	Worktrees []Place
	// Markers are the files that it writes into a worktree for its own use, relative to the top.
	Markers []string
	// BranchPrefixes begin the names of the branches that it makes up itself.
	BranchPrefixes []string

	// Programs are the names of its processes.
	Programs []string
	// Versioned says that its program may be named for its version, as in 2.1.37.
	Versioned bool
	// Marks are the variables that it gives to what it starts.
	Marks Marks
	// Sandbox are the variables that it gives only to what it runs in a sandbox.
	Sandbox []string
	// Life is its own record of which sessions are running.
	Life Life
	// Roles is what else its program runs as, and what it runs.
	Roles Roles
	// Tmux is its sessions.
	Tmux Tmux
	// Hook is how it runs the hook.
	Hook Hook

	// TempDir is its directory in /tmp, where {uid} stands for the user's id.
	TempDir string
	// Preset is the refs and temp files that it leaves behind.
	Preset Preset
	// Scratch is its files: those that may be reaped, and the user's own.
	Scratch []Scratch
}

// BuiltIn is [All] without the user's own.
func BuiltIn() []*Agent {
	return []*Agent{
		crRabbit,
		claudeSquad,
		workmux,
		Claude,
		agy,
		hermes,
		cline,
		codex,
		gemini,
		opencode,
		conductor,
		copilot,
		cursor,
		grok,
		loom,
		vibeKanban,
		superset,
		paseo,
		manifold,
		orca,
		superpowers,
		containerUse,
		Wrapped,
	}
}

// collect joins what each agent has of something.
func collect[T any](of func(*Agent) []T) (all []T) {
	for _, a := range All() {
		all = append(all, of(a)...)
	}
	return all
}

// Life is where an agent records who is running.
type Life struct {
	// Records is a directory in its [Dir] with a PID.json for each client.
	Records string
	// Locks is one with a SESSION.lock, on which it holds an flock while the session is loaded.
	Locks string
	// LockReason is a regular expression for the reason with which it locks a worktree. Its groups are pid and start.
	LockReason string
	// WorktreeFile, in a worktree's git dir, names the session that owns it.
	WorktreeFile string
	// Transcripts is a glob, in its [Dir], for the files that sessions write to. A name may have the session's id before ".jsonl".
	Transcripts string
	// ByFolder says that a transcript's directory is named for where the session works, or has a FolderFile that says so.
	ByFolder   bool
	FolderFile string
}

// Named returns the agent with this name, or nil.
func Named(name string) *Agent {
	all := All()
	if i := slices.IndexFunc(all, func(a *Agent) bool { return a.Name == name }); i >= 0 {
		return all[i]
	}
	return nil
}

// Roles is what an agent's program can be other than a client, and which servers it starts.
type Roles struct {
	// Daemon is the argument with which it runs detached, for its clients to share.
	Daemon string
	// Server is the first argument with which it is another agent's MCP server.
	Server string
	// ServerList is a TOML file in its [Dir] with a table mcp_servers, for an agent that gives its servers no mark.
	ServerList string
}
