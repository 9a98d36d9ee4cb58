package daemon

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/fsnotify/fsnotify"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// notifier turns file events into hints: paths that are worth a look. Only its
// pump runs beside the watcher's loop.
type notifier struct {
	log *slog.Logger
	// fs is nil if the system gave no instance; add then always fails.
	fs  *fsnotify.Watcher
	add func(dir string) error
	// ready has a value while there are hints to take.
	ready chan struct{}
	// polled is the directories that could not be watched, as they last looked.
	polled map[string]fsx.Info
	// failing says that the fallback has been announced.
	failing bool
	// kqueue says that watching a directory opens all that is in it.
	kqueue bool

	mu     sync.Mutex
	places map[string]place
	// leading is the places and every directory above them.
	leading map[string]bool
	hints   hints
}

type hints struct {
	files map[string]place
	// dirs have come, gone or been replaced, with all that is below them.
	dirs map[string]bool
	// lost is why events may have been missed.
	lost error
}

func noHints() hints { return hints{files: map[string]place{}, dirs: map[string]bool{}} }

func newNotifier(log *slog.Logger) *notifier {
	n := &notifier{log: log, ready: make(chan struct{}, 1), hints: noHints(), kqueue: runtime.GOOS != "linux"}
	fs, err := fsnotify.NewWatcher()
	if err != nil {
		n.add = func(string) error { return err }
		return n
	}
	n.fs, n.add = fs, fs.Add
	go n.pump()
	return n
}

func (n *notifier) close() {
	if n.fs != nil {
		_ = n.fs.Close() // Nothing was written.
	}
}

// pump drains both channels, also during a sweep: either blocks the other.
func (n *notifier) pump() {
	for {
		select {
		case event, open := <-n.fs.Events:
			if !open {
				return
			}
			n.note(event)
		case err, open := <-n.fs.Errors:
			if !open {
				return
			}
			n.mu.Lock()
			n.hints.lost = err
			n.mu.Unlock()
			n.signal()
		}
	}
}

func (n *notifier) note(event fsnotify.Event) {
	n.mu.Lock()
	defer n.mu.Unlock()
	path := filepath.Clean(event.Name)
	comesOrGoes := event.Has(fsnotify.Create | fsnotify.Remove | fsnotify.Rename)
	switch in := n.places[filepath.Dir(path)]; {
	case n.leading[path] && comesOrGoes:
		n.hints.dirs[path] = true
	case in.concerns(filepath.Base(path), comesOrGoes):
		n.hints.files[path] = in
	default:
		return
	}
	n.signal()
}

func (n *notifier) signal() {
	select {
	case n.ready <- struct{}{}:
	default:
	}
}

// revisit has dir looked through as if it were new.
func (n *notifier) revisit(dir string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.hints.dirs[dir] = true
	n.signal()
}

// watch makes places the watched directories. It also renews each watch, since
// a directory that was replaced is silent.
func (n *notifier) watch(places map[string]place) {
	leading := map[string]bool{}
	for dir := range places {
		for ; !leading[dir]; dir = filepath.Dir(dir) {
			leading[dir] = true
		}
	}
	n.mu.Lock()
	n.places, n.leading = places, leading
	n.mu.Unlock()

	added, polled := map[string]bool{}, map[string]fsx.Info{}
	var failure error
	for dir, in := range places {
		err := n.reach(dir, in, added)
		if err != nil && !errors.Is(err, errTooBig) {
			failure = err
		}
		if err != nil && !in.busy() { // Listing a busy temp dir each second would cost too much.
			info, already := n.polled[dir]
			if !already {
				info, _ = fsx.Stat(dir)
			}
			polled[dir] = info
		}
	}
	if n.polled = polled; n.fs != nil {
		for _, dir := range n.fs.WatchList() {
			if !added[dir] {
				_ = n.fs.Remove(dir) // It may have gone by itself.
			}
		}
	}
	n.announce(failure)
}

func (n *notifier) announce(failure error) {
	switch {
	case failure != nil && !n.failing:
		attrs := []slog.Attr{slog.String("error", failure.Error())}
		if errors.Is(failure, syscall.ENOSPC) || errors.Is(failure, syscall.EMFILE) {
			attrs = append(attrs, slog.String("fix", "raise the limit: on Linux, fs.inotify.max_user_watches or max_user_instances"))
		}
		say(n.log, slog.LevelWarn, "cannot watch every directory: falling back to polling and the schedule", attrs...)
	case failure == nil && n.failing:
		say(n.log, slog.LevelInfo, "watching every directory again")
	}
	n.failing = failure != nil
}

var errTooBig = errors.New("kqueue would open every file in the directory")

// holdsGuarded reports whether opening all in dir would have macOS ask the user for leave, as for Desktop and Documents.
func holdsGuarded(dir string) bool {
	home, _ := fsx.Home()
	return dir == "/Volumes" || fsx.Inside(home, dir) || dir == home+"/Library"
}

// reach watches dir if it exists, and the nearest directory above it that
// does, which tells when dir comes or goes. That one is first, so that nothing
// can appear unseen in between.
func (n *notifier) reach(dir string, in place, added map[string]bool) error {
	var chain []string
	for at := dir; ; at = filepath.Dir(at) {
		chain = append(chain, at)
		// A temp dir's own parent is not worth its noise.
		if _, err := fsx.Stat(at); err == nil && (at != dir || in.busy()) || at == filepath.Dir(at) {
			break
		}
	}
	var skipped error
	for _, at := range slices.Backward(chain) {
		if n.kqueue && (n.places[at].busy() || at == "/tmp" || holdsGuarded(at)) {
			skipped = errTooBig
		} else if added[at] {
			continue
		} else if err := n.add(at); err == nil {
			added[at] = true
		} else if !fsx.Missing(err) && !errors.Is(err, syscall.ENOTDIR) {
			skipped = fmt.Errorf("%s: %w", at, err)
		}
	}
	return skipped
}

// poll stands in for the events of directories that are not watched.
func (n *notifier) poll() {
	for dir, before := range n.polled {
		if info, _ := fsx.Stat(dir); !info.SameFile(before) || !info.ModTime().Equal(before.ModTime()) {
			n.polled[dir] = info
			n.revisit(dir)
		}
	}
}

// take returns the files that may have changed since it was last called: those
// that events named, and all that are or were in a directory that changed.
func (n *notifier) take(seen memory) (files map[string]place, lost error) {
	n.mu.Lock()
	h := n.hints
	n.hints = noHints()
	n.mu.Unlock()
	if len(h.dirs) == 0 {
		return h.files, h.lost
	}
	n.watch(n.places)
	changed := maps.Clone(n.places)
	maps.DeleteFunc(changed, func(dir string, _ place) bool {
		for top := range h.dirs {
			if dir == top || strings.HasPrefix(dir, top+"/") {
				return false
			}
		}
		return true
	})
	consider := func(dir, name string) {
		if in := changed[dir]; in.concerns(name, true) {
			h.files[filepath.Join(dir, name)] = in
		}
	}
	for dir := range changed {
		names, _ := fsx.Names(dir) // A sweep reports what cannot be read.
		for _, name := range names {
			consider(dir, name)
		}
	}
	for path := range seen {
		consider(filepath.Dir(path), filepath.Base(path))
	}
	return h.files, h.lost
}
