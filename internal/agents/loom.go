package agents

var loom = &Agent{
	Name: "loom",

	Worktrees: []Place{{In: InTop, Dir: ".loom/worktrees", Shape: `issue-[0-9]+`}},
	Markers:   []string{".loom-managed"},
}
