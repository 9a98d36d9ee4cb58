package agents

const vibeKanbanTask = `[0-9a-f]{4}-` + anyName + "/" + anyName

var vibeKanban = &Agent{
	Name: "vibe-kanban",

	Worktrees: []Place{
		{In: InRoot, Dir: "var/tmp/vibe-kanban/worktrees", Shape: oneOrTwoNames},
		{In: InTemp, Dir: "vibe-kanban/worktrees", Shape: vibeKanbanTask},
		{In: Anywhere, Dir: ".vibe-kanban-workspaces", Shape: vibeKanbanTask},
	},
	BranchPrefixes: []string{"vk/"},
}
