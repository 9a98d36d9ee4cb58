package proc

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// Children returns the children of a process that can be read.
func Children(pid int) (children []Process) {
	threads, _ := fsx.Names(procPath(pid, "task"))
	listed := false
	for _, thread := range threads {
		list, err := readFile(procPath(pid, "task/"+thread+"/children"))
		listed = listed || err == nil
		for word := range strings.FieldsSeq(string(list)) {
			child, _ := strconv.Atoi(word)
			if p, err := Find(child); err == nil && p.Parent == pid {
				children = append(children, p)
			}
		}
	}
	if listed {
		return children
	}
	all, _ := readProcesses(context.Background()) // Some kernels keep no such lists.
	return slices.DeleteFunc(all, func(p Process) bool { return p.Parent != pid })
}
