package inuse

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// maxConfig bounds a file of settings. One agent keeps each project's history in its own.
const maxConfig = 64 << 20

// inHome searches PATH, and what the user has installed and set up.
func (f *finder) inHome() {
	var dirs []string
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(dir) {
			dirs = append(dirs, f.whole(filepath.Clean(dir)))
		}
	}
	if f.home != "" {
		dirs = append(dirs, f.inHomeDir()...)
	}
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(dirs))) {
		f.from = dir
		if filepath.Base(dir) == "bin" {
			f.inPrefix(filepath.Dir(dir))
		} else {
			f.linksIn(dir)
		}
	}
}

// inHomeDir reads the user's settings, and returns the directories in the home that may have links.
// A scheduled job has a shorter PATH than the user, so the usual ones on it are among them.
func (f *finder) inHomeDir() []string {
	config, _ := fsx.ConfigHome()
	for _, path := range []string{f.home + "/.gitconfig", config + "/git/config"} {
		f.inGitConfig(path, f.home, maxIncludes)
	}
	for _, name := range []string{".profile", ".bash_profile", ".bashrc", ".zshenv", ".zprofile", ".zshrc", ".config/fish/config.fish"} {
		f.addScript(f.home+"/"+name, f.home, f.text(f.home+"/"+name, maxScript))
	}
	dirs := []string{f.home, config}
	for _, a := range agents.All() {
		for _, path := range a.ConfigPaths() {
			f.inAgentConfig(path, f.home)
		}
		for _, dir := range a.Dir.Paths() {
			dirs = append(dirs, dir, dir+"/skills")
		}
	}
	for _, pattern := range []string{
		"bin", ".local/bin", ".cargo/bin", "go/bin", ".bun/bin", ".nvm/versions/node/*/bin", ".pyenv/versions/*/bin", ".virtualenvs/*/bin", "*conda*/envs/*/bin",
		".local/share/virtualenvs/*/bin", ".local/share/uv/tools/*/bin", ".local/share/pipx/venvs/*/bin", ".local/pipx/venvs/*/bin",
	} {
		found, _ := fs.Glob(os.DirFS(f.home), pattern)
		for _, dir := range found {
			dirs = append(dirs, filepath.Join(f.home, dir))
		}
	}
	return append(dirs, f.home+"/.local/bin") // pip needs no bin to install for the user.
}

// inAgentConfig reads the MCP servers and hooks in an agent's settings. The rest lists every place where it has worked.
func (f *finder) inAgentConfig(path, dir string) {
	content := f.text(path, maxConfig)
	if !bytes.Contains(content, []byte("/")) {
		return
	}
	what := "the agent's config " + path
	settings, err := parseSettings(path, content)
	if err != nil {
		f.addScript(what, dir, content) // Any path in it may be a server's.
		return
	}
	f.addWords(what, dir, commandsIn(settings)...)
	// What is set for one project matters only while that is there.
	projects, _ := settings["projects"].(map[string]any)
	from, by := f.from, f.by
	for _, project := range slices.Sorted(maps.Keys(projects)) {
		own, _ := projects[project].(map[string]any)
		if words := commandsIn(own); len(words) > 0 && fsx.Exists(project) {
			f.from = f.whole(project)
			f.by = kind.Checkout(f.from)
			f.addWords(what, project, words...)
		}
	}
	f.from, f.by = from, by
}

func parseSettings(path string, content []byte) (settings map[string]any, err error) {
	if filepath.Ext(path) == ".toml" {
		if len(content) > maxScript {
			return nil, fsx.TooLarge(maxScript, "bytes")
		}
		err = toml.Unmarshal(content, &settings)
		return settings, err
	}
	if err = json.Unmarshal(content, &settings); err == nil {
		return settings, nil
	}
	// The parser of comments has no bound on nesting.
	if bytes.Count(content, []byte("["))+bytes.Count(content, []byte("{")) > maxPath {
		return nil, err
	}
	if content, err = hujson.Standardize(bytes.Clone(content)); err == nil {
		err = json.Unmarshal(content, &settings)
	}
	return settings, err
}

func commandsIn(settings map[string]any) (words []string) {
	for _, key := range [...]string{"mcpServers", "mcp_servers", "mcp", "servers", "hooks", "statusLine", "notify", "plugin"} {
		words = appendStrings(words, settings[key])
	}
	return words
}

func appendStrings(words []string, value any) []string {
	switch v := value.(type) {
	case string:
		return append(words, v)
	case []any:
		for _, element := range v {
			words = appendStrings(words, element)
		}
	case map[string]any:
		for _, element := range v {
			words = appendStrings(words, element)
		}
	}
	return words
}

// inCrontab asks the program, as only that may read the table.
func (f *finder) inCrontab(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "crontab", "-l")
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = "/", append(os.Environ(), "LC_ALL=C"), &stderr, time.Second
	table, err := cmd.Output()
	said := strings.TrimSpace(stderr.String())
	hasNone := slices.ContainsFunc([]string{"no crontab", "No such file", "not allowed"}, func(text string) bool { return strings.Contains(said, text) })
	if err != nil && !hasNone && !errors.Is(err, exec.ErrNotFound) {
		f.err = fmt.Errorf("cannot tell what the crontab names: crontab -l: %.300s (%w)", said, err)
	}
	f.addScript("the crontab", f.home, table)
}
