// Package keep says whether the user has kept an item, by the setting or by the command.
// Keeping a path keeps what is inside it and what holds it, and keeping a repository all that is its.
// It imports only kind, config, store, sys and helpers.
package keep

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/git"
)

// Of returns the hold on an item, or nil. Whatever removes anything asks here. With an error, it may be kept.
func Of(env *kind.Env, it *kind.Item) (*kind.Hold, error) {
	s := subject{env: env, Item: it}
	for _, entry := range env.ConfigOf(it).Keep {
		switch name, err := s.bySetting(entry); {
		case err != nil:
			return nil, fmt.Errorf("cannot tell whether the setting keep covers something in %s: %w", it.Target, err)
		case name != "":
			fix := kind.Advice("take " + strconv.Quote(entry) + " out of the setting keep")
			return &kind.Hold{Name: name, Why: s.about(name, "the setting keep covers"), Fix: fix, Inside: s.contains(name)}, nil
		}
	}
	var found *kind.Hold
	for _, st := range s.stores() {
		holds, err := kind.Once(env, st, func() (store.Holds, error) { return st.Holds(env.Now) })
		if err != nil {
			return nil, err
		}
		for name, h := range s.byCommand(st, holds) {
			// The user's own hold outranks the lease that undo gave.
			if found == nil || found.Restored {
				found = s.describe(name, h)
			}
		}
	}
	return found, nil
}

// OfTarget is [Of] for a ref or a file of a run.
func OfTarget(env *kind.Env, repo *kind.Repo, target, run string) (*kind.Hold, error) {
	return Of(env, &kind.Item{Target: target, Owner: owner.Ref{Run: run}, Home: repo})
}

// subject is an item while holds are matched against it.
type subject struct {
	*kind.Item
	env *kind.Env
	// known and guessed are its aliases, once they have been read.
	known, guessed []string
	aliasesRead    bool
}

// names is all that the item is or was called.
func (s *subject) names() []string {
	if s.Aliases != nil && !s.aliasesRead {
		s.known, s.guessed = s.Aliases()
		s.aliasesRead = true
	}
	names := append([]string{s.Owner.Run, s.Target, s.Path}, s.known...)
	return slices.Compact(slices.DeleteFunc(names, func(name string) bool { return name == "" }))
}

// session is the name under which the item's session is kept, or "".
func (s *subject) session() string {
	if s.Owner.Session == "" {
		return ""
	}
	return kind.SessionPrefix + s.Owner.Session
}

// main is the directory of the item's repository, or "".
func (s *subject) main() string {
	if s.Home == nil {
		return ""
	}
	return git.MainDir(s.Repo())
}

// around is the directories whose keeping keeps the item: those that it lies in, and its repository's.
func (s *subject) around() (dirs []string) {
	for _, dir := range slices.Compact([]string{filepath.Dir(s.Target), filepath.Dir(s.Path), s.main()}) {
		for ; filepath.IsAbs(dir) && dir != "/"; dir = filepath.Dir(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func (s *subject) isTree() bool { return s.Path != "" && !s.File.IsRegular() }

func (s *subject) contains(name string) bool {
	return s.isTree() && name != s.Target && strings.HasPrefix(name, s.Path+"/")
}

// about says how the item stands to the name that is held.
func (s *subject) about(name, held string) string {
	switch {
	case name == s.Owner.Run || name == s.Target || name == s.Path:
		return held + " it"
	case s.contains(name):
		return held + " " + name + ", which is in it"
	}
	return held + " " + name
}
