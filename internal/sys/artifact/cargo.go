package artifact

import (
	"path"
	"slices"
	"strings"
	"time"
)

const (
	cacheTag          = "CACHEDIR.TAG"
	cargoInfo         = ".rustc_info.json"
	cargoFingerprints = ".fingerprint"
)

// claimTarget takes what cargo keeps beside its profiles.
func claimTarget(target *entry) {
	// One that builds for another machine has a directory for that, with a tag of its own.
	for _, dir := range append([]*entry{target}, target.children...) {
		if tag := dir.find(cacheTag); tag.isFile() {
			tag.claim = trimming
		}
	}
	target.find(cargoInfo).claim = trimming
}

// profile is a directory such as target/debug. Cargo writes a unit's fingerprint once it has built it.
type profile struct {
	// units has when each was built, by its hash.
	units  map[string]time.Time
	latest time.Time
}

func claimProfile(dir *entry) {
	p := profile{units: map[string]time.Time{}}
	for _, unit := range dir.find(cargoFingerprints).children {
		hash := cargoHash(unit.Name)
		if hash == "" {
			continue
		}
		for _, e := range unit.files(nil) {
			if e.isFile() {
				e.claim, p.units[hash], p.latest = record, later(p.units[hash], e.Modified), later(p.latest, e.Modified)
			}
		}
	}
	if len(p.units) == 0 {
		return
	}
	for _, unit := range dir.find("build").list() {
		claimUpTo(p.units[cargoHash(unit.Name)], unit)
	}
	for _, crate := range dir.find("incremental").list() {
		for _, session := range crate.children {
			if strings.HasPrefix(session.Name, "s-") {
				claimUpTo(p.latest, session)
			}
		}
	}
	for _, e := range slices.Concat(dir.children, dir.find("deps").list(), dir.find("examples").list()) {
		p.claimOutput(e)
	}
}

// claimOutput goes by the name: a program that runs there may have put its data beside itself.
func (p profile) claimOutput(e *entry) {
	ext := path.Ext(e.Name)
	if !e.isFile() {
		return
	}
	if strings.HasPrefix(e.Name, ".cargo-") && e.Len() == 0 {
		e.claim = trimming // A lock.
	}
	if !slices.Contains([]string{"", ".d", ".o", ".dwo", ".rlib", ".rmeta", ".so", ".a", ".dylib", ".wasm", ".exe"}, ext) {
		return
	}
	if built, known := p.units[cargoHash(e.Name)]; known {
		claimUpTo(built, e)
		return
	}
	// What is copied to a name with no hash gets a list of its sources, after the last fingerprint.
	stem := strings.TrimSuffix(e.Name, ext)
	if e.parent.find(stem+".d").isFile() || e.parent.find(strings.TrimPrefix(stem, "lib")+".d").isFile() {
		claimUpTo(p.latest.Add(installTime), e)
	}
}

func claimUpTo(built time.Time, top *entry) {
	for _, e := range top.files(nil) {
		if e.unchangedSince(built) {
			e.claim = content
		}
	}
}

// cargoHash returns the hash in a name such as libapp-0123456789abcdef.rlib, or "".
func cargoHash(name string) string {
	const digits = 16
	stem, _, _ := strings.Cut(name, ".")
	hash := stem[strings.LastIndexByte(stem, '-')+1:]
	if len(hash) != digits || strings.Trim(hash, "0123456789abcdef") != "" {
		return ""
	}
	return hash
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
