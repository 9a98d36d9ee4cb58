package kind

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/janitor/janitor/internal/base/human"
)

// Activity is what an orphan has done since the last look at it, or at the first look since it began.
type Activity struct {
	// CPU is its share of one core.
	CPU float64
	// Clients counts the connections to it.
	Clients int
	// Writes is the files that it has open for writing, the fastest growing first.
	Writes []Write
}

// Write is a file that a process writes.
type Write struct {
	Path string
	Size int64
	// Rate is its growth in bytes a second. It is 0 at the first look.
	Rate float64
}

// Doing puts an item's activity and ports into words, the most telling first. name shows a file's path.
func (it *Item) Doing(name func(path string) string) string {
	var parts []string
	a := it.Activity
	if a == nil {
		a = &Activity{}
	} else {
		parts = append(parts, fmt.Sprintf("%.0f%% CPU", 100*a.CPU))
	}
	for _, port := range it.Ports {
		parts = append(parts, "port "+strconv.Itoa(port))
	}
	if a.Clients > 0 {
		parts = append(parts, human.Count(a.Clients, "client"))
	}
	if len(a.Writes) > 0 && a.Writes[0].Size > 0 {
		w := a.Writes[0]
		amount := human.Size(w.Size)
		if w.Rate >= 1 {
			amount += ", +" + human.Size(int64(w.Rate)) + "/s"
		}
		parts = append(parts, "writes "+name(w.Path)+" ("+amount+")")
	}
	return strings.Join(parts, ", ")
}
