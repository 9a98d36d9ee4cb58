package daemon

import (
	"log/slog"
	"slices"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
)

func TestKqueueKeepsOutOfTheHomeDirectory(t *testing.T) {
	s := testenv.New(t)
	s.Enter()
	s.Write(s.Home+"/.codex/config.toml", "")
	n := newNotifier(slog.New(slog.DiscardHandler))
	defer n.close()
	var added []string
	n.kqueue, n.add = true, func(dir string) error {
		added = append(added, dir)
		return nil
	}
	n.watch(map[string]place{s.Home + "/.codex": {{}}, s.Home + "/.later": {{}}})
	if slices.Contains(added, s.Home) || !slices.Contains(added, s.Home+"/.codex") {
		t.Errorf("it watches %q", added)
	}
	file := s.Write(s.Home+"/.later/config.toml", "")
	n.poll()
	if files, _ := n.take(memory{}); files[file] == nil {
		t.Errorf("a directory that came later gave %v", files)
	}
}
