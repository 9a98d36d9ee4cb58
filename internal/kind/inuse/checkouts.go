package inuse

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/config"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

const (
	// maxScript bounds a hook, a shell's start-up file and the like. A larger hook is a program.
	maxScript = 1 << 20
	// maxCheckoutDirs keeps the search of a huge checkout to some tens of milliseconds. It goes level by level.
	maxCheckoutDirs = 2000
	// maxIncludes is how deep git follows them.
	maxIncludes = 10
)

// inRepo searches a repository's hooks, its config and each of its checkouts.
func (f *finder) inRepo(repo *git.Repo) {
	main := git.MainDir(repo.CommonDir)
	linked, err := repo.Linked()
	f.failed(err)
	checkouts := map[string]bool{}
	for _, l := range linked {
		checkouts[l.Path] = true
	}
	f.from = main
	f.inHooks(repo.CommonDir+"/hooks", main)
	f.inGitConfig(repo.CommonDir+"/config", main, maxIncludes)
	f.inGitConfig(repo.CommonDir+"/config.worktree", main, maxIncludes)
	lenders, err := repo.Lenders()
	f.failed(err)
	f.add("the repository "+main+" borrows objects from it", lenders...)
	if main != repo.CommonDir {
		f.inCheckout(main, checkouts)
	}
	for _, l := range linked {
		if l.Err == nil {
			f.from, f.by = l.Path, kind.Checkout(l.Path)
			f.inGitConfig(l.GitDir+"/config.worktree", l.Path, maxIncludes)
			f.inCheckout(l.Path, checkouts)
		}
	}
}

func (f *finder) inHooks(dir, top string) {
	f.add("the hooks directory "+dir+" leads into it", dir)
	for _, e := range f.linksIn(dir) {
		hook := filepath.Join(dir, e.Name())
		if strings.Contains(e.Name(), ".") {
			continue // Git runs no such file, and the samples are among them.
		}
		if info, err := fsx.Stat(hook); !f.failed(err) && info.Size <= maxScript {
			f.addScript("the git hook "+hook, top, f.text(hook, maxScript))
		}
	}
}

// inGitConfig reads the settings that name a program or a file that git needs. Others, such as safe.directory, only list places.
func (f *finder) inGitConfig(path, top string, includes int) {
	content := f.text(path, maxConfig)
	if !bytes.Contains(content, []byte("/")) {
		return
	}
	settings := config.New()
	if config.NewDecoder(bytes.NewReader(content)).Decode(settings) != nil {
		f.addScript(path, top, content)
		return
	}
	needed := []string{"core", "alias", "commit", "credential", "diff", "filter", "hook", "include", "includeif", "merge", "remote"}
	for _, section := range settings.Sections {
		name, options := strings.ToLower(section.Name), section.Options
		if !slices.Contains(needed, name) {
			continue
		}
		for _, sub := range section.Subsections {
			options = append(options, sub.Options...)
		}
		for _, o := range options {
			f.addWords(name+"."+o.Key+" in "+path, top, o.Value)
			switch {
			case name == "core" && o.IsKey("hooksPath") && o.Value != "":
				f.inHooks(f.pathFrom(top, o.Value), top)
			case strings.HasPrefix(name, "include") && includes > 0:
				f.inGitConfig(f.pathFrom(filepath.Dir(path), o.Value), top, includes-1)
			}
		}
	}
}

func (f *finder) pathFrom(dir, path string) string {
	if below, inHome := strings.CutPrefix(path, "~/"); inHome {
		return filepath.Join(f.home, below)
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// inCheckout searches a work tree, but for the checkouts in it that have their own turn.
func (f *finder) inCheckout(top string, checkouts map[string]bool) {
	for _, a := range agents.All() {
		for _, name := range a.ProjectConfigs {
			f.inAgentConfig(filepath.Join(top, name), top)
		}
	}
	queue := []string{top}
	for i := 0; i < min(len(queue), maxCheckoutDirs); i++ {
		dir := queue[i]
		entries := f.linksIn(dir)
		if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "pyvenv.cfg" || e.Name() == "conda-meta" }) {
			f.inPrefix(dir)
			continue
		}
		for _, e := range entries {
			switch name, path := e.Name(), dir+"/"+e.Name(); {
			case e.Type().IsRegular():
				f.inPathFile(path)
			case !e.IsDir(), name == ".git", strings.HasPrefix(name, ".janitor-"), checkouts[path]:
			case name == "node_modules":
				f.inNodeModules(path)
			case !fsx.Guarded(path) || fsx.Guarded(top):
				queue = append(queue, path)
			}
		}
	}
}

// inNodeModules finds linked packages and programs, and enters no package.
func (f *finder) inNodeModules(dir string) {
	for _, e := range f.linksIn(dir) {
		if e.IsDir() && (e.Name() == ".bin" || strings.HasPrefix(e.Name(), "@")) {
			f.linksIn(dir + "/" + e.Name())
		}
	}
}

// inPrefix searches a directory with a bin and a lib, such as ~/.local or a virtual environment.
func (f *finder) inPrefix(dir string) {
	f.linksIn(dir + "/bin")
	f.inNodeModules(dir + "/lib/node_modules")
	sites, _ := fs.Glob(os.DirFS(dir), "lib/py*/site-packages")
	for _, site := range sites {
		for _, e := range f.linksIn(filepath.Join(dir, site)) {
			f.inPathFile(filepath.Join(dir, site, e.Name()))
		}
	}
}

// inPathFile reads a file if it is one by which Python finds an editable install.
func (f *finder) inPathFile(path string) {
	name := filepath.Base(path)
	if !strings.HasSuffix(name, ".pth") && !strings.HasSuffix(name, ".egg-link") && !strings.HasPrefix(name, "__editable__") {
		return
	}
	// PyTorch gives its weights the same ending.
	if info, err := fsx.Stat(path); f.failed(err) || info.Size > maxScript {
		return
	}
	if content := f.text(path, maxScript); !bytes.Contains(content, []byte{0}) {
		f.addScript(path, filepath.Dir(path), content)
	}
}
