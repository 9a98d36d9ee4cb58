package state

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/report"
)

// cache judges a build tool's directory. It clears the Target of one that does not name an agent's
// worktree which is gone: that is none of our business, and may have a million files to measure.
func (j judge) cache(ctx context.Context, it *kind.Item) {
	proof := filepath.Join(it.Target, j.scratch.Proof)
	dir := missingProject(it.File, proof)
	if dir == "" {
		it.Target = ""
		return
	}
	agent, root := agents.DeletedWorktree(dir, j.env.Config.Temps())
	named, _ := fsx.Lstat(proof)
	reaped := reapedSince(j.env, dir, named.ModTime())
	if agent == nil && !reaped {
		it.Target = ""
		return
	}
	j.tree(ctx, it)
	it.Rule = j.scratch.Rule
	if agent != nil {
		it.Owner.Agent = agent.Name
	}
	if it.Verdict != report.Dead {
		return
	}
	it.Reason = "its project " + dir + " is gone; " + it.Reason
	if reaped {
		return
	}
	switch doubt, err := dirtree.DoubtDeleted(nearest(dir, root), proof); {
	case err != nil:
		it.Judged(report.Unknown, err.Error())
	case doubt != "":
		j.hold(it, dir+" may be on a disk that is not mounted, or outside this container: "+doubt)
	}
}

// missingProject returns the project that a cache of ours names, if that is not there.
func missingProject(cache fsx.Info, proof string) string {
	if !cache.IsDir() || !cache.Mine() {
		return ""
	}
	dir, err := namedIn(proof)
	if err != nil || !filepath.IsAbs(dir) {
		return ""
	}
	if _, err := fsx.Lstat(dir); !fsx.Missing(err) {
		return ""
	}
	return dir
}

// nearest is the first directory above dir that exists, but no higher than root.
func nearest(dir, root string) string {
	for len(dir) > len(root) && !fsx.Exists(dir) {
		dir = filepath.Dir(dir)
	}
	return dir
}

// workspaceIn reads a plist in XML. Any other names nothing.
func workspaceIn(plist []byte) string {
	_, rest, _ := strings.Cut(string(plist), "<key>WorkspacePath</key>")
	rest, isText := strings.CutPrefix(strings.TrimSpace(rest), "<string>")
	path, _, closed := strings.Cut(rest, "</string>")
	if !isText || !closed {
		return ""
	}
	return strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">", "&apos;", "'", "&quot;", `"`).Replace(path)
}
