package ledger

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// State is how far a request has come.
type State string

// The states.
const (
	Pending  State = "pending"
	Approved State = "approved"
	Denied   State = "denied"
)

// Request asks for one file beyond the plan.
type Request struct {
	ID string `json:"id"`
	Key
	Reason string    `json:"reason"`
	State  State     `json:"state"`
	Time   time.Time `json:"time"`
}

type requestFile struct {
	Version  int       `json:"version"`
	Requests []Request `json:"requests"`
}

func (l Ledger) requestPath() string { return l.store.Path(dir, "requests.json") }

// Requests returns every request, oldest first.
func (l Ledger) Requests() ([]Request, error) {
	var file requestFile
	if err := fsx.LoadJSON(l.requestPath(), formatVersion, &file); err != nil && !fsx.Missing(err) {
		return nil, fmt.Errorf("cannot read the scope requests: %w. Removing that file forgets every request and approval", err)
	}
	return file.Requests, nil
}

func (l Ledger) changeRequests(ctx context.Context, change func(*requestFile) (Request, error)) (Request, error) {
	lock, err := l.lock(ctx)
	if err != nil {
		return Request{}, err
	}
	defer lock.Release()
	file := requestFile{Version: formatVersion}
	if file.Requests, err = l.Requests(); err != nil {
		return Request{}, err
	}
	r, err := change(&file)
	if err != nil {
		return Request{}, err
	}
	return r, fsx.SaveJSON(l.requestPath(), file)
}

// Ask files a request, or returns the one for that file that is pending or approved.
func (l Ledger) Ask(ctx context.Context, key Key, reason string) (Request, error) {
	return l.changeRequests(ctx, func(file *requestFile) (Request, error) {
		if i := slices.IndexFunc(file.Requests, func(r Request) bool { return r.Key == key && r.State != Denied }); i >= 0 {
			return file.Requests[i], nil
		}
		r := Request{"req-" + strings.ToLower(rand.Text()[:8]), key, reason, Pending, time.Now().UTC().Truncate(time.Second)}
		file.Requests = append(file.Requests, r)
		return r, nil
	})
}

// Decide approves or denies a request. Denying takes an approval back, and is final.
func (l Ledger) Decide(ctx context.Context, id string, state State) (Request, error) {
	return l.changeRequests(ctx, func(file *requestFile) (Request, error) {
		i := slices.IndexFunc(file.Requests, func(r Request) bool { return r.ID == id })
		switch {
		case i < 0:
			return Request{}, fault.Negative("there is no request %q in this repository: see janitor audit scope", id)
		case file.Requests[i].State == Denied && state == Approved:
			return Request{}, fault.Negative("%s has been denied: make a new request with janitor scope request", id)
		}
		file.Requests[i].State = state
		return file.Requests[i], nil
	})
}
