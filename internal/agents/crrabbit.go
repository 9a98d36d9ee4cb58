package agents

// ScratchPrefix begins the name of a review's worktree in a temp dir.
const ScratchPrefix = "cr-rabbit."

var crRabbit = &Agent{
	Name: "cr-rabbit",

	Worktrees: []Place{
		{In: InTemp, Shape: `\Q` + ScratchPrefix + `\E[[:alnum:]]{6}/head`, Scratch: true, Wrapped: true},
		{In: InTemp, Shape: `\Q` + ScratchPrefix + `\E` + anyName, Scratch: true},
	},
}
