// Package testenv gives each test a machine of its own: a home, a temp dir and
// tmux sockets, with real git and the real command. Only tests import it, and
// it imports only report.
package testenv

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// Main is a TestMain that puts the test binary on PATH as "janitor", so that
// the race detector and coverage see the command too. main is cli.Main.
func Main(m *testing.M, main func() int) {
	testscript.Main(scrubbed{m: m}, map[string]func(){"janitor": func() { os.Exit(main()) }})
}

// Library is a TestMain for tests that never run the command.
func Library(m *testing.M) { os.Exit(scrubbed{m: m}.Run()) }

// scrubbed runs tests in a sandbox of last resort, so that one that forgets
// its own, or an example, still cannot reach the real machine.
type scrubbed struct {
	m     *testing.M
	chdir bool
}

func (s scrubbed) Run() int {
	root, err := makeRoot()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer removeRoot(root)
	// Under nohup or in a background job these are ignored, which children would inherit.
	for _, sig := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(sig) {
			signal.Notify(make(chan os.Signal, 1), sig)
		}
	}
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); ours(name) {
			_ = os.Unsetenv(name)
		}
	}
	for name, value := range variables(root) {
		_ = os.Setenv(name, value)
	}
	if err := hideCrontab(root); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	if s.chdir && os.Chdir(root) != nil {
		return 1
	}
	return s.m.Run()
}

// Examples is [Library] for a package whose examples use the current
// directory, which must then not be the checkout.
func Examples(m *testing.M) { os.Exit(scrubbed{m, true}.Run()) }

// ours reports whether a variable steers janitor, git, tmux or a container engine.
func ours(name string) bool {
	return slices.ContainsFunc([]string{"GIT_", "TMUX", "JANITOR_", "EGG_", "CLAUDE", "CODEX_", "GEMINI_", "OPENCODE", "COPILOT_", "CURSOR_", "SANDBOX", "DOCKER_", "CONTAINER_", "XDG_", "RUNMARK", "COLUMNS", "NO_COLOR"},
		func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// parent is short, because the path of a socket below it must fit in 104 bytes.
var parent = func() string {
	if dir := os.TempDir(); len(dir) < 30 {
		return dir
	}
	return "/tmp"
}()

func makeRoot() (string, error) {
	root, err := os.MkdirTemp(parent, "jt")
	if err != nil {
		return "", err
	}
	if root, err = filepath.EvalSymlinks(root); err != nil {
		return "", err
	}
	for _, dir := range []string{"home", "tmp", "tmux"} {
		if err := os.Mkdir(filepath.Join(root, dir), 0o755); err != nil {
			return "", err
		}
	}
	const config = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n[maintenance]\nauto = false\n"
	return root, os.WriteFile(filepath.Join(root, "home", ".gitconfig"), []byte(config), 0o644)
}

func removeRoot(root string) {
	if os.RemoveAll(root) != nil {
		_ = exec.Command("chmod", "-R", "u+rwX", root).Run()
		_ = os.RemoveAll(root)
	}
}

func variables(root string) map[string]string {
	tmp, noEngine := filepath.Join(root, "tmp"), "unix://"+filepath.Join(root, "no-engine.sock")
	return map[string]string{
		"HOME": filepath.Join(root, "home"), "TMPDIR": tmp, "JANITOR_TEMP_DIRS": tmp, "EGG_WAIT_CURSOR_DIR": tmp,
		"TMUX_TMPDIR": filepath.Join(root, "tmux"), "GIT_CONFIG_NOSYSTEM": "1", "GIT_CEILING_DIRECTORIES": filepath.Dir(root),
		"DOCKER_HOST": noEngine, "CONTAINER_HOST": noEngine,
		"GIT_TERMINAL_PROMPT": "0", "GORACE": "atexit_sleep_ms=0 halt_on_error=1",
		"JANITOR_NOTIFY_DESKTOP": "false",
	}
}

// Sandbox is one test's machine. Tests that each have their own can run in parallel.
type Sandbox struct {
	T testing.TB
	// Root holds the rest, and lies in no repository.
	Root, Home, Tmp string
	// Dir is where commands run; at first it is Root.
	Dir string
	env map[string]string
}

// New makes a sandbox that is removed after the test.
func New(t testing.TB) *Sandbox {
	t.Helper()
	root, err := makeRoot()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { removeRoot(root) })
	env := variables(root)
	env["PATH"] = os.Getenv("PATH")
	if dir := os.Getenv("GOCOVERDIR"); dir != "" {
		env["GOCOVERDIR"] = dir
	}
	return &Sandbox{T: t, Root: root, Home: env["HOME"], Tmp: env["TMPDIR"], Dir: root, env: env}
}

// With returns a view of the sandbox with more variables, each as NAME=value.
// A bare NAME is unset.
func (s *Sandbox) With(pairs ...string) *Sandbox {
	view := *s
	view.env = maps.Clone(s.env)
	for _, pair := range pairs {
		if name, value, set := strings.Cut(pair, "="); set {
			view.env[name] = value
		} else {
			delete(view.env, name)
		}
	}
	return &view
}

// In returns a view of the sandbox whose commands run in dir.
func (s *Sandbox) In(dir string) *Sandbox {
	view := *s
	view.Dir = s.Path(dir)
	return &view
}

// Getenv returns a variable of the sandbox.
func (s *Sandbox) Getenv(name string) string { return s.env[name] }

// Environ is the whole environment of the sandbox's commands.
func (s *Sandbox) Environ() (pairs []string) {
	for name, value := range s.env {
		pairs = append(pairs, name+"="+value)
	}
	return pairs
}

// Enter makes the test's own process use the sandbox, for calls of the
// library. Such a test cannot be parallel.
func (s *Sandbox) Enter() {
	for name, value := range s.env {
		s.T.Setenv(name, value)
	}
	s.T.Chdir(s.Dir)
}

// Must ends the test on an error.
func (s *Sandbox) Must(err error) {
	s.T.Helper()
	if err != nil {
		s.T.Fatal(err)
	}
}

// Eventually polls until done is true. The deadline is for a loaded machine, and measures nothing.
func (s *Sandbox) Eventually(what string, done func() bool) {
	s.T.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.T.Fatalf("gave up waiting until %s", what)
		}
	}
}
