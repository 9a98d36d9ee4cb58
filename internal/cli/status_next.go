package cli

import (
	"fmt"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sweep"
)

// nextStep is the command that gives back most for least, and what it does. It is empty if clean would take nothing.
func nextStep(env *kind.Env, o sweep.Outlook, canGo int) (command, effect string) {
	free := func(bytes int64) (string, string) {
		return env.Reach.Program + " clean --free " + typable(bytes), "it could give up to " + human.Size(o.Could)
	}
	switch clean := sweep.ReapCommand(env); {
	case o.Lack > 0 && o.Could > 0:
		return free(min(2*o.Lack, o.Could))
	case o.Dead+o.Memory > 0 && o.ToTrash > 0:
		return clean, "frees " + human.Amount(o.Dead, o.Memory) + ", and trashes " + human.Size(o.ToTrash)
	case o.Dead+o.Memory > 0:
		return clean, "frees " + human.Amount(o.Dead, o.Memory)
	case o.ToTrash > 0:
		return clean, "moves " + human.Size(o.ToTrash) + " to the trash, and offers to empty that"
	case o.Could >= worthFreeing:
		return free(o.Could)
	case canGo > 0:
		return clean, "takes " + human.Count(canGo, "item")
	}
	return "", ""
}

// worthFreeing is the least for which to cut limits short, on a disk that has room.
const worthFreeing = 1 << 30

// typable rounds a size down, and by a tenth, since an item frees a little less than it takes.
func typable(bytes int64) string {
	bytes = max(bytes-bytes/10, 1)
	units := []string{"B", "KB", "MB", "GB"}
	for ; bytes >= 10_000 && len(units) > 1; units = units[1:] {
		bytes /= 1000
	}
	return fmt.Sprint(bytes, units[0])
}
