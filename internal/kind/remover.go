package kind

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

// Remover is one way to remove items and bring them back. Kinds share
// removers, so all the refs of a sweep go in one transaction.
//
// Both functions run under the sweep lock, and give each item an [Outcome]. When
// Remove is called, the journal already has the items. janitor may be killed at any
// moment, so Restore must go by what it finds: the item may never have been
// removed, or be back already. It may get any few of a sweep's items.
type Remover struct {
	// Name is stored in the journal, and so can never change.
	Name  string
	Stage Stage
	// NewData returns an empty payload to read the journal into. It is nil if the items have none.
	NewData func() Payload
	// Remove deletes each item only if it is still what was judged.
	Remove func(context.Context, *Job, []*Item)
	// Restore never overwrites. Its items have only what the journal keeps:
	// Kind, Target, Owner.Run, Cost.Disk, OID, Data, Slot and Certain.
	Restore func(context.Context, *Job, []*Item)
	// Final, in place of Restore, says why the items cannot come back. The journal is then only a record.
	Final string
	// Thins says that most of an item's bytes are freed at once, as they are had again.
	Thins bool
	// Kills says that it ends something that runs. That cannot be undone, so clean needs to be told to.
	Kills bool
	// Stops says that it takes what runs in a way that can be undone. clean needs to be told to do that too.
	Stops bool
	// Expire deletes what another program has kept for undo, as the sweep leaves the trash. It gets
	// the items that were removed, as Restore does. It is slow, so a review never waits for it. It may be nil.
	Expire func(context.Context, *Job, []*Item)
	// Patch returns the unsaved work in an item, which is in the trash if the job has one. It may be nil.
	Patch func(context.Context, *Job, *Item) ([]byte, error)
	// Elsewhere returns the paths outside the store that are part of an item's
	// trash. They are deleted with it. It gets items as Restore does, and may be nil.
	Elsewhere func(*Job, *Item) []string
}

// ReadData reads an item's payload from its entry in the journal.
func (r *Remover) ReadData(stored json.RawMessage) (Payload, error) {
	if r.NewData == nil {
		return nil, nil
	}
	data := r.NewData()
	if err := cmp.Or(json.Unmarshal(stored, data), data.Check()); err != nil {
		return nil, fmt.Errorf("its entry in the journal is damaged: %w", err)
	}
	return data, nil
}

// Stage orders removers. Undo runs them the other way round. An item can wait only for users of its own stage or an earlier one.
type Stage int

// The stages.
const (
	// What runs goes first: it keeps everything else in use.
	StageProcesses Stage = iota
	StageSessions
	// A container goes after its client, and before what it mounts.
	StageContainers
	// Files make room on a full disk for all that follows, and a stranded lock
	// file may be in the way of a ref.
	StageFiles
	StageWorktrees
	// Trees are the directories that are not worktrees, and may lie in one.
	StageTrees
	StageRefs
	// Anchors go last, so that nothing that they protect is ever ownerless.
	StageAnchors
)

// Job is one store's part of a sweep or an undo.
type Job struct {
	Env *Env
	// Repo is nil for the user's store.
	Repo  *Repo
	Sweep int
	// TrashDir is empty if the sweep keeps nothing for undo.
	TrashDir string
	// Shed says that there is no trash, and yet only what is had again may go. The rest of an item stays in its place.
	Shed bool
	// Lock is the sweep lock, for a child to inherit. It may be nil.
	Lock *os.File
}

// TrashPath is the item's own place in the trash, for a file or a directory.
func (j *Job) TrashPath(it *Item) string {
	const maxName = 100
	name := []byte(filepath.Base(it.Target))
	for i, c := range name {
		if c < ' ' || c > '~' || c == '/' {
			name[i] = '_' // The trash may be on a file system that is choosier about names.
		}
	}
	return j.TrashDir + "/" + strconv.Itoa(it.Slot) + "-" + string(name[:min(len(name), maxName)])
}

// TrashRefs begins the names of the refs that keep reaped objects from gc. Like refs/stash they
// lie directly under refs/, where no push looks, not even with --mirror: they may hold what the user has dropped.
const TrashRefs = "refs/janitor-trash-"

// KeepAlive returns the ref updates that keep objects for as long as the sweep
// can be undone. They must be made before, or with, the removal. Each remover
// uses its own name as the label. Without a trash there are none.
func (j *Job) KeepAlive(ctx context.Context, label string, oids []string) ([]git.Update, error) {
	if j.TrashDir == "" || len(oids) == 0 {
		return nil, nil
	}
	updates, err := j.Repo.Git.KeepAlive(ctx, fmt.Sprintf("%s%d-%s", TrashRefs, j.Sweep, label), oids)
	if err != nil {
		return nil, TrashError(err)
	}
	return updates, nil
}

// TrashError says what to do when the trash cannot be written.
func TrashError(err error) error {
	if fsx.Full(err) {
		return fmt.Errorf("cannot write the trash: %w. Reap with --no-trash, which has no undo, or make room: janitor clean --yes --free 10MB", err)
	}
	return fmt.Errorf("cannot write the trash: %w. Mend that, or reap without undo: janitor reap --no-trash", err)
}
