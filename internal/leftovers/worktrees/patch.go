package worktrees

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/remove/thin"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

// plainDiff keeps the user's settings from changing what a diff says.
var plainDiff = []string{"--no-ext-diff", "--no-textconv", "--no-renames", "--src-prefix=a/", "--dst-prefix=b/"}

// patchOfTree is the difference between a worktree and its commit, with the untracked files and without the ignored ones.
func patchOfTree(ctx context.Context, job *kind.Job, it *kind.Item) ([]byte, error) {
	l, thinned := atHome(job.Repo.Git, it), []string(nil)
	if d := treeOf(it); job.TrashDir != "" {
		l = inTrash(job, it)
		staging := d.staging(l)
		if staging.Tree() == "" {
			return nil, errors.New("the trash does not have its files: mount the disk that has " + staging.Far)
		}
		var err error
		if thinned, err = thin.Missing(staging.Near + listFile); err != nil && !fsx.Missing(err) {
			return nil, err
		}
		l.Path = d.checkout(staging.Tree(), l.Path)
	}
	if it.OID == "" {
		return nil, errors.New("it has no commit to compare with: look at " + l.Path)
	}
	spare, err := os.MkdirTemp("", "janitor-diff-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(spare) }() // The system clears its temp dir too.
	if err := copyEntry(l.GitDir, spare, job.Repo.Git.CommonDir, it.OID); err != nil {
		return nil, err
	}
	run := func(input []string, args ...string) ([]byte, error) {
		cmd := git.Linked{GitDir: spare}.Command(ctx, l.Path, append([]string{"--literal-pathspecs", "-c", "core.sparseCheckout=false"}, args...)...)
		cmd.Env = append(cmd.Env, "GIT_OBJECT_DIRECTORY="+spare+"/objects")
		cmd.Stdin = strings.NewReader(strings.Join(input, "\x00"))
		return git.Run(cmd)
	}
	// git reads such a file from the index, be it a .gitignore.
	if _, err := run(thinned, "update-index", "--skip-worktree", "--ignore-missing", "-z", "--stdin"); err != nil {
		return nil, err
	}
	listed, err := run(nil, "ls-files", "-z", "--others", "--exclude-standard")
	untracked := slices.DeleteFunc(splitNUL(string(listed)), func(name string) bool { return strings.HasSuffix(name, "/") })
	if err == nil && len(untracked) > 0 {
		_, err = run(untracked, "add", "--intent-to-add", "--pathspec-from-file=-", "--pathspec-file-nul")
	}
	if err != nil {
		return nil, err
	}
	return run(nil, slices.Concat([]string{"diff", "--binary"}, plainDiff, []string{it.OID, "--"})...)
}

// copyEntry makes a git dir in which the index can be changed, and objects written, with no trace in the repository.
func copyEntry(from, to, commonDir, commit string) error {
	names, err := fsx.Names(from)
	for _, name := range names {
		if name == "index" || strings.HasPrefix(name, "sharedindex.") {
			data, readErr := os.ReadFile(filepath.Join(from, name))
			err = errors.Join(err, readErr, os.WriteFile(filepath.Join(to, name), data, 0o600))
		}
	}
	return errors.Join(err,
		os.WriteFile(to+"/HEAD", []byte(commit+"\n"), 0o600),
		os.WriteFile(to+"/commondir", []byte(commonDir+"\n"), 0o600),
		os.MkdirAll(to+"/objects/info", 0o700),
		os.WriteFile(to+"/objects/info/alternates", []byte(commonDir+"/objects\n"), 0o600),
	)
}

// changedLines counts the lines that differ from the commit in tracked files. It is only for a reason to show.
func (w *worktree) changedLines(ctx context.Context) (lines int) {
	records, _ := w.records(ctx, slices.Concat([]string{"diff-index", "--numstat", "-z"}, plainDiff, []string{w.head.commit, "--"})...)
	for _, record := range records {
		for _, field := range strings.SplitN(record, "\t", 3)[:2] {
			n, _ := strconv.Atoi(field) // A binary file has none.
			lines += n
		}
	}
	return lines
}

// newFiles replaces untracked directories by the files in them, and counts the lines of text in the first few hundred.
func (w *worktree) newFiles(ctx context.Context, untracked []string) (files []string, lines int) {
	const mostFiles, mostBytes = 500, 4 << 20
	files = untracked
	if len(untracked) <= mostFiles && slices.ContainsFunc(untracked, func(name string) bool { return strings.HasSuffix(name, "/") }) {
		listed, _ := w.records(ctx, append([]string{"--literal-pathspecs", "ls-files", "-z", "--others", "--exclude-standard", "--"}, untracked...)...)
		if len(listed) >= len(untracked) {
			files = listed
		}
	}
	if len(files) > mostFiles {
		return files, 0
	}
	for _, name := range files {
		if text, _ := fsx.ReadNoFollow(filepath.Join(w.dir(), name), mostBytes); !bytes.ContainsRune(text, 0) {
			lines += len(slices.Collect(bytes.Lines(text)))
		}
	}
	return files, lines
}
