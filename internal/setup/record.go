package setup

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
)

const formatVersion = 1

// record is what setup has put in. A change to a file is recorded before it is
// made, so that a kill leaves none that removal would miss.
type record struct {
	Version int             `json:"version"`
	Configs []*configRecord `json:"configs,omitempty"`
	Hooks   []*hookRecord   `json:"hooks,omitempty"`
	// Job is the time of the job's installation, which tells it from a later one.
	Job time.Time `json:"job,omitzero"`
	// Dirs are the directories that had to be made, each after its parent.
	Dirs []store.Text `json:"dirs,omitempty"`

	user store.Store
}

func (r *record) path() string { return r.user.Path("setup.json") }

func loadRecord(user store.Store) (*record, error) {
	r := &record{Version: formatVersion, user: user}
	if err := fsx.LoadJSON(r.path(), formatVersion, r); err != nil && !fsx.Missing(err) {
		return nil, fmt.Errorf("cannot read what setup has done: %w. Without that file, all that is set up counts as yours", err)
	}
	r.Configs = slices.DeleteFunc(r.Configs, func(c *configRecord) bool { return c == nil })
	r.Hooks = slices.DeleteFunc(r.Hooks, func(h *hookRecord) bool { return h == nil })
	return r, nil
}

// save keeps the file private: it has copies of agents' settings, which may hold keys.
func (r *record) save() error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return fsx.WriteFile(r.path(), append(data, '\n'), 0o600)
}

// willWrite notes the directories that a file needs, and saves the record.
func (r *record) willWrite(file string) error {
	at := len(r.Dirs)
	for dir := filepath.Dir(file); filepath.IsAbs(dir) && !fsx.Exists(dir); dir = filepath.Dir(dir) {
		r.Dirs = slices.Insert(r.Dirs, at, store.Text(dir))
	}
	return r.save()
}

// tidy saves the record, or once all is taken out removes it and its directories.
func (r *record) tidy() error {
	if len(r.Configs) > 0 || len(r.Hooks) > 0 || !r.Job.IsZero() {
		return r.save()
	}
	for _, dir := range slices.Backward(r.Dirs) {
		if info, err := fsx.Lstat(string(dir)); err == nil && info.IsDir() {
			_ = os.Remove(string(dir)) // One that is in use is not empty.
		}
	}
	return fsx.Unlink(r.path())
}

// checkNotDangling refuses a link that writing would replace.
func checkNotDangling(file string) error {
	if _, err := fsx.Stat(file); fsx.Missing(err) && fsx.Exists(file) {
		return fmt.Errorf("%s is a symlink to a file that is not there: create that file, or remove the link", file)
	}
	return nil
}
