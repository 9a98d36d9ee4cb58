package git

import (
	"bytes"
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/internal/testenv"
)

// hooked is a repository with the ref refs/x/y, and a hook that runs script in one state of each transaction.
func hooked(t *testing.T, state, script string) (*testenv.Repo, *Repo, Transaction) {
	s := testenv.New(t)
	s.Enter()
	r := s.Repo("repo")
	r.Git("update-ref", "refs/x/y", "HEAD")
	r.Script(".git/hooks/reference-transaction", `[ "$1" = `+state+" ] && grep -q refs/x/y || exit 0\n"+script)
	repo, err := Open(t.Context(), r.Dir)
	s.Must(err)
	return r, repo, Transaction{Updates: []Update{{Name: "refs/x/y", Old: r.Git("rev-parse", "HEAD")}}, Forestalled: map[string]bool{}}
}

func TestADeadlineEndsGitAndItsHook(t *testing.T) {
	r, repo, deletion := hooked(t, "prepared", `trap ': >termed' TERM; (trap '' TERM; exec sleep 600) & echo $$ $! >>pids; wait; wait`)
	err := repo.Commit(Within(t.Context(), 2*time.Second), deletion)["refs/x/y"]
	if !errors.Is(err, ErrDeadline) || !strings.Contains(err.Error(), "deadline of 2s") {
		t.Errorf("got %v", err)
	}
	pids := strings.Fields(r.Read("pids"))
	if len(pids) != 2 {
		t.Errorf("git was tried again: %v", pids)
	}
	for _, text := range pids {
		pid, _ := strconv.Atoi(text)
		r.Eventually("the hook has ended", func() bool {
			_, err := proc.Identify(pid)
			return errors.Is(err, proc.ErrGone)
		})
	}
	r.Stays("termed", ".git/refs/x/y")
	r.Gone(".git/packed-refs.lock", ".git/refs/x/y.lock")
}

func TestWhatWasCommittedBeforeTheDeadlineCounts(t *testing.T) {
	r, repo, deletion := hooked(t, "committed", `[ -e .git/refs/x/y ] || sleep 600`)
	if failed := repo.Commit(Within(t.Context(), 2*time.Second), deletion); len(failed)+len(deletion.Forestalled) > 0 {
		t.Errorf("failed: %v, forestalled: %v", failed, deletion.Forestalled)
	}
	r.Gone(".git/refs/x/y")
}

// slowWriter leaves output in the pipe when git ends.
type slowWriter struct{ got bytes.Buffer }

func (w *slowWriter) Write(p []byte) (int, error) {
	time.Sleep(20 * time.Millisecond)
	return w.got.Write(p)
}

func TestADaemonWithThePipesCostsNoOutputAndNoWait(t *testing.T) {
	r := testenv.New(t).Repo("repo")
	r.Write("hold", "")
	var out slowWriter
	cmd := Command(t.Context(), r.Dir, "-c", "alias.x=!(while [ -e hold ]; do sleep 0.1; done) & head -c 300000 /dev/zero", "x")
	cmd.Stdout = &out
	if _, err := Run(cmd); err != nil || out.got.Len() != 300000 {
		t.Errorf("%d bytes: %v", out.got.Len(), err)
	}
}
