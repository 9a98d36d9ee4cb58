package agents_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/config/shape"
)

func TestEveryAgentIsWellFormed(t *testing.T) {
	if err := agents.Check(append(agents.All(), agents.Caches)); err != nil {
		t.Error(err)
	}
	for _, a := range agents.All() {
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

func TestALooseAgentIsRefused(t *testing.T) {
	for want, a := range map[string]agents.Agent{
		"taken":        {Name: "codex"},
		"not exact":    {Name: "x", Worktrees: []agents.Place{{In: agents.InHome, Dir: "x", Shape: ".+"}}},
		"no directory": {Name: "x", Worktrees: []agents.Place{{In: agents.InHome, Shape: "[^/]+"}}},
		"is empty":     {Name: "x", BranchPrefixes: []string{""}},
		"not a glob":   {Name: "x", Tmux: agents.Tmux{Patterns: []string{"x["}}},
		"one group":    {Name: "x", Scratch: []agents.Scratch{{Rule: "log", Shape: "logs/.+", Owner: agents.ByPID}}},
		"its proof":    {Name: "x", Scratch: []agents.Scratch{{Rule: "log", Shape: "logs", Owner: agents.ByLock}}},
		"no link":      {Name: "x", Scratch: []agents.Scratch{{Rule: "old", Shape: "(1)", Owner: agents.ByLink}}},
		"lock reason":  {Name: "x", Life: agents.Life{LockReason: `x (\d+)`}},
	} {
		if err := agents.Check(append(agents.All(), &a)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gave %v, want %q", a, err, want)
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
