package kind

import "github.com/janitor/janitor/internal/sys/fsx"

// Place is a directory whose changes may call for a sweep. It need not exist yet.
type Place struct {
	Dir string
	// Prefix starts every name that could matter, and Has, if set, picks among those.
	Prefix string
	Has    func(name string) bool
	// Busy says that all sorts of programs write there, as in a temp dir, so
	// that it is too costly to poll.
	Busy bool
	// NamesOnly says that nothing matters but a name that comes or goes.
	NamesOnly bool
	// News says whether a change is worth a sweep. If it is nil, [Change.Usual] does.
	News func(Change) bool
}

// Change compares a watched file with what the last sweep saw of it.
type Change struct {
	Name string
	// Known says that the last sweep saw it, and Reaped that it was gone after that.
	Known, Reaped bool
	Exists        bool
	// Was is zero for an item that is no file, such as a ref.
	Was, Now fsx.Info
}

// Usual reports whether the file has come, gone or become older. So neither a
// sweep's own work nor a heartbeat is news.
func (c Change) Usual() bool {
	switch there := c.Known && !c.Reaped; {
	case c.Exists != there:
		return true
	case !c.Exists || c.Was == fsx.Info{}:
		return false
	}
	return c.Now.ModTime().Before(c.Was.ModTime())
}
