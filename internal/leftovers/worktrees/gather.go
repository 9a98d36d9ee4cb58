package worktrees

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/report"
)

// worktree is one linked worktree while its evidence is gathered.
type worktree struct {
	git.Linked
	evidence
	head    head
	survey  dirtree.Survey
	missing bool
}

func (w *worktree) hold(reason, fix string) { w.holds = append(w.holds, obstacle{reason, fix}) }

// failed notes the first thing that could not be read.
func (w *worktree) failed(err error) bool {
	if err != nil && w.err == nil {
		w.err = fmt.Errorf("cannot judge %s: %w", w.Path, err)
	}
	return err != nil
}

// gitHere is the start of a git command for the user to run in the worktree.
func (w *worktree) gitHere() string { return "git -C " + human.Quote(w.Path) }

func (s *scanner) gitInRepo() string { return "git -C " + human.Quote(s.repo.Git.Dir()) }

// item judges one entry. Git is asked about its files only if all else says that it is dead.
func (s *scanner) item(ctx context.Context, l git.Linked) kind.Item {
	if l.Err != nil {
		return s.brokenEntry(l)
	}
	w := &worktree{Linked: l, head: s.history.heads[l.Name()]}
	it := kind.Item{Finding: report.Finding{Rule: ruleWorktree, Target: l.Path}, Remover: wholeRemover, OID: w.head.commit}
	at := s.places.of(l.Path)
	w.tool, w.limit = at.tool, section.In(s.repo.Config).Idle.Duration
	if at.Scratch {
		w.limit = section.In(s.repo.Config).ScratchIdle.Duration
	}
	w.limit = s.env.IdleLimit(l.Path, w.limit)
	if s.env.Forces(l.Path) {
		w.tool = cmp.Or(w.tool, "forced")
	}
	runKey := s.adoption(w)
	w.readEntry()
	info, err := fsx.Lstat(l.Path)
	switch {
	case fsx.Missing(err):
		w.missing, it.Rule, it.Remover = true, ruleEntry, entryRemover
		s.proveGone(w, at)
	case w.failed(err):
	case !info.IsDir():
		w.alien = "something that is not a directory is in its place"
	case w.tool == "" && w.run == nil && s.env.Reaping:
	default:
		s.readTree(ctx, w, info)
	}
	w.failed(w.head.err)
	if at.sharedWith != "" && w.run == nil {
		w.alien = cmp.Or(w.alien, "it is where "+at.sharedWith+" keeps worktrees, but people keep their own there too")
	}

	j := judge(w.evidence, s.env.Now)
	if j.verdict == report.Dead {
		w.findUnsaved(ctx, section.In(s.repo.Config).Rebuildable)
		s.history.findUnshared(ctx, w)
		entryPrint, err := printOf(ctx, l.GitDir)
		w.failed(err)
		it.Data = &data{
			Path: store.Text(l.Path), Entry: store.Text(l.Name()), Branch: store.Text(w.head.branch), Mode: modeText(info),
			Print: printText(w.survey), EntryPrint: entryPrint, Last: w.last,
		}
		j = judge(w.evidence, s.env.Now)
	}
	s.describe(&it, w, j, runKey)
	return it
}

func (s *scanner) describe(it *kind.Item, w *worktree, j judgement, runKey string) {
	it.Judged(j.verdict, j.reason)
	it.Fix, it.Size, it.Owner = j.fix, w.survey.Size, w.tool
	if it.SetDue(j.due); !w.last.IsZero() {
		it.SetAge(w.last, s.env.Now)
	}
	it.Details = map[string]string{"entry": w.GitDir, "tool": cmp.Or(w.tool, "none"), "branch": w.head.label(), "branch_state": string(w.head.state)}
	if runKey != "" {
		it.Details["adopted_by"] = runKey
	}
	about := w.head.label() + ", " + string(w.head.state)
	if w.tool != "" {
		about = w.tool + ", " + about
	}
	if j.verdict != report.Unknown {
		it.Reason += " [" + about + "]"
	}
	if !w.missing || j.verdict == report.Unknown {
		return
	}
	if it.Reason = "its directory is missing; " + it.Reason; j.verdict == report.Foreign {
		it.Severity, it.Fix = report.Low, s.pruneAdvice(w.Path)
	}
}

func (s *scanner) pruneAdvice(path string) string {
	return "if it is gone for good: " + s.gitInRepo() + " worktree remove " + human.Quote(path)
}

// brokenEntry is an entry that does not say where its worktree is, and so not whose.
func (s *scanner) brokenEntry(l git.Linked) kind.Item {
	it := kind.Item{Finding: report.Finding{Rule: ruleEntry, Target: l.GitDir, Verdict: report.Unknown, Reason: l.Err.Error()}}
	if errors.Is(l.Err, git.ErrNoPath) {
		it.Verdict, it.Severity = report.Foreign, report.Low
		it.Fix = "run git worktree repair in its worktree, or if there is none: " + s.gitInRepo() + " worktree prune"
	}
	return it
}

// readEntry reads the administrative files. Of their times, only those count
// that nothing but work in the worktree changes: git gc rewrites every reflog,
// and merely reading a split index touches its shared part.
func (w *worktree) readEntry() {
	for _, name := range [...]string{"HEAD", "index", "gitdir"} {
		if info, err := fsx.Lstat(w.GitDir + "/" + name); !fsx.Missing(err) && !w.failed(err) {
			w.sawChange(info.ModTime())
		}
	}
	if info, err := fsx.Lstat(w.GitDir); !w.failed(err) && !info.Mine() {
		w.alien = "it is another user's"
	}
	names, err := fsx.Names(w.GitDir)
	w.failed(err)
	for _, name := range names {
		switch operation := operationOf(name); {
		case name == "locked":
			why, _ := fsx.ReadFile(w.GitDir+"/locked", 4<<10) // The reason is a courtesy.
			w.holds = append([]obstacle{{
				strings.TrimSuffix("it is locked: "+strings.TrimSpace(string(why)), ": "), "git worktree unlock " + human.Quote(w.Path),
			}}, w.holds...)
		case operation != "":
			w.hold(operation+" is in progress", "finish or abort it: "+w.gitHere()+" status")
		case name == "modules":
			w.hold("it has submodules, whose repositories would go with it", byHand)
		case strings.HasSuffix(name, ".lock"):
			w.hold("a git has left "+name+" in its entry", "janitor reap git")
		}
	}
}

const byHand = "look at it, and remove it with git worktree remove if it is not needed"

// operationOf names the unfinished operation that a file in a git dir stands for.
func operationOf(name string) string {
	switch name {
	case "rebase-merge", "rebase-apply":
		return "a rebase"
	case "MERGE_HEAD", "MERGE_AUTOSTASH", "NOTES_MERGE_PARTIAL":
		return "a merge"
	case "CHERRY_PICK_HEAD", "REVERT_HEAD", "sequencer":
		return "a cherry-pick or revert"
	case "BISECT_LOG":
		return "a bisect"
	}
	return ""
}

func (w *worktree) sawChange(at time.Time) {
	if at.After(w.last) {
		w.last = at
	}
}

// readTree reads all that the worktree's directory says without git.
func (s *scanner) readTree(ctx context.Context, w *worktree, top fsx.Info) {
	if !top.Mine() {
		w.alien = "it is another user's"
	}
	switch link, err := fsx.Lstat(w.Path + "/.git"); {
	case fsx.Missing(err):
		w.hold("it has no .git file: its disk may not be mounted", "mount it, or run "+s.gitInRepo()+" worktree repair")
	case w.failed(err):
	default:
		found, err := git.Locate(w.Path)
		if !w.failed(err) && (!link.IsRegular() || found.GitDir != w.GitDir) {
			w.alien = "its directory belongs to another repository or entry now"
		}
	}
	var err error
	w.survey, w.user, err = s.users.survey(ctx, w.Path, func(size int64) {
		s.env.Progress("Sizing " + filepath.Base(w.Path) + ": " + human.Size(size))
	})
	w.failed(err)
	w.failed(s.users.err)
	w.sawChange(w.survey.Newest)
	for _, repo := range s.env.Repos {
		if fsx.Within(repo.Git.Dir(), w.Path) || fsx.Within(repo.Git.CommonDir, w.Path) {
			w.user = "janitor itself"
		}
	}
	if fsx.Within(s.env.User.Dir, w.Path) {
		w.user = "janitor itself"
	}
	mounted, err := isMountPoint(w.Path)
	if w.failed(err); mounted {
		w.survey.Mount = w.Path
	}
	w.holds = append(w.holds, treeObstacles(w.survey)...)
}

func isMountPoint(dir string) (bool, error) {
	node, err := dirtree.Lstat(dir)
	above, aboveErr := dirtree.Lstat(filepath.Dir(dir))
	err = errors.Join(err, aboveErr)
	return err == nil && !node.SameMount(above), err
}

// treeObstacles is what makes any tree unfit to delete, whatever git says of it.
func treeObstacles(s dirtree.Survey) (all []obstacle) {
	if s.Mount != "" {
		all = append(all, obstacle{"something is mounted at " + s.Mount, "umount " + human.Quote(s.Mount)})
	}
	if s.Repo != "" {
		all = append(all, obstacle{"it holds another repository or worktree, " + s.Repo, "move or remove that first"})
	}
	if s.Alien != "" {
		all = append(all, obstacle{s.Alien + " is another user's", byHand})
	}
	return all
}

// proveGone holds the entry of a missing directory, unless the directory that
// held it shows that it was deleted, and is not just out of sight.
func (s *scanner) proveGone(w *worktree, at place) {
	dir := filepath.Dir(w.Path)
	above, err := dirtree.Lstat(dir)
	for fsx.Missing(err) && at.root != "" && dir != at.root {
		dir = filepath.Dir(dir)
		above, err = dirtree.Lstat(dir)
	}
	// Git writes this file once, just after it has made the worktree's directory.
	entry, entryErr := dirtree.Lstat(w.GitDir + "/commondir")
	made := entry.Born
	if made.IsZero() {
		made = entry.Modified
	}
	doubt := ""
	switch {
	case fsx.Missing(err):
		doubt = dir + " is missing too"
	case w.failed(err) || w.failed(entryErr):
	case !entry.SameMount(above):
		doubt = dir + " is on another mount than the repository"
	case above.Born.After(made):
		doubt = dir + " is newer than the worktree"
	case !above.Changed.After(made):
		doubt = "nothing was ever deleted from " + dir
	}
	if doubt != "" {
		w.hold("it may be on a disk that is not mounted, or outside this container: "+doubt, s.pruneAdvice(w.Path))
	}
}
