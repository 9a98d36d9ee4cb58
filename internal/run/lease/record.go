package lease

import (
	"bytes"
	"fmt"
	"path/filepath"

	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/proc"
)

const (
	formatVersion = 1
	// maxSize is some hundred times what janitor writes.
	maxSize = 64 << 10
)

// Record is what a marker says. A shell's marker is empty and says nothing.
//
// On disk it is lines of JSON, and the last one counts. A change appends a
// line, since replacing the file would shed the flock that keeps a run alive.
type Record struct {
	Version int    `json:"version"`
	Diff    string `json:"diff,omitempty"`
	HeadSHA string `json:"head_sha,omitempty"`
	BaseSHA string `json:"base_sha,omitempty"`
	// Owner is the process that the run lives and dies with.
	Owner *proc.Identity `json:"owner,omitempty"`
	// Session is the agent session that began the run.
	Session string `json:"session,omitempty"`
	// OwnerIsAgent says that the owner is that session's process, named by its hook.
	OwnerIsAgent bool `json:"owner_is_agent,omitempty"`
	// Released says that the session has ended.
	Released bool `json:"released,omitempty"`
}

func parseRecord(data []byte, key Key) (Record, error) {
	var r Record
	for line := range bytes.Lines(fsx.CleanText(data)) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		r = Record{}
		if err := fsx.Decode(line, formatVersion, &r); err != nil {
			return Record{}, err
		}
	}
	// A marker must not be able to aim a sweep at any other file.
	if r.Diff != "" && (!filepath.IsAbs(r.Diff) || filepath.Clean(r.Diff) != r.Diff || filepath.Base(r.Diff) != key.DiffName()) {
		return Record{}, fmt.Errorf("damaged: %q is not this run's diff", r.Diff)
	}
	if o := r.Owner; o != nil && (o.PID <= 0 || o.Start == 0 || o.Boot == "") {
		return Record{}, fmt.Errorf("damaged: the owner %d is incomplete", o.PID)
	}
	r.OwnerIsAgent = r.OwnerIsAgent && r.Owner != nil
	return r, nil
}
