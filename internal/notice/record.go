package notice

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/report"
)

// The record is an empty file in the user's store for each cause, as that needs no room on a full disk.
// Its name has the format's version, the cause and a hash, and its mtime is when the cause was last met.
const (
	prefix = "notice-1-"
	// unheard ends the name until an agent has been told.
	unheard = ".unheard"
	// spare is renamed where no inode is free. Its mtime is when the last look began.
	spare = prefix + "spare"
)

// calm is how long a cause must stay away to be news again, so that one which comes and goes is told once.
func calm(name string) time.Duration {
	if strings.HasPrefix(name, prefix+string(report.FullDisk)) {
		return time.Hour
	}
	return human.Day
}

// Record notes all that needs a person now, and returns what is news. What cannot be noted is none: it would be news at every sweep.
func Record(user store.Store, now time.Time, all []report.Notice) (news []report.Notice, failed error) {
	names, failed := fsx.Names(user.Dir)
	if err := fsx.Touch(user.Path(spare)); fsx.Missing(err) {
		_ = create(user.Path(spare)) // The next look tries again.
	}
	met := map[string]bool{spare: true}
	for _, n := range all {
		name := fmt.Sprintf("%s%s-%.8x", prefix, n.Cause, sha256.Sum256([]byte(n.Key)))
		met[name] = true
		isNew, err := note(user, name)
		if isNew {
			news = append(news, n)
		}
		failed = errors.Join(failed, err)
	}
	for _, name := range names {
		if strings.HasPrefix(name, prefix) && !met[strings.TrimSuffix(name, unheard)] && now.Sub(user.Stamped(name)).Abs() > calm(name) {
			failed = errors.Join(failed, fsx.Unlink(user.Path(name)))
		}
	}
	return news, failed
}

func note(user store.Store, name string) (isNew bool, _ error) {
	path := user.Path(name)
	// In this order, as the hook may rename the first to the second meanwhile.
	for _, known := range []string{path + unheard, path} {
		if err := fsx.Touch(known); !fsx.Missing(err) {
			return false, err
		}
	}
	err := create(path + unheard)
	if fsx.Full(err) {
		err = os.Rename(user.Path(spare), path+unheard)
	}
	if errors.Is(err, os.ErrExist) {
		return false, nil // Another sweep has told it.
	}
	return err == nil, err
}

func create(path string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return f.Close()
}

// ForAgent says what the last look met and no agent has heard yet, or "". The text enters an
// agent's context, so it has only counts and our own words. Of two that ask at once, one is told.
func ForAgent(user store.Store) string {
	names, _ := fsx.Names(user.Dir)
	looked := user.Stamped(spare)
	var parts []string
	for _, c := range []struct {
		cause report.Cause
		noun  string
	}{{report.FullDisk, "nearly full disk"}, {report.RunawayFile, "runaway file"}, {report.SpinningOrphan, "spinning orphan"}} {
		count := 0
		for _, name := range names {
			heard, waits := strings.CutSuffix(name, unheard)
			if !waits || !strings.HasPrefix(name, prefix+string(c.cause)) || user.Stamped(name).Before(looked) {
				continue
			}
			if err := os.Rename(user.Path(name), user.Path(heard)); err == nil {
				count++
			}
		}
		if count > 0 {
			parts = append(parts, human.Count(count, c.noun))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return "the last sweep found " + strings.Join(parts, ", ") + ". Tell the user, who can see more with: janitor status"
}
