package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// Reflog is a ref's log as git keeps it in a file, the oldest line first:
// "OLD NEW NAME <EMAIL> SECONDS ZONE", and after a tab a message.
type Reflog string

const maxReflog = 16 << 20

type logEntry struct{ old, new, name, email, date, message string }

func (l Reflog) entries() (all []logEntry) {
	for line := range strings.Lines(string(l)) {
		var e logEntry
		line, e.message, _ = strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		e.old, line, _ = strings.Cut(line, " ")
		e.new, line, _ = strings.Cut(line, " ")
		e.name, line, _ = strings.Cut(line, " <")
		e.email, e.date, _ = strings.Cut(line, "> ")
		all = append(all, e)
	}
	return all
}

// Last is the time of the latest entry, or zero if there is none.
func (l Reflog) Last() (last time.Time, _ error) {
	for i, e := range l.entries() {
		text, _, _ := strings.Cut(e.date, " ")
		seconds, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return last, fmt.Errorf("line %d of its reflog is damaged", i+1)
		}
		if at := time.Unix(seconds, 0); at.After(last) {
			last = at
		}
	}
	return last, nil
}

// FormerNames is the names that git branch -m has taken from the ref.
func (l Reflog) FormerNames() (names []string) {
	for _, e := range l.entries() {
		if rest, renamed := strings.CutPrefix(e.message, "Branch: renamed "); renamed {
			name, _, _ := strings.Cut(rest, " ")
			names = append(names, name)
		}
	}
	return names
}

// OIDs is the objects that the log names.
func (l Reflog) OIDs() (oids []string) {
	for _, e := range l.entries() {
		oids = append(oids, e.old, e.new)
	}
	return slices.DeleteFunc(oids, func(oid string) bool {
		return strings.Trim(oid, "0") == "" || strings.Trim(oid, "0123456789abcdef") != ""
	})
}

func (r *Repo) reflogPath(ref string) string { return filepath.Join(r.CommonDir, "logs", ref) }

// Reflogs returns the logs of those refs that have one, even an empty one. It starts at most two processes.
func (r *Repo) Reflogs(ctx context.Context, refs []string) (map[string]Reflog, error) {
	if len(refs) > 0 && r.usesReftable() {
		return r.askReflogs(ctx, refs)
	}
	logs := make(map[string]Reflog, len(refs))
	for _, ref := range refs {
		if data, err := fsx.ReadFile(r.reflogPath(ref), maxReflog); err == nil {
			logs[ref] = Reflog(data)
		} else if !fsx.Missing(err) {
			return nil, err
		}
	}
	return logs, nil
}

func (r *Repo) askReflogs(ctx context.Context, refs []string) (map[string]Reflog, error) {
	listed, err := r.Ask(ctx, nil, "reflog", "list")
	if err != nil {
		return nil, err
	}
	out, err := r.Ask(ctx, refs, "log", "--walk-reflogs", "--no-show-signature", "--encoding=none", "--date=raw",
		"--format=%gD%x00%H%x00%gn <%ge>%x00%gs", "--ignore-missing", "--stdin")
	if err != nil {
		return nil, err
	}
	lines, previous := map[string][]string{}, map[string]string{}
	for _, line := range slices.Backward(strings.Split(out, "\n")) {
		if f := strings.Split(line, "\x00"); len(f) == 4 {
			ref, date, _ := strings.Cut(strings.TrimSuffix(f[0], "}"), "@{")
			if previous[ref] == "" { // git log does not give the old value.
				previous[ref] = strings.Repeat("0", len(f[1]))
			}
			lines[ref] = append(lines[ref], fmt.Sprintf("%s %s %s %s\t%s\n", previous[ref], f[1], f[2], date, f[3]))
			previous[ref] = f[1]
		}
	}
	logs := map[string]Reflog{}
	for ref := range strings.SplitSeq(listed, "\n") {
		logs[ref] = Reflog(strings.Join(lines[ref], ""))
	}
	return logs, nil
}

// StoredAt is when the file that holds a ref last changed, and so no earlier
// than the ref did. alone says that the file holds no other ref.
func (r *Repo) StoredAt(ref string) (_ time.Time, alone bool, err error) {
	files := []string{ref, "packed-refs"}
	if r.usesReftable() {
		files = []string{"reftable/tables.list"}
	}
	for _, file := range files {
		var info fsx.Info
		if info, err = fsx.Stat(filepath.Join(r.CommonDir, file)); !fsx.Missing(err) {
			return info.ModTime(), file == ref, err
		}
	}
	return time.Time{}, false, err
}

// RestoreReflog gives a ref, which exists with the value tip, the log that it
// had. It completes a log that it was killed writing, and leaves any other as it is.
func (r *Repo) RestoreReflog(ctx context.Context, lock *os.File, ref, tip string, log Reflog) error {
	logs, err := r.Reflogs(ctx, []string{ref})
	rest, partial := strings.CutPrefix(string(log), string(logs[ref]))
	switch {
	case err != nil || !partial || rest == "":
		return err
	case r.usesReftable():
		return r.writeEntries(ctx, lock, ref, tip, Reflog(rest).entries())
	}
	config, err := fsx.Stat(filepath.Join(r.CommonDir, "config")) // It has the mode that core.sharedRepository asks for.
	if err != nil {
		return err
	}
	if err := r.makeLogDir(filepath.Dir(r.reflogPath(ref))); err != nil {
		return err
	}
	return fsx.WriteFile(r.reflogPath(ref), []byte(log), config.Perm()&0o666)
}

func (r *Repo) makeLogDir(dir string) error {
	if dir == r.CommonDir {
		return nil
	}
	if err := r.makeLogDir(filepath.Dir(dir)); err != nil {
		return err
	}
	return fsx.MkdirLike(dir)
}

func (r *Repo) writeEntries(ctx context.Context, lock *os.File, ref, tip string, entries []logEntry) error {
	as := func(e logEntry, args ...string) error {
		cmd := r.writer(ctx, lock, args...)
		cmd.Env = append(cmd.Env, "GIT_COMMITTER_NAME="+e.name, "GIT_COMMITTER_EMAIL="+e.email, "GIT_COMMITTER_DATE=@"+e.date)
		_, err := Run(cmd)
		return err
	}
	if usage, _, _ := runBoth(r.Command(ctx, "reflog", "-h")); strings.Contains(string(usage), "reflog write") {
		for _, e := range entries {
			if err := as(e, "reflog", "write", "--", ref, e.old, e.new, e.message); err != nil {
				return err
			}
		}
		return nil
	}
	// An older git logs only what really happens, so the ref goes through its values again.
	err := r.Apply(ctx, lock, []Update{{Name: ref, Old: tip}})
	at := ""
	for _, e := range entries {
		args := []string{"update-ref", "--no-deref", "--create-reflog", "--", ref, e.new, at}
		if e.message != "" {
			args = slices.Insert(args, 1, "-m", e.message)
		}
		if err == nil {
			if err = as(e, args...); err == nil {
				at = e.new
			}
		}
	}
	if at == tip {
		return err
	}
	return errors.Join(err, r.Commit(context.WithoutCancel(ctx), Transaction{Updates: []Update{{ref, at, tip}}, Lock: lock})[ref])
}
