package proc

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// mount is one line of mountinfo. root is a path from the top of the file system.
type mount struct{ device, root, at string }

// binds needs no right: anyone may read a process's mounts.
func (procfs) binds(uses []Use) ([]Bind, error) {
	table, err := os.ReadFile("/proc/self/mountinfo")
	if err != nil {
		return nil, err
	}
	ours := parseMounts(string(table))
	all := bindsAmong(ours, ours)
	byTable := map[string][]Bind{string(table): nil}
	for _, u := range uses {
		if !u.Elsewhere() && !u.Hidden {
			continue
		}
		table, _ := os.ReadFile(procPath(u.PID, "mountinfo")) // It may have ended.
		binds, known := byTable[string(table)]
		if !known {
			theirs := slices.DeleteFunc(parseMounts(string(table)), func(m mount) bool { return slices.Contains(ours, m) })
			binds = bindsAmong(theirs, ours)
			byTable[string(table)] = binds
		}
		for _, b := range binds {
			all = append(all, Bind{b.Source, b.At, u.PID})
		}
	}
	return all, nil
}

// bindsAmong finds, for each mount, the paths by which our own lead to its root.
func bindsAmong(mounts, ours []mount) (binds []Bind) {
	for _, m := range mounts {
		for _, way := range ours {
			if m != way && m.device == way.device && (way.root == "/" || fsx.Within(m.root, way.root)) {
				binds = append(binds, Bind{Source: filepath.Join(way.at, m.root[len(way.root):]), At: m.at})
			}
		}
	}
	return binds
}

func parseMounts(table string) (all []mount) {
	const deviceAt, rootAt, pointAt = 2, 3, 4
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)
	for line := range strings.Lines(table) {
		if f := strings.Split(line, " "); len(f) > pointAt && strings.HasPrefix(f[rootAt], "/") && !strings.HasSuffix(f[rootAt], "//deleted") {
			all = append(all, mount{f[deviceAt], unescape.Replace(f[rootAt]), unescape.Replace(f[pointAt])})
		}
	}
	return all
}
