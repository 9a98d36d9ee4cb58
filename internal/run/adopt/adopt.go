// Package adopt remembers which run a tmux session or a worktree belongs to.
// The record lies in the user's store and not in the marker, because it must
// outlast the marker: it is what makes the thing dead once the run is gone.
// The package imports only kind, keep, lease, alive, store and helpers.
package adopt

import (
	"errors"
	"fmt"
	"strings"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/keep"
	"github.com/janitor/janitor/internal/run/alive"
	"github.com/janitor/janitor/internal/run/lease"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/report"
)

const formatVersion = 1

// Adoption ties one thing to one run.
type Adoption struct {
	Version int    `json:"version"`
	Kind    string `json:"kind"`
	// Target and Identity are what the kind's Identify returned.
	Target   store.Text `json:"target"`
	Identity store.Text `json:"identity"`
	Run      string     `json:"run"`
	// Repo is the common git dir that has the run.
	Repo store.Text `json:"repo"`
}

func (a Adoption) path(user store.Store) string {
	return user.Path("adopted", a.Kind, store.FileName(string(a.Target+"\x00"+a.Identity))+".json")
}

// Save records an adoption, in place of any earlier one of the same thing.
func (a Adoption) Save(user store.Store) error {
	a.Version = formatVersion
	return fsx.SaveJSON(a.path(user), a)
}

// Forget drops the record of a thing that no longer exists.
func (a Adoption) Forget(user store.Store) error { return fsx.Unlink(a.path(user)) }

// List returns the adoptions of one kind. With an error, there may be more.
func List(user store.Store, kindName string) ([]Adoption, error) {
	names, err := fsx.Names(user.Path("adopted", kindName))
	var all []Adoption
	for _, name := range names {
		if !strings.HasSuffix(name, ".json") {
			continue
		}
		var a Adoption
		if loadErr := fsx.LoadJSON(user.Path("adopted", kindName, name), formatVersion, &a); loadErr == nil {
			all = append(all, a)
		} else if !fsx.Missing(loadErr) {
			err = errors.Join(err, loadErr)
		}
	}
	if err != nil {
		err = fmt.Errorf("cannot tell what runs have adopted: %w", err)
	}
	return all, err
}

// Judge is the verdict on the adopting run. One that has ended or been reaped is dead.
func (a Adoption) Judge(env *kind.Env) lease.Judgement {
	unknown := func(err error) lease.Judgement {
		return lease.Judgement{Verdict: report.Unknown, Reason: fmt.Sprintf("cannot judge run %s: %v", a.Run, err)}
	}
	key, ok := lease.ParseKey(a.Run)
	if !ok {
		return unknown(errors.New("the record of the adoption is damaged"))
	}
	commonDir := string(a.Repo)
	if _, err := fsx.Stat(commonDir); err != nil {
		return unknown(err) // The repository may be on a disk that is not mounted.
	}
	if _, err := lease.List(commonDir); err != nil {
		return unknown(err)
	}
	repo := env.Find(commonDir)
	if repo.Err != nil {
		return unknown(repo.Err)
	}
	j := alive.Judge(env, repo, lease.Read(commonDir, key))
	if j.Verdict == report.Dead {
		switch hold, err := keep.OfTarget(env, repo, key.Path(commonDir), a.Run); {
		case err != nil:
			return unknown(err)
		case hold != nil:
			return lease.Judgement{Verdict: report.Held, Reason: "run " + a.Run + " is kept: " + hold.Why, Due: hold.Until}
		}
	}
	j.Reason = "adopted by run " + a.Run + ": " + j.Reason
	return j
}
