// Package claim proves which worktrees and directories a session's own commands made: from an
// agent's tool calls, and from what git says under `session exec`. In doubt it claims nothing.
// It imports only marker, store and sys.
package claim

import (
	"bytes"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/owner/marker"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

const (
	// tick is how far the clock that stamps files may lag behind the one that we read.
	tick = 20 * time.Millisecond
	// promptly is how soon after a command's start a thing must appear, if no output confirms it.
	// A call also lasts while the agent waits for leave, and a person may do the work meanwhile.
	promptly = 5 * time.Second
)

// MayMake is a quick test of any text that has a command in it. It spares most tool calls the parser.
func MayMake(text []byte) bool {
	return slices.ContainsFunc([]string{"worktree add", "clone", "mkdir", "mktemp", "cp -"}, func(word string) bool { return bytes.Contains(text, []byte(word)) })
}

// Intents returns what a command that is about to run in dir says that it will make.
func Intents(call, command, dir string, now time.Time) (all []marker.Intent) {
	for _, m := range madeBy(command, dir) {
		in := marker.Intent{Call: call, Path: store.Text(m.path), By: m.by, After: now.Add(-tick).UnixNano()}
		if strings.Contains(m.path, random) {
			in.Random = true
			in.Path = store.Text(strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, random, "?").Replace(m.path))
		} else if m.by != marker.Worktree && inCheckout(m.path) {
			continue
		}
		for _, there := range candidates(in) {
			in.After = max(in.After, there.Born+1)
		}
		all = append(all, in)
	}
	return all
}

// candidates is what lies where the intent says.
func candidates(in marker.Intent) (found []marker.Claim) {
	paths := []string{string(in.Path)}
	if in.Random {
		paths, _ = filepath.Glob(string(in.Path)) // What cannot be listed is not claimed.
	}
	for _, path := range paths {
		if c, ok := marker.Identify(path); ok {
			found = append(found, c)
		}
	}
	return found
}

// inCheckout reports whether a new directory would be a part of someone's project.
func inCheckout(path string) bool {
	dir := filepath.Dir(path)
	for !fsx.Exists(dir) {
		dir = filepath.Dir(dir)
	}
	_, err := git.Locate(dir)
	return !errors.Is(err, git.ErrNoRepo)
}

// Outcome is how a command ended.
type Outcome struct {
	Output string
	// Failed says that it may not have come to its end.
	Failed bool
	// Began is when it started to run, or zero if the agent does not say.
	Began time.Time
}

// Settle returns what the intents of one call have come to, once its command has ended.
func Settle(intents []marker.Intent, o Outcome) (claims []marker.Claim) {
	// Git and mkdir say so if someone else was first.
	if strings.Contains(o.Output, "already exists") || strings.Contains(o.Output, "File exists") {
		return nil
	}
	for _, in := range intents {
		from := time.Unix(0, in.After)
		if o.Began.After(from) {
			from = o.Began
		}
		found := slices.DeleteFunc(candidates(in), func(c marker.Claim) bool { return c.BornAt().Before(from) })
		if len(found) != 1 || !fits(found[0], in.By) {
			continue
		}
		c := found[0]
		confirmed := gitConfirms(intents, in.By, o.Output) || in.Random && strings.Contains(o.Output, "/"+filepath.Base(string(c.Path)))
		if confirmed || !in.Random && !o.Failed && c.BornAt().Sub(from) < promptly {
			claims = append(claims, c)
		}
	}
	return claims
}

// fits reports whether the tool makes such a thing, and whether it can be a session's.
func fits(c marker.Claim, by marker.Tool) bool {
	path := string(c.Path)
	if by == marker.Worktree {
		return c.Entry != ""
	}
	return c.Entry == "" && !inCheckout(path) && (by != marker.Clone || git.IsRepoRoot(path))
}

// gitConfirms reports whether git has said, for each of the call's worktrees or clones, that it made one.
func gitConfirms(intents []marker.Intent, by marker.Tool, output string) bool {
	said := 0
	switch by {
	case marker.Worktree:
		said = min(strings.Count(output, "Preparing worktree"), strings.Count(output, "HEAD is now at"))
	case marker.Clone:
		said = strings.Count(output, "Cloning into")
	case marker.Plain:
	}
	for _, in := range intents {
		if in.By == by {
			said--
		}
	}
	return said >= 0
}

// NoteRepos lets a sweep from anywhere find the claimed worktrees.
func NoteRepos(user store.Store, claims ...marker.Claim) (err error) {
	for _, c := range claims {
		if c.Entry != "" {
			err = errors.Join(err, user.Seen().Add(filepath.Dir(filepath.Dir(string(c.Entry)))))
		}
	}
	return err
}
