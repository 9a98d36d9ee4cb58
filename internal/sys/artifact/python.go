package artifact

import (
	"encoding/csv"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// claimBytecode takes what was compiled from a source that is still there.
func claimBytecode(cache *entry) {
	for _, e := range cache.children {
		module, _, _ := strings.Cut(e.Name, ".")
		source := module + ".py"
		if e.isFile() && path.Ext(e.Name) == ".pyc" && (cache.parent.find(source) != nil || fsx.Exists(cache.parent.path()+"/"+source)) {
			e.claim = content
		}
	}
}

// claimEnvironment does nothing unless env is a virtual environment.
func claimEnvironment(env *entry) {
	for _, version := range env.find("lib").list() {
		site := version.find("site-packages")
		for _, info := range site.list() {
			if strings.HasSuffix(info.Name, ".dist-info") {
				claimWheel(env, "lib/"+version.Name+"/site-packages", info)
			}
		}
	}
	if config := env.find("pyvenv.cfg"); config.isFile() {
		claimScaffold(env, config)
	}
}

// claimWheel takes all that a RECORD lists, or none of it. A later install leaves other wheels' records alone.
func claimWheel(env *entry, site string, info *entry) {
	list := info.find("RECORD")
	rows, err := csv.NewReader(strings.NewReader(list.text())).ReadAll()
	if err != nil {
		return
	}
	var files []*entry
	for _, row := range rows {
		e := env.find(path.Join(site, row[0]))
		if e == nil || e.parent.Name == "__pycache__" { // Python writes those anew.
			continue
		}
		size := row[len(row)-1]
		e.installed = e.unchangedSince(list.Modified) && (size == "" || e.IsSymlink() || size == strconv.FormatInt(e.Len(), 10))
		files = append(files, e)
	}
	if slices.ContainsFunc(files, func(e *entry) bool { return !e.installed }) {
		return
	}
	for _, e := range files {
		e.claim = content
		if e.parent == info {
			e.claim = manifest
		}
	}
}

// claimScaffold takes what venv, virtualenv and uv make before any package is installed.
func claimScaffold(env, config *entry) {
	config.claim = record
	made := func(e *entry, c claim) {
		if e.unchangedSince(config.Modified.Add(installTime)) {
			e.claim = c
		}
	}
	scripts := strings.Fields("activate activate.bat activate.csh activate.fish activate.nu activate.ps1 Activate.ps1 activate_this.py deactivate.bat pydoc.bat")
	for _, e := range env.find("bin").list() {
		if slices.Contains(scripts, e.Name) || e.IsSymlink() && (strings.HasPrefix(e.Name, "python") || e.Name == "𝜋thon") {
			made(e, content)
		}
	}
	for _, version := range env.find("lib").list() {
		made(version.find("site-packages/_virtualenv.py"), content)
		made(version.find("site-packages/_virtualenv.pth"), content)
	}
	for _, name := range [...]string{"lib64", ".gitignore", ".lock", cacheTag} {
		made(env.find(name), trimming)
	}
}
