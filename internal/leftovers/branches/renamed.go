package branches

import (
	"context"

	"github.com/janitor/janitor/internal/kind"
)

// keptKey is a key in a branch's section of git's config. git moves that when it
// renames the branch, and unlike the reflog it never expires.
const keptKey = "janitorkeptas"

func noteKept(ctx context.Context, it *kind.Item, kept bool) error {
	if it.Rule != ruleBranch {
		return nil
	}
	if !kept {
		return it.Home.Git.SetSetting(ctx, it.Target, keptKey, "")
	}
	return it.Home.Git.SetSetting(ctx, it.Target, keptKey, it.Target)
}

func (b *branch) formerNames() (known, _ []string) {
	for _, s := range b.settings {
		if s.Key == keptKey {
			known = append(known, s.Value)
		}
	}
	return append(known, b.log.FormerNames()...), nil
}
