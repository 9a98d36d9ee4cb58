package scope_test

import (
	"os"
	"strings"
	"testing"
)

func TestShow(t *testing.T) {
	t.Parallel()
	w := newWorld(t, true)
	const want = `Scope of phase-1 in .egg-state/contracts/7.json:
*.md        --allow
Makefile    task-1-1: Makefile
src/auth/*  task-1-1: src/auth/login.py
            task-1-2: src/auth/token.py
tests/**    task-1-2: tests/**
`
	if got := w.In("lib").Janitor("scope", "show", "--allow", "*.md", "--contract", "../"+contractFile).Exits(0).Stdout; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	w.server.Janitor("scope", "show", "--phase", "slice-2", "--format", "json").Exits(0).Prints(`"phase":"phase-2"`, `"pattern":"docs/*"`)
	w.Write(".egg-state/contracts/8.json", wide)
	w.Janitor("scope", "show").Exits(2).Says("2 contracts", "--contract")
	w.Janitor("scope", "show", "--contract", "9.json").Exits(2).Says("9.json")
	w.Janitor("scope", "show", "--contract", "").Exits(2)
	w.In(w.Home).Janitor("scope", "show").Exits(2).Says("not in a git repository")
}

func TestUnrestrictedSaysSo(t *testing.T) {
	t.Parallel()
	w := newWorld(t, false)
	w.Write("lib/a", "1")
	w.Janitor("scope", "check").Exits(0).Says("unrestricted", "no contract")
	w.strays([]string{"lib/a"}, "--allow", "src")
	w.strays(nil, "--allow", "lib")
	for text, why := range map[string]string{
		`{"current_phase": "implement", "phases": []}`: "lists no files",
		strings.Replace(wide, "implement", "plan", 1):  "in phase plan",
	} {
		w.Write(contractFile, text)
		w.Janitor("scope", "check").Exits(0).Says("unrestricted", why)
		w.Janitor("scope", "show").Exits(0).Prints("unrestricted", why)
	}
	w.Write(contractFile, sample(t, "contract.json"))
	w.With("EGG_AGENT_ROLE=tester").Janitor("scope", "check").Exits(0).Says("unrestricted", "tester")
	w.With("EGG_AGENT_ROLE=tester").Janitor("scope", "check", "--role", "coder").Exits(1)
	w.strays([]string{"lib/a"})
}

func TestCheckSeesEveryChange(t *testing.T) {
	t.Parallel()
	w := newWorld(t, true)
	w.Commit("tests/.gitignore", "")
	w.upstream("upstream", "1")
	w.Git("merge", "--quiet", "--no-commit", "main")
	w.strays(nil)
	w.Git("commit", "--quiet", "--no-edit")
	w.strays(nil)

	w.Git("mv", "lib/a", "src/auth/a")
	w.Git("mv", "src/auth/login.py", "login.py")
	w.commitAll()
	w.Git("push", "--quiet", "--set-upstream", "origin", "task")
	w.Git("rm", "--quiet", "lib/b")
	w.Must(os.Chmod(w.Path("lib/c"), 0o755))
	w.Write(".git/info/exclude", "ignored")
	for _, name := range append(oddNames, "ignored", "src/auth/new", "Makefile", "src/authority", "sub/Makefile") {
		w.Write(name, "1")
	}
	uncommitted := append([]string{"lib/b", "lib/c", "src/authority", "sub/Makefile"}, oddNames...)
	w.strays(append(uncommitted, "lib/a", "login.py"))
	w.strays(append(uncommitted, "lib/a", "login.py"), "-C", "src")
	w.strays(uncommitted, "--base", "HEAD")
	w.Janitor("scope", "check", "--base", "nowhere").Exits(2).Says("nowhere")
}

func TestBadInputIsExit2(t *testing.T) {
	t.Parallel()
	w := newWorld(t, true)
	w.Janitor("scope", "install").Exits(0)
	w.Janitor("scope", "check", "--allow", "a/[b").Exits(2).Says("a/[b", "not closed")
	w.Commit("tests/x", "1")
	for text, place := range map[string]string{
		"{":                                    "line 1",
		strings.Replace(wide, "**", "../x", 1): "phases[0].tasks[0].files_affected[0]",
	} {
		w.Write(contractFile, text)
		for _, command := range [][]string{{"show"}, {"check"}, {"commit", "-m", "x"}, {"request", "x", "--reason", "y"}} {
			w.Janitor(append([]string{"scope"}, command...)...).Exits(2).Says(contractFile, place)
		}
		w.push().Exits(1).Says(place)
	}
	w.Write(contractFile, wide+strings.Repeat(" ", 8<<20))
	w.Janitor("scope", "check").Exits(2).Says(contractFile, "too large")
	w.push().Exits(1).Says("too large")
}

func TestRequests(t *testing.T) {
	t.Parallel()
	w := newWorld(t, true)
	for path, status := range map[string]int{
		contractFile: 1, "lib/../.egg-state/x": 1, ".EGG-STATE/x": 1, "../x": 2, "/x": 2, "lib": 2, "": 2, ".git/config": 2,
	} {
		if r := w.Janitor("scope", "request", path, "--reason", "x").Exits(status); r.Stdout != "" {
			t.Errorf("%q got an id: %s", path, r)
		}
	}
	w.Janitor("audit", "scope").Exits(0).Prints("Nothing to do")
	w.Janitor("scope", "approve", "req-none").Exits(1).Says("req-none")

	id := w.In("lib").Janitor("scope", "request", "a", "--reason", "x").Exits(0).Stdout
	if again := w.Janitor("scope", "request", w.Path("lib/a"), "--reason", "y").Exits(0).Stdout; again != id {
		t.Errorf("one file has requests %q and %q", id, again)
	}
	id = strings.TrimSpace(id)
	w.Write("lib/a", "1")
	w.Janitor("scope", "approve", id).Exits(0)
	w.strays(nil)
	w.strays([]string{"lib/a"}, "--phase", "phase-2")
	w.Janitor("scope", "deny", id).Exits(0)
	w.Janitor("scope", "approve", id).Exits(1).Says("denied")
	w.strays([]string{"lib/a"})
}
