package worktrees

import (
	"errors"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/report"
)

// brokenEntry is an entry that does not say where its worktree is, and so not whose.
func (s *scanner) brokenEntry(l git.Linked) kind.Item {
	it := kind.Item{Rule: ruleEntry, Target: l.GitDir, Judgement: kind.Judgement{Verdict: report.Unknown, Reason: l.Err.Error()}}
	if errors.Is(l.Err, git.ErrNoPath) {
		it.Verdict, it.Severity = report.Foreign, report.Low
		it.Fix = kind.Advice("in its worktree, run", "git", "worktree", "repair").Or(s.byGit("if there is none", "worktree", "prune"))
	}
	return it
}

// readEntry reads the administrative files. Of their times, only those count
// that nothing but work in the worktree changes: git gc rewrites every reflog,
// and git status the index.
func (s *scanner) readEntry(w *worktree) {
	for _, name := range [...]string{"HEAD", "ORIG_HEAD", "COMMIT_EDITMSG", "gitdir"} {
		if info, err := fsx.Lstat(w.GitDir + "/" + name); !fsx.Missing(err) && !w.failed(err) {
			w.sawChange(info.ModTime())
		}
	}
	if info, err := fsx.Lstat(w.GitDir); !w.failed(err) && !info.Mine() {
		w.alien = "it is another user's"
	}
	names, err := fsx.Names(w.GitDir)
	w.failed(err)
	s.readOwner(w)
	slices.Sort(names)
	for _, name := range names {
		w.holdOperation(name)
		switch {
		case name == "modules":
			w.hold("it has submodules, whose repositories would go with it", byHand)
		case strings.HasSuffix(name, ".lock"):
			w.hold("a git has left "+name+" in its entry", kind.Advice("", "janitor", "reap", "git"))
		}
	}
}

// readOwner asks after the agent that the entry names. An agent's lock means nothing once that is gone.
func (s *scanner) readOwner(w *worktree) {
	owners, err := s.env.Owners()
	if err != nil {
		w.failed(err)
		return
	}
	clue := owner.Worktree{GitDir: w.GitDir, Path: w.Path, Keeper: agents.Named(w.tool)}
	w.owner = owners.Of(clue)
	if w.owner.Made && (w.tool == "" || w.tool == configured) && w.owner.Agent != nil {
		w.tool = w.owner.Agent.Name
	}
	if why := lockOf(w.GitDir); clue.LockedByPerson() && why != ourLock {
		w.locked = true
		w.bar(strings.TrimSuffix("it is locked: "+strings.TrimSpace(why), ": "), s.byGit("", "worktree", "unlock", w.Path))
	}
}

// readChoices holds a worktree whose agent has been told to leave its worktrees alone.
func (w *worktree) readChoices() {
	options := w.at.Options
	chosen, err := options.Read(agents.Named(w.at.tool))
	if !w.failed(err) && chosen.NoCleanup != "" {
		w.hold(options.Cleanup+" is false in "+chosen.NoCleanup, kind.Advice("set that to true"))
	}
}

var byHand = &kind.Fix{Text: "look at it, and have git remove it if it is not needed"}

// holdOperation holds the worktree if a file or a ref of its entry stands for an unfinished operation.
func (w *worktree) holdOperation(name string) {
	var operation string
	switch name {
	case "rebase-merge", "rebase-apply":
		operation = "a rebase"
	case "MERGE_HEAD", "MERGE_AUTOSTASH", "NOTES_MERGE_PARTIAL":
		operation = "a merge"
	case "CHERRY_PICK_HEAD", "REVERT_HEAD", "sequencer":
		operation = "a cherry-pick or revert"
	case "BISECT_LOG":
		operation = "a bisect"
	default:
		return
	}
	w.hold(operation+" is in progress", w.byGit("finish or abort it", "status"))
}
