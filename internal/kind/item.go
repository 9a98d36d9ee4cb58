package kind

import (
	"slices"
	"strconv"
	"time"

	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/report"
)

// Item is one thing with its kind's judgement of it, or, with no verdict, a piece of advice.
//
// A kind sets Rule, Target, Verdict and Reason from the item's own evidence, and says how it
// relates to others. What its users, its contents and holds mean for it is for the package plan to say.
// The ID follows the Rule, so the rule should name what the item is and not its present state.
type Item struct {
	// Kind and In, the repository whose scan found it, are set by the sweep.
	Kind *Kind
	In   *Repo
	// Target names it to people. ID is needed only if several items can have one rule and target.
	Rule, Target, ID string
	// Names is the other targets by which a command may name it.
	Names []string
	Judgement
	Owner owner.Ref
	Cost  Cost
	// Age is the number of seconds since the last sign of life.
	Age int64
	// Command and Dir say what runs, and where.
	Command, Dir string
	// Ports is the TCP ports that it listens on, in order.
	Ports []int
	// Activity is what it is doing, if it runs on without its owner. Otherwise it is nil.
	Activity *Activity
	// Details is further evidence for the report. Nothing decides by it.
	Details map[string]string

	// Path is where it lies, with no symlink on the way. What contains what follows from paths.
	Path string
	// Provides is what goes with it. It lies in an item that provides the first of these and more.
	Provides []Resource
	// Shares is what goes with the last of the items that share it.
	Shares []Resource
	// UsedBy is who uses it. A kind need look only if the item would otherwise be dead.
	UsedBy []Use
	// Serves is what it is there for. It goes only if that goes in the same sweep, at whatever stage.
	Serves []Use
	// Aliases, if set, returns other names under which it may have been kept: those that it
	// is known to have had, and those that it may have had.
	Aliases func() (known, guessed []string)

	// Home is the repository that the item belongs to, whose store journals it.
	// The sweep sets it for the items of ScanRepo. Nil means the user's store.
	Home *Repo
	// Config holds for the item. Unless the kind sets it, it is that of its home; see [Env.ConfigAt].
	Config *config.Config
	// Remover reaps the item if it is dead. Without one it is only reported.
	Remover *Remover
	// File is the file that was judged. Only that very file, unchanged, is removed.
	File fsx.Info
	// OID is the object that was judged. A ref is deleted only while it has this value.
	OID string
	// Stamp is whatever else tells what was judged from a later thing of its name.
	Stamp string
	// Data is the rest of what the remover needs. It is journaled for undo.
	Data Payload
	// Slot is the item's number in the journal, set by the sweep.
	Slot int
	// Part says that it has no life apart from an item that it lies in: it goes with that one, unless it is kept or used.
	Part bool
	// Loses names the kind of what is in it and is deleted for good, though the item itself can come back.
	Loses string
	// Offered says that it is a person's own, and so foreign, but looks finished. It is set only for [Request.Offering].
	Offered bool
	// Started says that it runs by a command of its session, which may end it. An agent's MCP server does not.
	Started bool
	// Unleased says that a restored item would be judged dead again at once,
	// so undo must put a hold on it for a while.
	Unleased bool
	// Certain says, in an undo, that the sweep is known to have removed the item.
	// So if the trash does not have it, it is lost.
	Certain bool
	// Work says that the item holds someone's unsaved work, so that its trash never expires.
	Work bool

	outcome *Outcome
}

// Key tells an item from all others, also in a later scan.
type Key struct {
	Kind   *Kind
	In     *Repo
	Target string
}

// Key returns the item's key.
func (it *Item) Key() Key { return Key{it.Kind, it.In, it.Target} }

// Judgement is a verdict and its reason. Severity, Effort and Fix may be left out, for the verdict's usual ones.
// A live or foreign item is reported only on request, unless its severity is above info.
type Judgement struct {
	Verdict  report.Verdict
	Reason   string
	Severity report.Severity
	Effort   report.Effort
	Fix      *Fix
	// Due is when, in Unix seconds, a live item's lease runs out; 0 if never.
	Due int64
}

// Judged sets the verdict and its reason.
func (j *Judgement) Judged(v report.Verdict, reason string) { j.Verdict, j.Reason = v, reason }

// SetDue notes when the lease runs out.
func (j *Judgement) SetDue(due time.Time) {
	j.Due = 0
	if !due.IsZero() {
		j.Due = due.Unix() + 1
	}
}

// Waits reports whether only the clock keeps the item alive.
func (j *Judgement) Waits() bool { return j.Verdict == report.Live && j.Due > 0 }

// Cost is the bytes that an item takes. Disk and memory are never added.
type Cost struct {
	// Disk is what its removal frees, or moves to the trash.
	Disk int64
	// Objects is the disk of git's objects that only it keeps, which only a later git gc frees.
	Objects int64
	Memory  int64
}

// Stored is all the disk that it takes.
func (c Cost) Stored() int64 { return c.Disk + c.Objects }

// Less is the cost without a part of it.
func (c Cost) Less(part Cost) Cost {
	return Cost{max(c.Disk-part.Disk, 0), max(c.Objects-part.Objects, 0), max(c.Memory-part.Memory, 0)}
}

// Resource names something that an item provides, and by which it can use others.
type Resource string

// Process is a running process.
func Process(pid int) Resource { return Resource("process " + strconv.Itoa(pid)) }

// Container is a container of any engine.
func Container(id string) Resource { return Resource("container " + id) }

// Checkout is what the worktree at path has checked out.
func Checkout(path string) Resource { return Resource("checkout " + path) }

// Use is one user of an item.
type Use struct {
	// By is empty for a user that no sweep can remove.
	By Resource
	// Reason is why the item stays if the user does.
	Reason string
}

// Payload is a pointer to a struct of a remover's own, which the journal keeps
// as JSON. A name from outside goes in a field of type store.Text.
type Payload interface {
	// Check refuses what a damaged journal gave.
	Check() error
}

// SetFile notes the file that the item is, with its cost and age. One that has another name frees nothing.
func (it *Item) SetFile(info fsx.Info, now time.Time) {
	it.File = info
	it.SetAge(info.ModTime(), now)
	if info.IsRegular() && !info.Linked {
		it.Cost.Disk = info.Size
	}
}

// SetAge notes the last sign of life.
func (it *Item) SetAge(last, now time.Time) { it.Age = int64(max(now.Sub(last), 0) / time.Second) }

// Repo is the common git dir of the item's home, or "".
func (it *Item) Repo() string {
	if it.Home == nil {
		return ""
	}
	return it.Home.Git.CommonDir
}

// Reapable reports whether a sweep has a way to remove the item.
func (it *Item) Reapable() bool {
	return !it.Kind.NeverSwept && slices.Contains(it.Kind.Removers, it.Remover)
}

// Anchor reports whether the item protects the others of its run, and stands for them
// all. It goes last, only when they are gone, and it comes back first.
func (it *Item) Anchor() bool { return it.Remover != nil && it.Remover.Stage == StageAnchors }

// Final reports whether its removal cannot be undone.
func (it *Item) Final() bool {
	return it.Remover != nil && (it.Remover.Kills || it.Remover.Final != "")
}
