package artifact

import (
	"encoding/json"
	"path"
	"slices"
	"strings"
	"time"
)

// nodeRecords is the files in node_modules by which npm, pnpm and yarn know what they have installed.
var nodeRecords = [...]struct {
	name string
	// read returns the packages by their paths, such as node_modules/a/node_modules/b, or else by their names.
	read func(text string) map[string]bool
}{
	{".package-lock.json", readNpm},
	{".pnpm/lock.yaml", readPnpm},
	{".yarn-integrity", readYarnClassic},
	{".yarn-state.yml", readYarn},
}

// nodeNotes is what pnpm and yarn write besides their records. They too may stand for a finished install.
var nodeNotes = [...]string{".modules.yaml", ".pnpm-workspace-state.json", ".pnpm-workspace-state-v1.json", ".package-map.json"}

// install is what the latest record in a node_modules says.
type install struct {
	packages map[string]bool
	written  time.Time
	pnpm     bool
}

func claimModules(modules *entry) {
	in := install{pnpm: modules.find(".pnpm").isDir()}
	var records []*entry
	for _, r := range nodeRecords {
		file := modules.find(r.name)
		if !file.isFile() {
			continue
		}
		records = append(records, file)
		if file.Modified.After(in.written) {
			in.packages, in.written = r.read(file.text()), file.Modified
		}
	}
	for _, name := range nodeNotes {
		records = append(records, modules.find(name))
	}
	if len(in.packages) == 0 {
		in.written, records = time.Time{}, nil
	}
	for _, file := range records {
		if file.isFile() {
			file.claim = record
		}
	}
	in.claimPackages(modules, modules.Name)
}

func (in install) claimPackages(modules *entry, below string) {
	for _, e := range modules.list() {
		switch {
		case e.Name == ".bin":
			in.claimCommands(e)
		case e.Name == ".pnpm":
			in.claimPackages(e.find("node_modules"), below)
			for _, version := range e.children {
				in.claimPackages(version.find("node_modules"), below)
			}
		case e.Name[0] == '@':
			for _, scoped := range e.children {
				in.claimPackage(scoped, below, e.Name+"/"+scoped.Name)
			}
		default:
			in.claimPackage(e, below, e.Name)
		}
	}
}

// claimCommands takes links, and the scripts that pnpm writes in their place, after its record.
func (in install) claimCommands(bin *entry) {
	for _, e := range bin.children {
		if e.unchangedSince(in.written.Add(installTime)) && (e.IsSymlink() || in.pnpm && strings.HasPrefix(e.text(), "#!/bin/sh\nbasedir=")) {
			e.claim = content
		}
	}
}

// claimPackage takes all of a package or none: a patch is of use only with the rest.
func (in install) claimPackage(pkg *entry, below, name string) {
	below += "/" + name
	listed := in.packages[below] || in.packages[name]
	if pkg.IsSymlink() && (listed || in.pnpm) && pkg.unchangedSince(in.written.Add(installTime)) {
		pkg.claim = content
	}
	var files []*entry
	for _, e := range pkg.children {
		if e.Name == "node_modules" && e.IsDir() {
			in.claimPackages(e, below+"/node_modules")
		} else {
			files = e.files(files)
		}
	}
	own := pkg.find("package.json")
	if !own.isFile() {
		return
	}
	for _, e := range files {
		e.installed = in.cameWith(e, own) && (!listed || e.unchangedSince(in.written))
	}
	if !listed || slices.ContainsFunc(files, func(e *entry) bool { return !e.installed }) {
		return
	}
	for _, e := range files {
		e.claim = content
	}
	own.claim = manifest
}

// cameWith compares a file with its package's manifest, since a later install renews the record and leaves a patch.
func (in install) cameWith(e, own *entry) bool {
	if !e.unchangedSince(own.Modified.Add(installTime)) {
		return false
	}
	// An older file was moved here, unless it is from pnpm's store, where versions share their files.
	fromStore := in.pnpm && e.Linked() == own.Linked()
	return fromStore || !e.Modified.Before(own.Modified.Add(-installTime))
}

func readNpm(text string) map[string]bool {
	var lock struct {
		Packages map[string]struct{ Extraneous bool }
	}
	if json.Unmarshal([]byte(text), &lock) != nil {
		return nil
	}
	paths := map[string]bool{}
	for below, pkg := range lock.Packages {
		paths[below] = !pkg.Extraneous && strings.HasPrefix(below, "node_modules/")
	}
	return paths
}

// readPnpm reads keys such as '@scope/name@1.0.0': and, before pnpm 9, /name@1.0.0:.
func readPnpm(text string) map[string]bool {
	names := map[string]bool{}
	_, packages, _ := strings.Cut(text, "\npackages:\n")
	for line := range strings.Lines(packages) {
		if key, indented := strings.CutPrefix(line, "  "); indented && !strings.HasPrefix(key, " ") {
			names[packageName(strings.TrimLeft(key, `'"/`))] = true
		}
	}
	return names
}

func readYarnClassic(text string) map[string]bool {
	var integrity struct{ LockfileEntries map[string]string }
	if json.Unmarshal([]byte(text), &integrity) != nil {
		return nil
	}
	names := map[string]bool{}
	for pattern := range integrity.LockfileEntries {
		names[packageName(pattern)] = true
	}
	return names
}

// readYarn reads the items of the lists of locations.
func readYarn(text string) map[string]bool {
	paths := map[string]bool{}
	for line := range strings.Lines(text) {
		if below, found := strings.CutPrefix(strings.TrimSpace(line), `- "node_modules/`); found {
			paths[path.Join("node_modules", strings.TrimSuffix(below, `"`))] = true
		}
	}
	return paths
}

// packageName cuts the version from name@version.
func packageName(spec string) string {
	unscoped := strings.TrimPrefix(spec, "@")
	name, _, _ := strings.Cut(unscoped, "@")
	return spec[:len(spec)-len(unscoped)] + name
}
