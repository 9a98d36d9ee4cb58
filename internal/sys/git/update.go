package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// Update is a compare-and-swap of one ref. An empty Old means that the ref
// must not exist, and an empty New deletes it.
type Update struct {
	Name, Old, New string
}

// ErrMoved marks a ref that did not have the expected value.
var ErrMoved = errors.New("the ref has another value now")

// Transaction changes refs with one git process, however many there are.
type Transaction struct {
	// Required updates must succeed for any other to happen.
	Required []Update
	// Updates succeed or fail one by one. One that someone else has already
	// made counts as a success.
	Updates []Update
	// Lock, if set, stays open in git, so that the lock on it outlasts a
	// janitor that is killed meanwhile.
	Lock *os.File
	// Forestalled, if set, receives the names of the updates that someone else had made.
	Forestalled map[string]bool
	// Unlogged starts no reflog for a ref that has none.
	Unlogged bool
}

const (
	// attempts bounds the git processes of a transaction that keeps meeting obstacles.
	attempts = 6
	// lockPatience is how long a lock file may belong to a git at work.
	lockPatience = 5 * time.Second
)

// Commit runs the transaction and returns the error of each update that
// failed, by ref name. Git's own transaction is all or nothing, so after a
// refusal the obstacles are set aside and the rest is tried again.
func (r *Repo) Commit(ctx context.Context, t Transaction) map[string]error {
	failed := map[string]error{}
	pending := slices.DeleteFunc(slices.Clone(t.Updates), func(u Update) bool {
		if !wellFormed(u) {
			failed[u.Name] = fmt.Errorf("%q is not a valid ref update", u.Name)
		}
		return failed[u.Name] != nil
	})
	defer r.pruneEmpty(parents(pending))
	for attempt := 1; len(pending) > 0; attempt++ {
		err := r.updateRefs(ctx, t, pending)
		if err == nil {
			break
		}
		before, late := len(pending), errors.Is(err, ErrDeadline)
		if late {
			t.Forestalled = nil // A hook may have hung after the commit, so what is done may be our doing.
		}
		if ctx.Err() == nil && attempt < attempts {
			pending = r.setAside(ctx, &t, pending, err, failed)
		}
		if late || len(pending) == before && (attempt > 1 || ctx.Err() != nil || strings.Contains(err.Error(), "packed-refs.lock")) {
			for _, u := range pending {
				failed[u.Name] = err
			}
			break
		}
	}
	return failed
}

// wellFormed keeps text from a journal or a listing from becoming a command of its own.
func wellFormed(u Update) bool {
	isHex := func(s string) bool { return strings.Trim(s, "0123456789abcdef") == "" }
	// An all-zero old value would turn the compare-and-swap off.
	return strings.HasPrefix(u.Name, "refs/") && !strings.Contains(u.Name, "..") &&
		!strings.ContainsFunc(u.Name, func(c rune) bool { return c <= ' ' }) &&
		isHex(u.Old) && isHex(u.New) && strings.Trim(u.Old+u.New, "0") != ""
}

// Apply makes all of the updates or none.
func (r *Repo) Apply(ctx context.Context, lock *os.File, updates []Update) error {
	if len(updates) == 0 {
		return nil
	}
	return r.updateRefs(ctx, Transaction{Lock: lock}, updates)
}

func (r *Repo) updateRefs(ctx context.Context, t Transaction, updates []Update) error {
	var script strings.Builder
	// Without start and commit, input that is cut off would commit in part.
	script.WriteString("start\n")
	for _, batch := range [][]Update{t.Required, updates} {
		for _, u := range batch {
			switch {
			case u.New == "":
				script.WriteString("delete " + u.Name + " " + u.Old + "\n")
			case u.Old == "":
				script.WriteString("create " + u.Name + " " + u.New + "\n")
			default:
				script.WriteString("update " + u.Name + " " + u.New + " " + u.Old + "\n")
			}
		}
	}
	script.WriteString("commit\n")

	args := []string{"update-ref", "--no-deref", "--stdin"}
	if t.Unlogged {
		args = append([]string{"-c", "core.logAllRefUpdates=false"}, args...)
	}
	cmd := r.writer(ctx, t.Lock, args...)
	cmd.Stdin = strings.NewReader(script.String())
	_, err := Run(cmd)
	return err
}

// writer builds a command that takes git's locks. For lock, see [Transaction].
func (r *Repo) writer(ctx context.Context, lock *os.File, args ...string) *Cmd {
	wait := lockPatience
	if info, err := fsx.Lstat(filepath.Join(r.CommonDir, "packed-refs.lock")); err == nil && time.Since(info.ModTime()) > time.Minute {
		wait = 0 // Stranded: waiting would only delay every review.
	}
	cmd := r.Command(ctx, append([]string{
		"-c", fmt.Sprintf("core.packedRefsTimeout=%d", wait.Milliseconds()),
		"-c", fmt.Sprintf("reftable.lockTimeout=%d", lockPatience.Milliseconds()),
		"-c", "core.filesRefLockTimeout=500",
	}, args...)...)
	// In a group of its own, git survives a kill of ours and removes its lock files.
	cmd.Stdout, cmd.ownGroup = io.Discard, true
	if lock != nil {
		cmd.ExtraFiles = []*os.File{lock}
	}
	return cmd
}

// PackRefs has git move the loose refs into packed-refs. No ref changes its value.
func (r *Repo) PackRefs(ctx context.Context, lock *os.File) error {
	_, err := Run(r.writer(ctx, lock, "pack-refs", "--all", "--prune"))
	return err
}

// setAside returns the updates that may still succeed after git refused the
// batch, and records in failed why the others cannot.
func (r *Repo) setAside(ctx context.Context, t *Transaction, pending []Update, refusal error, failed map[string]error) []Update {
	refs, err := r.Refs(ctx, parents(slices.Concat(t.Required, pending))...)
	if err != nil {
		return pending
	}
	current := make(map[string]string, len(refs))
	for _, ref := range refs {
		current[ref.Name] = ref.OID
	}
	made := func(u Update) bool { return current[u.Name] == u.New }
	if slices.ContainsFunc(t.Required, made) {
		// Git failed midway through its commit, so what is done may be our doing.
		t.Required, t.Forestalled = slices.DeleteFunc(slices.Clone(t.Required), made), nil
	}
	message := refusal.Error()
	return slices.DeleteFunc(pending, func(u Update) bool {
		lock := filepath.Join(r.CommonDir, u.Name+".lock")
		switch _, lockErr := fsx.Lstat(lock); {
		case made(u):
			if t.Forestalled != nil {
				t.Forestalled[u.Name] = true
			}
			return true
		case current[u.Name] != u.Old:
			failed[u.Name] = ErrMoved
		case lockErr == nil:
			failed[u.Name] = fmt.Errorf("it is locked: if no git is at work here, remove %s", lock)
		case strings.Contains(message, "'"+u.Name+"'"):
			failed[u.Name] = refusal
		}
		return failed[u.Name] != nil
	})
}

// parents returns the namespaces, such as "refs/cr/", that the updates lie in.
func parents(updates []Update) []string {
	set := map[string]bool{}
	for _, u := range updates {
		rest := strings.TrimPrefix(u.Name, "refs/")
		set[u.Name[:len("refs/")+strings.IndexByte(rest, '/')+1]] = true
	}
	return slices.Collect(maps.Keys(set))
}

// pruneEmpty removes namespaces that are now empty; git only removes the
// directories below them. It retries when a directory vanishes under it.
func (r *Repo) pruneEmpty(dirs []string) {
	for _, dir := range dirs {
		if name := path.Base(dir); name != "refs" && name != "heads" && name != "tags" {
			_ = unix.Rmdir(filepath.Join(r.CommonDir, dir))
		}
	}
}
