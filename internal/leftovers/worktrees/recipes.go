package worktrees

import (
	"bytes"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// recipe says that a command makes directories of these names from a manifest.
type recipe struct {
	names string
	// manifests are patterns for a file beside the directory, or with a leading slash for one inside.
	manifests string
	command   string
}

// recipes is tried in order.
var recipes = [...]recipe{
	{"node_modules", "package.json", "npm install"},
	{"dist build .next .nuxt .output .svelte-kit .angular .astro .docusaurus .turbo .parcel-cache", "package.json", "npm run build"},
	{"target", "Cargo.toml", "cargo build"},
	{"target", "pom.xml", "mvn package"},
	{"target", "build.sbt", "sbt compile"},
	{"build .gradle", "build.gradle build.gradle.kts settings.gradle settings.gradle.kts", "gradle build"},
	{"build", "/CMakeCache.txt", "cmake -B build && cmake --build build"},
	{"build .dart_tool", "pubspec.yaml", "dart pub get"},
	{".venv venv", "/pyvenv.cfg", "uv sync, or python -m venv and pip install"},
	{"__pycache__", "*.py", "python -m compileall"},
	{".tox", "tox.ini pyproject.toml setup.cfg", "tox"},
	{".pytest_cache", "/" + cacheTag, "pytest"},
	{".mypy_cache", "/" + cacheTag, "mypy"},
	{".ruff_cache", "/" + cacheTag, "ruff check"},
	{"_build deps", "mix.exs", "mix deps.get && mix compile"},
	{"_build", "dune-project", "dune build"},
	{".build", "Package.swift", "swift build"},
	{"Pods", "Podfile", "pod install"},
	{"obj", "*.csproj *.fsproj", "dotnet build"},
	{".zig-cache zig-out", "build.zig", "zig build"},
	{".stack-work", "stack.yaml", "stack build"},
	{"dist-newstyle", "*.cabal cabal.project", "cabal build"},
}

// installers tell by its lock file which tool a JavaScript project uses.
var installers = [...][2]string{{"pnpm-lock.yaml", "pnpm"}, {"yarn.lock", "yarn"}, {"bun.lock", "bun"}, {"bun.lockb", "bun"}}

// The tag by which any tool says that a directory is a cache: https://bford.info/cachedir/
const (
	cacheTag       = "CACHEDIR.TAG"
	cacheSignature = "Signature: 8a477f597d28d172789f06886806bc55"
)

func recipeNames() (names []string) {
	for _, r := range recipes {
		names = append(names, strings.Fields(r.names)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// commandFor returns what makes the directory again, or "" if it has neither its manifest nor a tag.
func commandFor(dir string) string {
	parent, name := filepath.Split(dir)
	for _, r := range recipes {
		if !slices.Contains(strings.Fields(r.names), name) ||
			!slices.ContainsFunc(strings.Fields(r.manifests), func(manifest string) bool { return hasManifest(dir, manifest) }) {
			continue
		}
		for _, tool := range installers {
			if rest, npm := strings.CutPrefix(r.command, "npm"); npm && isFile(parent+tool[0]) {
				return tool[1] + rest
			}
		}
		return r.command
	}
	if hasManifest(dir, "/"+cacheTag) {
		return "the tool whose cache it is"
	}
	return ""
}

func hasManifest(dir, manifest string) bool {
	parent := filepath.Dir(dir)
	switch {
	case manifest == "/"+cacheTag:
		tag, _ := fsx.ReadNoFollow(dir+manifest, 64<<10)
		return bytes.HasPrefix(tag, []byte(cacheSignature))
	case manifest[0] == '/':
		return isFile(dir + manifest)
	case manifest[0] == '*':
		names, _ := fsx.Names(parent)
		return slices.ContainsFunc(names, func(name string) bool { return path.Ext(name) == manifest[1:] && isFile(parent+"/"+name) })
	}
	return isFile(parent + "/" + manifest)
}

func isFile(path string) bool {
	info, err := fsx.Lstat(path)
	return err == nil && info.IsRegular()
}
