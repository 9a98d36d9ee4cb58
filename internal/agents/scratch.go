package agents

import (
	"slices"
)

// Scratch is one shape of the files that an agent keeps.
type Scratch struct {
	// Rule names it in reports.
	Rule string
	// It lies in each temp dir if Temp is set, and in Dir. With neither, it lies in the agent's [Agent.Dir].
	Temp bool
	Dir  Dir
	// Shape has a regular expression for each name in its path, where {uid} stands for the
	// user's id. The group in the last, if there is one, is its owner's id or its version.
	Shape string
	Form  Form
	Owner OwnedBy
	// Proof is the file in a tree that is locked, or that names a directory: under core.worktree if it is git's
	// config, and under WorkspacePath if it is a plist.
	Proof string
	// Link leads to the version in use, and Lock is a file that an installer holds an flock on.
	// Each is relative to where the shape begins, unless it starts with "~/".
	Link, Lock string
	// Spent says that nobody reads it again once it is out of use, so that it has the short limit.
	Spent bool
	// Fetched says that the repositories in it are its tool's downloads, and nobody's work.
	Fetched bool
}

// Form is what sort of file something is.
type Form int

// The forms.
const (
	File Form = iota
	Tree
	Socket
)

// OwnedBy says whose life scratch shares.
type OwnedBy int

// The owners.
const (
	ByUser      OwnedBy = iota // it is no scratch: it is measured, and never reaped
	ByNobody                   // only its age and its use count
	BySession                  // the session in its name
	ByPID                      // the process in its name
	ByRecord                   // the same, and it is the evidence about what that process left running
	ByClient                   // any client that was running when it was written
	ByLock                     // whoever holds an flock on its Proof
	ByDirectory                // the directory that its Proof names
	ByWorktree                 // the same, but it is scratch only if that was in an agent's worktree which is gone
	ByLink                     // the version in its name is needed unless its Link leads to a later one
	ByClaim                    // the session whose own command made it
)

// Parts of shapes of scratch.
const (
	uuidGroup = `([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})`
	pidGroup  = `([1-9][0-9]{0,8})`
	// versionGroup is the part of a version that says which of two is the later.
	versionGroup = `([0-9]{1,9}\.[0-9]{1,9}\.[0-9]{1,9})`
	// slug is an absolute path with dashes for its slashes.
	slug = `-.*`
)

// Bases returns the directories that the scratch may lie in.
func (a *Agent) Bases(s Scratch, temps []string) []string {
	if s.Temp {
		return slices.Concat(temps, s.Dir.Paths())
	} else if s.Dir != (Dir{}) {
		return s.Dir.Paths()
	}
	return a.Dir.Paths()
}
