package agents_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/config/shape"
	"github.com/janitor/janitor/internal/sys/proc"
)

func TestEveryAgentIsWellFormed(t *testing.T) {
	named := map[string]bool{"": true}
	for _, a := range agents.All() {
		if named[a.Name] {
			t.Errorf("the name %q is empty or taken", a.Name)
		}
		named[a.Name] = true
		for _, p := range a.Worktrees {
			if p.Shape == "" || p.Fits("") || p.Fits("a/b/c") {
				t.Errorf("%s: the shape %q is not exact", a.Name, p.Shape)
			}
			if p.In == agents.InOwnDir && a.Dir.Default == "" || p.Dir == "" && p.In != agents.InTemp {
				t.Errorf("%s: the place %+v has no directory", a.Name, p)
			}
		}
		if slices.Contains(a.BranchPrefixes, "") || slices.Contains(a.Markers, "") {
			t.Errorf("%s has an empty branch prefix or marker", a.Name)
		}
		for _, glob := range a.Tmux.Patterns {
			if _, err := path.Match(glob, ""); err != nil {
				t.Errorf("%s: %q: %v", a.Name, glob, err)
			}
		}
		for _, ref := range a.Preset.Refs {
			if _, err := shape.ParseRef(ref); err != nil {
				t.Errorf("%s: %q: %v", a.Name, ref, err)
			}
		}
		for _, file := range a.Preset.Files {
			if _, err := shape.ParseFile(file); err != nil {
				t.Errorf("%s: %q: %v", a.Name, file, err)
			}
		}
	}
}

func TestTmuxPatterns(t *testing.T) {
	for _, want := range []string{
		"claudesquad_*", "wm-*", "claude-swarm-*:*", "*-creator-claude", "*-reviewer-claude", "*-creator-agy", "*-reviewer-agy",
		"*-creator-hermes", "*-reviewer-hermes", "*-creator-cline", "*-reviewer-cline",
	} {
		if !slices.Contains(agents.TmuxPatterns(), want) {
			t.Errorf("%s is missing", want)
		}
	}
	if slices.Contains(agents.TmuxPatterns(), "*-creator-codex") {
		t.Error("an agent without roles has a role's pattern")
	}
}

func TestExitCommands(t *testing.T) {
	for name, want := range map[string]string{
		"claude": "/exit", "hermes": "/exit", "cline": "/exit", "agy": "Exit", "codex": "/quit", "gemini": "/quit", "vim": "", "": "",
	} {
		got := []string{agents.ExitOfProcess(proc.Process{Name: name}), agents.ExitOfSession("a-creator-" + name), agents.ExitOfSession("a-b-reviewer-" + name)}
		if !slices.Equal(got, []string{want, want, want}) {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
		if got := agents.ExitOfSession("notes-on-" + name); got != "" {
			t.Errorf("a session that only mentions %q gets %q", name, got)
		}
	}
}

func TestDirFollowsItsVariable(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	dir := agents.Dir{Default: ".tool", Variable: "TOOL_DATA", Below: "tool"}
	for value, want := range map[string]struct {
		path  string
		paths []string
	}{
		"":      {"/home/me/.tool", []string{"/home/me/.tool"}},
		"/data": {"/data/tool", []string{"/home/me/.tool", "/data/tool"}},
		"data":  {"data/tool", []string{"/home/me/.tool"}},
	} {
		t.Setenv(dir.Variable, value)
		if got, err := dir.Path(); got != want.path || err != nil || !slices.Equal(dir.Paths(), want.paths) {
			t.Errorf("%q: got %q and %q (%v), want %q", value, got, dir.Paths(), err, want)
		}
	}
}

func TestNoKindNamesAnAgent(t *testing.T) {
	var names []string
	for _, a := range agents.All() {
		if a.Name != "cursor" { // That is also the word for an agent's place on a bus.
			names = append(names, a.Name)
		}
	}
	name := regexp.MustCompile(`(?i)\b(` + strings.Join(names, "|") + `)\b`)
	err := filepath.WalkDir("../leftovers", func(source string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(source, ".go") || strings.HasSuffix(source, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), source, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if literal, ok := node.(*ast.BasicLit); ok && name.MatchString(literal.Value) {
				t.Errorf("%s has %s: put that in the agent's own file", source, literal.Value)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
