package cli

import (
	"context"
	"strings"

	"github.com/janitor/janitor/internal/agents/hook"
	"github.com/janitor/janitor/internal/notice"
	"github.com/janitor/janitor/internal/store"
)

// startLine is what an agent is told at its start, or "". What needs a person comes first.
func (a *app) startLine(ctx context.Context, dir string) string {
	var parts []string
	if user, err := store.OfUser(); err == nil && hook.Listens() {
		if news := notice.ForAgent(user); news != "" {
			parts = append(parts, news)
		}
	}
	if found := a.attention(ctx, dir); found != "" {
		parts = append(parts, found+". See: janitor audit")
	}
	return strings.Join(parts, "; also ")
}
