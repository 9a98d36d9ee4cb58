package marker

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

// Claim is a worktree or a directory that a session's own command made.
type Claim struct {
	Path store.Text `json:"path"`
	// Entry is the git dir of a worktree, and empty for a plain directory or a clone.
	Entry store.Text `json:"entry,omitempty"`
	// Inode and Born, in Unix nanoseconds, are those of the entry or else of the
	// directory. A later thing often gets the same inode, and never the same birth.
	Inode uint64 `json:"inode"`
	Born  int64  `json:"born"`
}

// Identify describes the directory at path as it is now. It fails for anything
// but a real directory of ours, and on a file system that records no births.
func Identify(path string) (_ Claim, ok bool) {
	parent, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return Claim{}, false
	}
	path = filepath.Join(parent, filepath.Base(path))
	if info, err := fsx.Lstat(path); err != nil || !info.IsDir() || !info.Mine() {
		return Claim{}, false
	}
	c := Claim{Path: store.Text(path)}
	if repo, err := git.Locate(path); err == nil && repo.WorkTree == path && repo.GitDir != repo.CommonDir {
		c.Entry = store.Text(repo.GitDir)
	}
	c.Inode, c.Born, err = c.identity()
	return c, err == nil && c.Born != 0
}

func (c Claim) identity() (inode uint64, born int64, _ error) {
	path := string(cmp.Or(c.Entry, c.Path))
	info, err := fsx.Lstat(path)
	if err != nil {
		return 0, 0, err
	}
	node, err := dirtree.Lstat(path)
	if err != nil || node.Born.IsZero() {
		return 0, 0, err
	}
	return info.Ino, node.Born.UnixNano(), nil
}

// Holds reports whether the very thing that was claimed is still there.
func (c Claim) Holds() bool {
	inode, born, err := c.identity()
	return err == nil && born != 0 && inode == c.Inode && born == c.Born
}

// Vanished reports whether it surely is not.
func (c Claim) Vanished() bool {
	inode, born, err := c.identity()
	return fsx.Missing(err) || err == nil && (inode != c.Inode || born != c.Born)
}

// BornAt is when the thing was made.
func (c Claim) BornAt() time.Time { return time.Unix(0, c.Born) }

// Add notes a claim, unless the marker has it.
func (m *Marker) Add(c Claim) {
	if !slices.Contains(m.Claims, c) {
		m.Claims = append(m.Claims, c)
	}
}

// Intent is a directory that a command is about to make. It proves nothing yet.
type Intent struct {
	// Call stands for the tool call.
	Call string     `json:"call"`
	Path store.Text `json:"path"`
	// Random says that Path is a glob, as mktemp picks a part of it.
	Random bool `json:"random,omitempty"`
	By     Tool `json:"by"`
	// After, in Unix nanoseconds, is later than the birth of all that was there before the call.
	After int64 `json:"after"`
}

// Tool is what makes a directory.
type Tool string

// The tools.
const (
	Worktree Tool = "worktree"
	Clone    Tool = "clone"
	Plain    Tool = "plain"
)
