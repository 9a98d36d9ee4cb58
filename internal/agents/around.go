package agents

import (
	"path/filepath"
	"strings"
)

// Site is a path at which an agent would have a worktree.
type Site struct {
	Agent *Agent
	Path  string
	// Lasting is the nearest directory above it that stays when the agent's worktrees go.
	Lasting string
}

// SitesAround returns the sites that dir is or lies in, each place's deepest first. It reads no directory.
func SitesAround(dir string, temps []string) (sites []Site) {
	for _, a := range All() {
		for _, place := range a.Worktrees {
			for _, root := range a.rootsOf(place, dir, temps) {
				lasting := root
				if place.In == InTop {
					lasting = strings.TrimSuffix(root, "/"+place.Dir)
				}
				for top := dir; !place.Shared && strings.HasPrefix(top, root+"/"); top = filepath.Dir(top) {
					if place.Fits(top[len(root)+1:]) {
						sites = append(sites, Site{a, top, lasting})
					}
				}
			}
		}
	}
	return sites
}
