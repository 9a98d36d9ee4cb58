// Package cursorfile owns the files of wait cursors: the grammar of their names,
// their content, and the locks that show who waits on them. It imports only fsx.
package cursorfile

import (
	"strconv"
	"strings"
)

const (
	// Prefix starts the name of every cursor.
	Prefix = "egg-wait-cursor-"
	// DirVariable names the directory of cursors.
	DirVariable = "EGG_WAIT_CURSOR_DIR"
	// HashDigits is the length of the hash that ends a cursor's name.
	HashDigits = 12
	// MaxName leaves room for a temp file's suffix in the 255 bytes of a file name.
	MaxName = 240

	tempInfix = ".tmp."
)

// Name is the name of a cursor, or of the temp file of one.
type Name struct {
	Pipeline, Role, Hash string
	// Writer is the pid in a temp file's name, and 0 for a cursor.
	Writer int
}

// ParseName reads a file's name from the right, because pipelines have hyphens
// and roles, by custom, do not. Its strings share the memory of name.
func ParseName(name string) (Name, bool) {
	rest, ok := strings.CutPrefix(name, Prefix)
	if !ok {
		return Name{}, false
	}
	ids, tail := cutLast(rest)
	var n Name
	hash, pid, isTemp := strings.Cut(tail, tempInfix)
	if isTemp {
		writer, err := strconv.ParseUint(pid, 10, 31)
		if err != nil || pid[0] == '0' {
			return Name{}, false
		}
		n.Writer = int(writer)
	}
	n.Hash = hash
	n.Pipeline, n.Role = cutLast(ids)
	if len(hash) != HashDigits || strings.Trim(hash, "0123456789abcdef") != "" || !SafeID(n.Pipeline) || !SafeID(n.Role) {
		return Name{}, false
	}
	return n, true
}

func cutLast(s string) (before, after string) {
	i := strings.LastIndexByte(s, '-')
	return s[:max(i, 0)], s[i+1:]
}

// String is the file's name.
func (n Name) String() string {
	name := Prefix + n.Pipeline + "-" + n.Role + "-" + n.Hash
	if n.Writer != 0 {
		return tempName(name, n.Writer)
	}
	return name
}

func tempName(cursor string, writer int) string { return cursor + tempInfix + strconv.Itoa(writer) }

// SafeID reports whether id may be a pipeline or a role.
func SafeID(id string) bool {
	return id != "" && !strings.ContainsFunc(id, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '.' && r != '-'
	})
}
