package debris

import (
	"path/filepath"
	"slices"
	"strings"
)

// The rules.
const (
	ruleTemp    = "temp-object"
	rulePack    = "indexed-temp-pack"
	ruleLock    = "stranded-lock"
	ruleRefDir  = "empty-ref-dir"
	ruleLoose   = "loose-refs"
	ruleGarbage = "unreachable-objects"
	ruleForUndo = "kept-for-undo"
)

const (
	digits   = "0123456789"
	hexits   = digits + "abcdef"
	capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	alphanum = digits + capitals + "abcdefghijklmnopqrstuvwxyz"
)

func madeOf(s, alphabet string) bool { return s != "" && strings.Trim(s, alphabet) == "" }

// isTemp reports whether git gives this name to an object or a part of a pack
// that it is still writing.
func isTemp(name string) bool {
	if rest, ok := strings.CutPrefix(name, "tmp_"); ok {
		what, random, _ := strings.Cut(rest, "_")
		return slices.Contains([]string{"obj", "pack", "idx", "rev", "bitmap", "mtimes"}, what) && madeOf(random, alphanum)
	}
	// git repack writes .tmp-<pid>-pack-<hash>.<part>.
	rest, ok := strings.CutPrefix(name, ".tmp-")
	pid, rest, _ := strings.Cut(rest, "-pack-")
	hash, part, _ := strings.Cut(rest, ".")
	return ok && madeOf(pid, digits) && madeOf(hash, hexits) &&
		slices.Contains([]string{"pack", "idx", "rev", "bitmap", "mtimes", "promisor"}, part)
}

// isIndexed reports whether a file among the names of objects/pack is part of a pack that has an index.
// git reads every such pack whatever its name, and drops loose objects that it finds in one.
func isIndexed(name string, names []string) bool {
	stem := strings.TrimSuffix(name, filepath.Ext(name))
	return slices.Contains(names, stem+".pack") && slices.Contains(names, stem+".idx")
}

// isGitsLock reports whether a file directly in a git dir is a lock of git's.
// Other tools keep lock files there too, and may mean them to last.
func isGitsLock(name string) bool {
	locked, ok := strings.CutSuffix(name, ".lock")
	return name == "packed-refs.new" || ok && (strings.HasSuffix(locked, "HEAD") && madeOf(locked, capitals+"_") ||
		slices.Contains([]string{"index", "config", "config.worktree", "packed-refs", "shallow", "gc.pid", "gc.log", "AUTO_MERGE", "MERGE_RR", "MERGE_MSG"}, locked))
}

func isLock(name string) bool { return len(name) > len(".lock") && strings.HasSuffix(name, ".lock") }
