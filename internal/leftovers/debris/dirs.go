package debris

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/report"
)

// hollow is a tree of directories with no file in it.
type hollow struct {
	path   string
	info   fsx.Info
	newest time.Time
	// below is the directories under path, each after those that it holds.
	below []string
}

// hollow joins empty trees under their parent. It is nil if the parent must
// stay while some of them can go: another user's, or part of a younger tree.
func (f *finder) hollow(path string, children []*hollow) *hollow {
	info, err := fsx.Lstat(path)
	f.note(err)
	if err != nil || !info.Mine() {
		return nil
	}
	h := &hollow{path: path, info: info, newest: info.ModTime()}
	for _, child := range children {
		h.below = append(append(h.below, child.below...), child.path)
		if child.newest.After(h.newest) {
			h.newest = child.newest
		}
	}
	old := func(h *hollow) bool { return f.env.Now.Sub(h.newest) >= f.grace.RefDirGrace.Duration }
	if !old(h) && slices.ContainsFunc(children, old) {
		return nil
	}
	return h
}

// dirsData is the payload of [emptyDirs].
type dirsData struct {
	// Below lists the directories under the item: relative, and each ended by a NUL.
	Below store.Text `json:"below"`
}

// Check implements [kind.Payload]. What is not local is passed over by [dirsOf].
func (*dirsData) Check() error { return nil }

func (h *hollow) item(grace time.Duration, now time.Time) kind.Item {
	it := kind.Item{Rule: ruleRefDir, Target: h.path, Path: h.path, Remover: emptyDirs, File: h.info}
	it.SetAge(h.newest, now)
	if age := now.Sub(h.newest); age < grace {
		it.Judged(report.Live, "an empty ref directory: changed "+human.Duration(age)+" ago")
		it.SetDue(h.newest.Add(grace))
	} else {
		it.Judged(report.Dead, "an empty ref directory: unchanged for "+human.Duration(age)+" (limit "+human.Duration(grace)+")")
	}
	var below strings.Builder
	for _, dir := range h.below {
		below.WriteString(strings.TrimPrefix(dir, h.path+"/") + "\x00")
	}
	it.Data = &dirsData{store.Text(below.String())}
	return it
}

// dirsOf returns an item's directories, each after those that it holds.
func dirsOf(it *kind.Item) (dirs []string) {
	for rel := range strings.SplitSeq(string(it.Data.(*dirsData).Below), "\x00") {
		if rel == "" || filepath.IsLocal(rel) {
			dirs = append(dirs, filepath.Join(it.Target, rel)) // The last, empty one is the top.
		}
	}
	return dirs
}

// emptyDirs uses rmdir alone, which cannot take a ref with it.
var emptyDirs = &kind.Remover{
	Name: "empty-dirs", Stage: kind.StageFiles, Remove: removeDirs, Restore: restoreDirs,
	NewData: func() kind.Payload { return new(dirsData) },
}

func removeDirs(_ context.Context, _ *kind.Job, items []*kind.Item) {
	for _, it := range items {
		if info, err := fsx.Lstat(it.Target); err == nil && info != it.File {
			it.Spare(remove.Changed)
			continue
		} else if fsx.Missing(err) {
			it.Gone()
			continue
		}
		it.Finish(kind.Removed, nil)
		for _, dir := range dirsOf(it) {
			if err := unix.Rmdir(dir); errors.Is(err, fs.ErrExist) {
				it.Spare(remove.Changed)
				break
			} else if err != nil && !fsx.Missing(err) {
				it.Fail(&fs.PathError{Op: "remove", Path: dir, Err: err})
				break
			}
		}
	}
}

func restoreDirs(_ context.Context, _ *kind.Job, items []*kind.Item) {
	for _, it := range items {
		err := os.MkdirAll(filepath.Dir(it.Target), 0o777)
		for _, dir := range slices.Backward(dirsOf(it)) {
			if err == nil {
				err = fsx.MkdirLike(dir)
			}
		}
		if errors.Is(err, unix.ENOTDIR) {
			it.Spare("a ref has its name now")
		} else {
			it.Finish(kind.Restored, err)
		}
	}
}
