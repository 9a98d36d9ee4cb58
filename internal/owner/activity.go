package owner

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// transcripts is those in one of an agent's directories. With an error, there may be more.
type transcripts struct {
	// bySession and byFolder have their paths: by id, and by the name of the directory that they lie in.
	bySession, byFolder map[string][]string
	err                 error
}

// idLength is that of a UUID, with which the name of a transcript ends.
const idLength = 36

func (l *Look) transcriptsIn(a *agents.Agent, dir string) transcripts {
	if a.Life.Transcripts == "" {
		return transcripts{}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	all, read := l.transcripts[dir]
	if !read {
		all = transcripts{bySession: map[string][]string{}, byFolder: map[string][]string{}}
		all.add(dir, strings.Split(a.Life.Transcripts, "/"), a.Life.FolderFile)
		l.transcripts[dir] = all
	}
	return all
}

// add notes what fits the patterns below dir. filepath.Glob would hide a directory that cannot be read.
func (t *transcripts) add(dir string, patterns []string, folderFile string) {
	names, err := fsx.Names(dir)
	if err != nil && !errors.Is(err, unix.ENOTDIR) {
		t.err = err
	}
	if len(names) == 0 {
		return
	}
	folder := filepath.Base(dir)
	if len(patterns) == 1 && folderFile != "" {
		workDir, err := fsx.ReadFile(filepath.Join(dir, folderFile), maxRecord)
		if err != nil && !fsx.Missing(err) {
			t.err = err
		}
		folder = folderOf(strings.TrimSpace(string(fsx.CleanText(workDir))))
	}
	folder = folder[:min(len(folder), maxFolder)]
	for _, name := range names {
		switch fits, _ := filepath.Match(patterns[0], name); {
		case !fits:
		case len(patterns) > 1:
			t.add(dir+"/"+name, patterns[1:], folderFile)
		default:
			stem, _, _ := strings.Cut(name, ".jsonl")
			id := strings.ToLower(stem[max(len(stem)-idLength, 0):])
			t.bySession[id] = append(t.bySession[id], dir+"/"+name)
			t.byFolder[folder] = append(t.byFolder[folder], dir+"/"+name)
		}
	}
}

// maxFolder is where Claude Code cuts the name of a project's folder, and adds a hash.
const maxFolder = 200

// folderOf is the name of the folder for the sessions that work in dir.
func folderOf(dir string) string {
	name := strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' {
			return r
		}
		return '-'
	}, dir)
	return name[:min(len(name), maxFolder)]
}

// noteSession adds when the answer's session was last active.
func (l *Look) noteSession(answer *Answer, dirs []string) {
	if m := l.markers().byID[strings.ToLower(answer.Session)]; m != nil {
		answer.Active = later(answer.Active, m.Beat)
	}
	for _, dir := range dirs {
		if answer.State != Alive && answer.Session != "" {
			all := l.transcriptsIn(answer.Agent, dir)
			answer.noteWrites(all.bySession[strings.ToLower(answer.Session)], all.err)
		}
	}
}

// noteWorkIn adds when any session that works in a directory was last active.
func (l *Look) noteWorkIn(answer *Answer, workDir string) {
	for _, a := range agents.All() {
		if !a.Life.ByFolder || answer.State == Alive {
			continue
		}
		for _, dir := range a.Dir.Paths() {
			all := l.transcriptsIn(a, dir)
			answer.noteWrites(all.byFolder[folderOf(workDir)], all.err)
		}
	}
}

// noteWrites takes each change to these files for activity.
func (a *Answer) noteWrites(paths []string, failed error) {
	for _, path := range paths {
		if info, err := fsx.Stat(path); err == nil {
			a.Active = later(a.Active, info.ModTime())
		} else if !fsx.Missing(err) {
			failed = err
		}
	}
	if failed != nil {
		a.State, a.Reason = Unknown, fmt.Sprintf("cannot tell when its session was last active: %v", failed)
	}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
