package debris

import (
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/report"
)

// finder collects one repository's debris, judged by its age alone.
type finder struct {
	env    *kind.Env
	grace  *settings
	common dirtree.Node
	items  []kind.Item
	// loose counts the refs that git could pack.
	loose int
	err   error
}

func newFinder(env *kind.Env, repo *kind.Repo) (*finder, error) {
	common, err := dirtree.Lstat(repo.Git.CommonDir)
	return &finder{env: env, grace: section.In(repo.Config), common: common}, err
}

// note keeps an error. Something that has vanished meanwhile is none.
func (f *finder) note(err error) {
	if err != nil && !fsx.Missing(err) {
		f.err = errors.Join(f.err, err)
	}
}

// owns reports whether dir is a real directory of this repository. Through a
// symlink or a mount it may be shared with another, where a git is at work.
func (f *finder) owns(dir string) bool {
	n, err := dirtree.Lstat(dir)
	f.note(err)
	return err == nil && n.IsDir() && n.SameMount(f.common)
}

// names lists dir, if it is this repository's.
func (f *finder) names(dir string) []string {
	if !f.owns(dir) {
		return nil
	}
	names, err := fsx.Names(dir)
	f.note(err)
	return names
}

// files adds the named files of dir that have a shape, and returns them.
func (f *finder) files(dir string, names []string, shaped func(string) bool, rule, what string, grace time.Duration) []kind.Item {
	start := len(f.items)
	f.items = f.env.AppendFiles(f.items, dir, slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !shaped(name) }))
	added := f.items[start:]
	for i := range added {
		it := &added[i]
		if it.Rule, it.Remover = rule, remove.File; it.Verdict == "" {
			verdict, reason := kind.JudgeFile(it.File, f.env.Limit(it.Target, grace), f.env.Now)
			it.Judged(verdict, what+": "+reason)
		}
		if it.Verdict == report.Live {
			it.SetDue(it.File.ModTime().Add(grace))
		}
	}
	return added
}

func (f *finder) temps(dir string, names []string) {
	f.files(dir, names, isTemp, ruleTemp, "a temp file of git's", f.grace.TempGrace.Duration)
}

// packs is temps for objects/pack. A pack that git reads has no remover, so that not even force takes it.
func (f *finder) packs(dir string, names []string) {
	var unread, indexed []string
	for _, name := range names {
		switch {
		case !isTemp(name):
		case isIndexed(name, names):
			indexed = append(indexed, name)
		default:
			unread = append(unread, name)
		}
	}
	f.temps(dir, unread)
	held := f.env.AppendFiles(nil, dir, indexed)
	for i := range held {
		it := &held[i]
		it.Rule = rulePack
		it.Judged(report.Held, "it is part of a pack that has an index, so git reads it, and it may have the only copy of some history")
		it.Fix = kind.Advice("", "git", "-C", git.MainDir(strings.TrimSuffix(dir, "/objects/pack")), "gc")
	}
	f.items = append(f.items, held...)
}

func (f *finder) locks(dir string, names []string, shaped func(string) bool) {
	f.files(dir, names, shaped, ruleLock, "a lock file of git's", f.grace.LockGrace.Duration)
}

func (f *finder) namedLock(dir string, names []string, lock string) {
	f.locks(dir, names, func(name string) bool { return name == lock })
}

func (f *finder) objects(dir string) {
	names := f.names(dir)
	f.temps(dir, names)
	f.namedLock(dir, names, "maintenance.lock")
	for _, name := range names {
		switch sub := dir + "/" + name; {
		case len(name) == 2 && madeOf(name, hexits):
			f.temps(sub, f.names(sub))
		case name == "pack":
			packs := f.names(sub)
			f.packs(sub, packs)
			f.namedLock(sub, packs, "multi-pack-index.lock")
		case name == "info" && f.owns(sub):
			f.namedLock(sub, f.names(sub), "commit-graph.lock")
			f.namedLock(sub+"/commit-graphs", f.names(sub+"/commit-graphs"), "commit-graph-chain.lock")
		}
	}
}

// gitDir looks through the common git dir, or that of a linked worktree.
func (f *finder) gitDir(dir string) {
	names := f.names(dir)
	f.locks(dir, names, isGitsLock)
	others := f.files(dir, names, func(name string) bool { return isLock(name) && !isGitsLock(name) }, ruleLock, "another tool's lock file", 0)
	for i := range others {
		if it := &others[i]; !f.env.Forces(it.Target) {
			it.Judged(report.Foreign, "git has no lock of this name")
			it.Due = 0
		}
	}
	for _, name := range names {
		switch sub := dir + "/" + name; name {
		case "reftable":
			f.locks(sub, f.names(sub), isLock)
		case "logs", "refs":
			f.refs(sub, name)
		}
	}
}

// refs adds the locks and the empty directories below path, which git knows as
// name. If path itself holds nothing but directories and may go, it is returned
// instead, so that a whole empty tree is one item: removing only its leaves
// would touch their parents, and start a new grace period for each level.
func (f *finder) refs(path, name string) *hollow {
	if !f.owns(path) {
		return nil
	}
	entries, err := os.ReadDir(path)
	f.note(err)
	var (
		files []string
		empty []*hollow
	)
	for _, e := range entries {
		if !e.IsDir() {
			files = append(files, e.Name())
		} else if h := f.refs(path+"/"+e.Name(), name+"/"+e.Name()); h != nil {
			empty = append(empty, h)
		}
	}
	f.locks(path, files, isLock)
	if packable(name) {
		f.loose += len(slices.DeleteFunc(files, isLock))
	}
	if err == nil && len(empty) == len(entries) && strings.HasPrefix(name, "refs/") &&
		name != "refs/heads" && name != "refs/tags" && name != "refs/remotes" {
		if h := f.hollow(path, empty); h != nil {
			return h
		}
	}
	for _, h := range empty {
		f.items = append(f.items, h.item(f.env.Limit(h.path, f.grace.RefDirGrace.Duration), f.env.Now))
	}
	return nil
}
