package worktrees

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/inuse"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/owner"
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
	ticket ticket
	at     place
	// tree is where the directory that would go lies now, and aside says that a killed sweep or undo left it there.
	tree  string
	aside bool

	head            head
	survey          dirtree.Survey
	missing, locked bool
	// purged says that a cleaner of temp dirs has taken its .git file.
	purged bool
	runKey string
	users  inuse.Users
	// pointers finds what points into it, which is asked only if something of it would go. It may be nil.
	pointers func() ([]kind.Use, error)
}

// dir is where the worktree's files are now.
func (w *worktree) dir() string { return w.ticket.checkout(w.tree, w.Path) }

// prefix leads from the tree to the worktree in it.
func (w *worktree) prefix() string { return strings.TrimPrefix(w.dir()+"/", w.tree+"/") }

func (w *worktree) hold(reason string, fix *kind.Fix) {
	w.holds = append(w.holds, obstacle{reason, fix, false})
}

// bar is a hold that --force does not lift.
func (w *worktree) bar(reason string, fix *kind.Fix) {
	w.holds = append(w.holds, obstacle{reason, fix, true})
}

// failed notes the first thing that could not be read.
func (w *worktree) failed(err error) bool {
	if err != nil && w.err == nil {
		w.err = fmt.Errorf("cannot judge %s: %w", w.Path, err)
	}
	return err != nil
}

func (w *worktree) sawChange(at time.Time) {
	if at.After(w.last) {
		w.last = at
	}
}

// byGit is the advice to run git in the worktree.
func (w *worktree) byGit(text string, args ...string) *kind.Fix {
	return kind.Advice(text, append([]string{"git", "-C", w.Path}, args...)...)
}

// byGit is the advice to run git in the repository.
func (s *scanner) byGit(text string, args ...string) *kind.Fix {
	return kind.Advice(text, append([]string{"git", "-C", s.repo.Git.Dir()}, args...)...)
}

// begin reads all that does not lie in the worktree's directory.
func (s *scanner) begin(l git.Linked) *worktree {
	w := &worktree{Linked: l, at: s.places.of(l.Path)}
	w.tool, w.limit, w.forced = w.at.tool, s.settings.Idle.Duration, s.env.Forces(l.Path)
	if w.at.Scratch {
		w.limit = s.settings.ScratchIdle.Duration
	}
	w.limit = s.env.IdleLimit(l.Path, w.limit)
	w.runKey = s.adoption(w)
	s.readEntry(w)
	if w.at.sharedWith != "" && w.run == nil && !w.forced && !w.owner.Made {
		w.alien = cmp.Or(w.alien, "it is where "+w.at.sharedWith+" keeps worktrees, but people keep their own there too")
	}
	t, err := readTicket(l.GitDir)
	if !fsx.Missing(err) && !w.failed(err) {
		w.ticket, w.tree = t, t.staging(l).Tree()
	}
	w.aside = w.tree != ""
	if !w.aside {
		w.missing = !fsx.Exists(l.Path)
		if !w.missing || err != nil {
			w.ticket = ticket{rand.Text(), w.at.Wrapped}
		}
		w.tree = w.ticket.root(l.Path)
	}
	if !w.missing && !w.aside {
		w.readChoices()
	}
	inside := func(r *kind.Repo) bool { return fsx.Inside(r.Git.Dir(), w.tree) || fsx.Inside(r.Git.CommonDir, w.tree) }
	w.hasJanitor = slices.ContainsFunc(s.env.Repos, inside) || fsx.Inside(s.env.User.Dir, w.tree)
	return w
}

// item judges one entry. Git is asked about its files only if all else says that it is dead.
func (s *scanner) item(ctx context.Context, l git.Linked) kind.Item {
	if l.Err != nil {
		return s.brokenEntry(l)
	}
	// The fingerprint comes before all that it vouches for.
	entryFingerprint, err := fingerprintOf(ctx, l.GitDir)
	w := s.begin(l)
	w.head = s.history.heads[l.Name()]
	w.failed(err)
	switch {
	case w.missing && w.ticket.staging(l).Spent():
	case w.missing:
		if to := s.movedTo(w); to != "" {
			return s.movedItem(ctx, w, to)
		}
		s.proveGone(w)
		if to := s.movedFar(ctx, w); to != "" {
			return s.movedItem(ctx, w, to)
		}
	case w.tool != "" || w.run != nil || w.forced || !s.env.Reaping || s.env.Offering:
		s.readTree(ctx, w)
	}
	w.failed(w.head.err)
	var builds []build
	if judge(w.evidence, s.env.Now).verdict == report.Dead {
		builds = s.findUnsaved(ctx, w)
		s.findLoneCommits(ctx, w)
	}
	it := s.describe(w, judge(w.evidence, s.env.Now))
	it.Offered = s.env.Offering && it.Verdict == report.Foreign && s.isFinished(ctx, *w)
	if w.missing {
		it.Rule, it.Remover, it.Stamp = ruleEntry, entryRemover, entryFingerprint
		it.Data = &data{Path: store.Text(l.Path), Entry: store.Text(l.Name()), Branch: store.Text(w.head.branch)}
		return it
	}
	d := &treeData{ticket: w.ticket, Entry: store.Text(l.Name()), Branch: store.Text(w.head.branch), entryFingerprint: entryFingerprint, last: w.last, seen: w.survey.Newest, builds: builds}
	if below, inside := strings.CutPrefix(l.Path, git.MainDir(s.repo.Git.CommonDir)+"/"); inside {
		d.InMain = store.Text(below)
	}
	it.Aliases = func() (known, guessed []string) {
		known, guessed = s.formerPaths(l)
		for _, b := range builds { // They go with it, also in a sweep that does not list them.
			known = append(known, l.Path+"/"+b.Below)
		}
		return known, guessed
	}
	it.Remover, it.Data, it.Stamp = treeRemover, d, remove.FingerprintOf(w.survey)
	s.planBuilds(&it, d)
	return it
}

// judged is what a re-check compares with.
type judged struct{ gitDir, branch string }

func judgedOf(it *kind.Item) judged {
	if d, whole := it.Data.(*treeData); whole {
		return judged{filepath.Join(it.Home.Git.LinkedDir(), string(d.Entry)), string(d.Branch)}
	}
	return judged{filepath.Join(it.Home.Git.LinkedDir(), string(dataOf(it).Entry)), string(dataOf(it).Branch)}
}

// judgeAgain is the re-check of one item.
func (s *scanner) judgeAgain(ctx context.Context, it *kind.Item, l git.Linked) {
	if d, whole := it.Data.(*treeData); whole && remove.EndedIn(s.env, l.Path, d.seen) {
		s.judgeAnew(ctx, it, l)
		return
	}
	w := s.begin(l)
	w.head = s.history.heads[l.Name()]
	w.failed(w.head.err)
	if d, whole := it.Data.(*treeData); whole {
		w.sawChange(d.last)
		if look, err := inuse.Seen(ctx, s.env); !w.failed(err) {
			it.UsedBy = look.Tree(w.tree).Users().Uses()
		}
		pointers, err := inuse.PointingNearby(ctx, s.env, s.repo, w.asTree())
		w.failed(err)
		it.UsedBy = append(it.UsedBy, pointers...)
	}
	s.findLoneCommits(ctx, w)
	switch j := judge(w.evidence, s.env.Now); {
	case j.verdict != report.Dead:
		it.Judged(j.verdict, j.reason)
	case w.head.commit != it.OID || w.head.branch != judgedOf(it).branch:
		it.Spare(remove.Changed)
	default:
		it.Work = it.Work || len(w.holds) > 0
	}
}

// judgeAnew is the re-check of a worktree in which a process has written as this sweep ended it.
func (s *scanner) judgeAnew(ctx context.Context, it *kind.Item, l git.Linked) {
	switch now := s.item(ctx, l); {
	case now.Verdict != report.Dead:
		it.Judged(now.Verdict, now.Reason)
	case now.Remover != it.Remover || now.OID != it.OID || judgedOf(it).branch != string(treeOf(&now).Branch):
		it.Spare(remove.Changed)
	default:
		it.Data, it.Stamp, it.UsedBy, it.Work = now.Data, now.Stamp, now.UsedBy, it.Work || now.Work
	}
}

// isFinished reports whether a person's own worktree is merged, and would be dead if it were an agent's.
func (s *scanner) isFinished(ctx context.Context, w worktree) bool {
	w.tool = configured
	dead := func() bool { return judge(w.evidence, s.env.Now).verdict == report.Dead }
	if w.missing || !slices.Contains([]state{stateMerged, stateSquashed, stateRebased}, w.head.state) || !dead() || len(w.users.Uses()) > 0 {
		return false
	}
	s.findUnsaved(ctx, &w)
	s.findLoneCommits(ctx, &w)
	return dead()
}

func (s *scanner) describe(w *worktree, j judgement) kind.Item {
	it := s.newItem(w, j)
	it.Rule, it.Target, it.Path, it.OID, it.Cost.Disk = ruleWorktree, w.Path, w.ticket.root(w.Path), w.head.commit, w.survey.Size
	it.Provides, it.Work = []kind.Resource{kind.Checkout(w.Path)}, j.verdict == report.Dead && len(w.holds) > 0
	it.Details = map[string]string{"entry": w.GitDir, "tool": cmp.Or(w.tool, "none"), "branch": w.head.label(), "branch_state": string(w.head.state)}
	if w.runKey != "" {
		it.Details["adopted_by"] = w.runKey
	}
	if j.verdict == report.Held && j.fix != nil && !j.firm {
		it.Fix = it.Fix.Or(kind.ByForce("move it all to the trash", w.Path))
	}
	if j.verdict == report.Unknown {
		return it
	}
	about := " [" + strings.TrimPrefix(w.tool+", "+w.head.label(), ", ") + ", " + string(w.head.state) + "]"
	it.Reason += about
	for i := range it.UsedBy {
		it.UsedBy[i].Reason += about
	}
	switch {
	case w.aside:
		it.Rule, it.Reason = ruleRemnant, "a sweep or an undo was cut short and left it in "+w.tree+"; "+it.Reason
		if j.verdict != report.Dead {
			it.Verdict, it.Fix = report.Held, kind.Advice("", "janitor", "undo").Or(kind.ByForce("if that sweep has left the trash, first", w.Path))
		}
	case w.missing:
		it.Reason = "its directory is missing; " + it.Reason
		if j.verdict == report.Foreign {
			it.Severity, it.Fix = report.Low, s.pruneAdvice(w.Path)
		}
	}
	return it
}

// newItem has what a worktree and its builds have in common.
func (s *scanner) newItem(w *worktree, j judgement) kind.Item {
	linked := w.Linked
	it := kind.Item{
		Judgement: kind.Judgement{Verdict: j.verdict, Reason: j.reason, Fix: j.fix},
		Owner:     owner.Ref{Agent: w.tool, Session: w.owner.Session}, UsedBy: w.users.Uses(),
		Aliases: func() (known, guessed []string) { return s.formerPaths(linked) },
	}
	if w.tool == configured {
		it.Owner.Agent, it.Owner.Other = "", configured
	}
	it.SetDue(j.due)
	if !w.last.IsZero() {
		it.SetAge(w.active(), s.env.Now)
	}
	if j.verdict == report.Dead && w.pointers != nil {
		pointers, err := w.pointers()
		it.UsedBy = append(it.UsedBy, pointers...)
		if err != nil {
			it.Judged(report.Unknown, err.Error())
		}
	}
	return it
}

// asTree is the worktree as pointers know it: by its own path, even while it is set aside.
func (w *worktree) asTree() inuse.Target {
	return inuse.Target{Path: w.ticket.root(w.Path), Active: w.active(), Forced: w.forced}
}

// readTree reads all that the worktree's directory says without git.
func (s *scanner) readTree(ctx context.Context, w *worktree) {
	switch top, err := fsx.Lstat(w.dir()); {
	case w.failed(err):
		return
	case !top.IsDir():
		w.alien = "something that is not a directory is in its place"
		return
	case !top.Mine():
		w.alien = "it is another user's"
	case top.Perm()&0o200 == 0:
		w.bar("its directory is read-only, and so cannot be moved", kind.Advice("", "chmod", "u+w", w.dir()))
	}
	switch link, err := fsx.Lstat(w.dir() + "/.git"); {
	case fsx.Missing(err) && s.mayBePurged(w):
		w.purged = true
	case fsx.Missing(err):
		w.bar("it has no .git file: its disk may not be mounted", s.byGit("mount it, or run", "worktree", "repair"))
	case w.failed(err) || w.aside:
	default:
		found, err := git.Locate(w.Path)
		if !w.failed(err) && (!link.IsRegular() || !fsx.Same(found.GitDir, w.GitDir)) {
			w.alien = "its directory belongs to another repository or entry now"
		}
	}
	seen, err := s.walk(ctx, w)
	w.failed(err)
	w.survey = seen.Survey
	w.sawChange(remove.RealChange(s.env, w.tree, w.survey.Newest))
	w.users = seen.users
	w.pointers = sync.OnceValues(func() ([]kind.Use, error) { return inuse.Pointing(ctx, s.env, w.asTree()) })
	mounted, err := dirtree.IsMountPoint(w.tree)
	w.failed(err)
	if mounted {
		w.survey.Mount = w.tree
	}
	w.holds = append(w.holds, treeObstacles(w.survey)...)
	// Another worktree has a verdict of its own, and git would prune its entry.
	if i := slices.IndexFunc(s.linked, func(l git.Linked) bool { return l.Path != w.Path && fsx.Inside(l.Path, w.tree) && fsx.Exists(l.Path) }); i >= 0 {
		w.bar("it holds another repository or worktree, "+s.linked[i].Path, kind.Advice("move or remove that first"))
	}
}

// walked is what one walk of a tree saw.
type walked struct {
	dirtree.Survey
	users inuse.Users
}

// walk goes through the tree once in a look, however many kinds ask.
func (s *scanner) walk(ctx context.Context, w *worktree) (walked, error) {
	type key struct{ tree string }
	return kind.Once(s.env, key{w.tree}, func() (walked, error) {
		opts := dirtree.Options{
			Progress: remove.Sizing(s.env, w.Path), Own: filepath.Clean("/" + w.prefix())[1:],
			Part: func(name string) bool { return slices.Contains(s.settings.Rebuildable, name) },
		}
		if verdict := judge(w.evidence, s.env.Now).verdict; verdict == report.Dead || verdict == report.Held {
			opts.Listed = s.noteInventory
		}
		look, lookErr := inuse.Seen(ctx, s.env)
		if lookErr != nil {
			survey, _ := dirtree.Measure(ctx, w.tree, opts) // A recent change still shows it alive.
			return walked{Survey: survey}, lookErr
		}
		tally := look.Tree(w.tree)
		opts.Dir = tally.Visit
		survey, err := dirtree.Measure(ctx, w.tree, opts)
		return walked{survey, tally.Users()}, err
	})
}

// treeObstacles is what makes any tree unfit to go, whatever git says of it.
func treeObstacles(s dirtree.Survey) (all []obstacle) {
	if s.Mount != "" {
		all = append(all, obstacle{"something is mounted at " + s.Mount, kind.Advice("", "umount", s.Mount), true})
	}
	if s.Repo != "" {
		all = append(all, obstacle{"it holds another repository or worktree, " + s.Repo, kind.Advice("move or remove that first"), false})
	}
	if s.Alien != "" {
		all = append(all, obstacle{s.Alien + " is another user's", byHand, true})
	}
	return all
}
