package inuse

import (
	"context"
	"slices"
	"strconv"
	"strings"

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
)

// User is a process or a service that uses something.
type User struct {
	// PID is 0 for a service, whose Name is the path of its file.
	PID  int
	Name string
	How  How
}

func (u User) String() string {
	if u.PID == 0 {
		return "the service " + u.Name
	}
	return "process " + strconv.Itoa(u.PID) + " (" + u.Name + ")"
}

// Users is all who use one thing.
type Users []User

// Reason says why the thing stays. It is empty if there are no users.
func (us Users) Reason() string {
	if len(us) == 0 {
		return ""
	}
	reason := us[0].String() + [...]string{WorksIn: " is working in it", HasOpen: " has it open", HasMapped: " has it mapped", Names: " names it"}[us[0].How]
	if len(us) > 1 {
		reason += " (one of " + strconv.Itoa(len(us)) + " that use it)"
	}
	return reason
}

// Staying leaves out the processes that the same sweep ends first, and
// returns their items too, for [kind.Item.Needs].
func (us Users) Staying(env *kind.Env) (staying Users, needs []*kind.Item) {
	if len(us) == 0 || us[0].PID == 0 {
		return us, nil // A service stays whatever goes.
	}
	going := Going(env)
	for _, u := range us {
		if it := going[u.PID]; it == nil {
			staying = append(staying, u)
		} else if !slices.Contains(needs, it) {
			needs = append(needs, it)
		}
	}
	return staying, needs
}

// Going returns, by pid, the item of each process that the same sweep ends. See [kind.Env.Going].
func Going(env *kind.Env) map[int]*kind.Item {
	byPID := map[int]*kind.Item{}
	for _, it := range env.Going(kind.StageProcesses) {
		for word := range strings.FieldsFuncSeq(it.Details["pids"], func(r rune) bool { return r < '0' || r > '9' }) {
			pid, _ := strconv.Atoi(word)
			byPID[pid] = it
		}
	}
	return byPID
}

// Spare makes each dead item live if its file is in use, and unknown if that
// cannot be told. It reads nothing unless one is dead.
func Spare(ctx context.Context, env *kind.Env, items ...*kind.Item) {
	if !slices.ContainsFunc(items, func(it *kind.Item) bool { return it.Verdict == report.Dead }) {
		return
	}
	look, err := Seen(ctx, env)
	for _, it := range items {
		switch {
		case it.Verdict != report.Dead:
		case err != nil:
			it.Judged(report.Unknown, err.Error())
			it.Severity, it.Fix = "", ""
		default:
			look.File(it.Target, it.File).Spare(env, it)
		}
	}
}

// SpareAll is [Spare] for the items of a scan.
func SpareAll(ctx context.Context, env *kind.Env, items []kind.Item) {
	all := make([]*kind.Item, len(items))
	for i := range items {
		all[i] = &items[i]
	}
	Spare(ctx, env, all...)
}

// Spare makes an item live if any of these stays, and else notes what it needs.
func (us Users) Spare(env *kind.Env, it *kind.Item) {
	if staying, needs := us.Staying(env); len(staying) > 0 {
		it.Judged(report.Live, staying.Reason())
		it.Severity, it.Fix = "", ""
	} else {
		it.Needs = append(it.Needs, needs...)
	}
}
