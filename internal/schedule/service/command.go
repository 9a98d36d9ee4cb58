package service

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// Environment returns what a job needs of this process's environment. It goes
// by name, so that no token or password can end up in a unit file.
func Environment(c *config.Config) ([]string, error) {
	home, err := fsx.Home()
	if err != nil {
		return nil, fault.Usage("%w", err)
	}
	env := []string{"HOME=" + home, "PATH=" + jobPath()}
	for _, name := range append([]string{
		"TMPDIR", "TMUX_TMPDIR", "EGG_WAIT_CURSOR_DIR", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_EXEC_PATH", "DOCKER_CONFIG",
	}, agents.DirVariables()...) {
		if value := os.Getenv(name); value != "" {
			if value, err = filepath.Abs(value); err != nil {
				return nil, err
			}
			env = append(env, name+"="+value)
		}
	}
	for _, name := range append([]string{"XDG_CONFIG_HOME", "XDG_STATE_HOME", "GIT_CONFIG_NOSYSTEM"}, c.JobVariables()...) {
		if value := os.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	for _, name := range []string{"DOCKER_HOST", "CONTAINER_HOST"} {
		if value := os.Getenv(name); strings.HasPrefix(value, "unix://") { // Any other may have a password, and is never asked.
			env = append(env, name+"="+value)
		}
	}
	return env, nil
}

// jobPath is the directories in which this PATH finds janitor's tools, in the
// same order, and then the system's. A whole PATH can outgrow a crontab line.
func jobPath() string {
	var found, dirs []string
	for _, name := range []string{"git", "tmux", "lsof", "docker", "podman"} {
		if path, err := exec.LookPath(name); err == nil {
			found = append(found, filepath.Dir(path))
		}
	}
	system := []string{"/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin"}
	for _, dir := range append(filepath.SplitList(os.Getenv("PATH")), system...) {
		if dir = filepath.Clean(dir); slices.Contains(found, dir) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return strings.Join(append(dirs, slices.DeleteFunc(system, func(dir string) bool { return slices.Contains(dirs, dir) })...), ":")
}

// Program is the path of this binary. Its name on PATH is preferred, as that
// may be a link which a package manager keeps across upgrades.
func Program() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("cannot find janitor's own path: %w", err)
	}
	if strings.Contains(self, "/go-build") {
		return "", fault.Usage("%s is a temporary build, which a job cannot rely on: use go install first", self)
	}
	if path, err := exec.LookPath("janitor"); err == nil {
		a, errA := fsx.Stat(self)
		if b, errB := fsx.Stat(path); errA == nil && errB == nil && a.SameFile(b) {
			return path, nil
		}
	}
	return self, nil
}

// argv is the job's command line, which needs no environment and no directory.
func (s Spec) argv() ([]string, error) {
	words := append([]string{s.Program}, s.Args...)
	if strings.Contains(s.Program, "=") { // env would take it for a variable.
		words = append([]string{"/bin/sh", "-c", `exec "$0" "$@"`}, words...)
	}
	if len(s.Env) > 0 {
		words = slices.Concat([]string{"/usr/bin/env"}, s.Env, words)
	}
	for _, word := range words {
		if !utf8.ValidString(word) || strings.ContainsFunc(word, unicode.IsControl) {
			return nil, fault.Usage("%q cannot go in a job, as it has a control character or is not UTF-8: rename it", word)
		}
	}
	return words, nil
}

// quoted is the command line with each word quoted for one kind of file.
func (s Spec) quoted(quote func(string) string) (string, error) {
	words, err := s.argv()
	for i := range words {
		words[i] = quote(words[i])
	}
	return strings.Join(words, " "), err
}

// plain reports whether a word needs quotes in no file.
func plain(word string) bool {
	return word != "" && strings.Trim(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:,=") == ""
}

// list writes a field of a calendar, with "*" for any value.
func list(values []int, format func(int) string) string {
	if values == nil {
		return "*"
	}
	words := make([]string, len(values))
	for i, n := range values {
		words[i] = format(n)
	}
	return strings.Join(words, ",")
}

func numbers(values []int) string { return list(values, strconv.Itoa) }
