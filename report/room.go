package report

import (
	"fmt"

	"github.com/janitor/janitor/internal/base/human"
)

// Disk is how full a file system is.
type Disk struct {
	// Path is where it is mounted.
	Path  string `json:"path"`
	Total int64  `json:"total_bytes"`
	Free  int64  `json:"free_bytes"`
	// TotalInodes is 0 for a disk that has no fixed number of them.
	TotalInodes int64 `json:"total_inodes"`
	FreeInodes  int64 `json:"free_inodes"`
	// MinFree is the bytes that the setting disk.min_free asks for here, or 0.
	MinFree int64 `json:"min_free_bytes,omitempty"`
	// Short says that it has less than that, in bytes or in its share of inodes. With no such setting, it is nearly full.
	Short bool `json:"short"`
}

// Used is the share of its bytes or of its inodes that is taken, whichever is more.
func (d Disk) Used() float64 {
	used := 1 - float64(d.Free)/float64(max(d.Total, 1))
	if d.TotalInodes > 0 {
		used = max(used, 1-float64(d.FreeInodes)/float64(d.TotalInodes))
	}
	return used
}

// Room is what came of making room, or in a dry run what would.
type Room struct {
	// Disk is where that is mounted. It is empty if any disk would do.
	Disk   string `json:"disk,omitempty"`
	Wanted int64  `json:"wanted_bytes"`
	Freed  int64  `json:"freed_bytes"`
	// Dropped is what was deleted from the trash for it, and cannot come back.
	Dropped []Bulk `json:"dropped,omitempty"`
	// Left is the biggest of what stays, if too little was freed.
	Left []Bulk `json:"left,omitempty"`
	// DryRun says that nothing was done.
	DryRun bool `json:"dry_run,omitempty"`
}

// Bulk is an item that takes room.
type Bulk struct {
	Target string `json:"target"`
	Size   int64  `json:"size"`
	Reason string `json:"reason"`
}

// Short reports whether too little was freed.
func (r Room) Short() bool { return r.Freed < r.Wanted }

func (r Room) lines() (lines []string) {
	list := func(title string, all []Bulk) {
		if len(all) > 0 {
			lines = append(lines, title)
		}
		for _, b := range all {
			lines = append(lines, fmt.Sprintf("%10s  %s: %s", human.Size(b.Size), b.Target, b.Reason))
		}
	}
	dropped, made, where := "Dropped for good:", "Made", ""
	if r.DryRun {
		dropped, made = "Would drop for good:", "Would make about"
	}
	if r.Disk != "" {
		where = " on " + r.Disk
	}
	list(dropped, r.Dropped)
	lines = append(lines, fmt.Sprintf("%s %s of room%s, of the %s wanted.", made, human.Size(r.Freed), where, human.Size(r.Wanted)))
	list("The biggest of what is left:", r.Left)
	return lines
}
