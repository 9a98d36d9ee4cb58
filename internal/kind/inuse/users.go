package inuse

import (
	"context"
	"slices"
	"strconv"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/report"
)

// How is a way to use something. The plainest come first.
type How uint8

// The ways.
const (
	WorksIn How = iota
	HasOpen
	HasMapped
	Names
	Mounts
)

// User is a process, a service or a container that uses something.
type User struct {
	// PID is 0 for a service, whose Name is the path of its file.
	PID  int
	Name string
	How  How
	// Container is the id of a container, which has no PID either.
	Container string
}

func (u User) String() string {
	if u.Container != "" {
		return "the container " + u.Name
	}
	if u.PID == 0 {
		return "the service " + u.Name
	}
	return "process " + strconv.Itoa(u.PID) + " (" + u.Name + ")"
}

// Users is all who use one thing.
type Users []User

// Uses is the users as a plan takes them.
func (us Users) Uses() (uses []kind.Use) {
	for _, u := range us {
		use := kind.Use{Reason: u.String() + [...]string{WorksIn: " is working in it", HasOpen: " has it open", HasMapped: " has it mapped", Names: " names it", Mounts: " mounts it"}[u.How]}
		if u.PID != 0 {
			use.By = kind.Process(u.PID)
		} else if u.Container != "" {
			use.By = kind.Container(u.Container)
		}
		uses = append(uses, use)
	}
	return uses
}

// Note gives each dead item the users of its file, and makes it unknown if those
// cannot be told. It reads nothing unless one is dead.
func Note(ctx context.Context, env *kind.Env, items ...*kind.Item) {
	if !slices.ContainsFunc(items, func(it *kind.Item) bool { return it.Verdict == report.Dead }) {
		return
	}
	look, err := Seen(ctx, env)
	if err == nil {
		err = Sighted(ctx, env)
	}
	for _, it := range items {
		if it.Verdict != report.Dead {
			continue
		}
		if err != nil {
			it.Judgement = kind.Judgement{Verdict: report.Unknown, Reason: err.Error()}
		} else if users := look.File(it.Target, it.File); len(users) > 0 {
			it.UsedBy = users.Uses()
		}
	}
}

// NoteAll is [Note] for the items of a scan.
func NoteAll(ctx context.Context, env *kind.Env, items []kind.Item) {
	all := make([]*kind.Item, len(items))
	for i := range items {
		all[i] = &items[i]
	}
	Note(ctx, env, all...)
}
