package discover

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/sys/fsx"
)

const (
	// maxProjects bounds a list of projects. One agent keeps each project's history in it.
	maxProjects = 64 << 20
	// maxSettings is far above a config with thousands of trusted projects.
	maxSettings = 1 << 20
)

// agentsProjects returns the directories that agents say they have worked in. With an error, there may be more.
func agentsProjects() (dirs []string, failed error) {
	for _, a := range agents.All() {
		for _, name := range a.Projects {
			for _, dir := range a.Dir.Paths() {
				found, err := readProjects(filepath.Join(dir, name))
				if dirs = append(dirs, found...); err != nil && !fsx.Missing(err) {
					failed = err
				}
			}
		}
	}
	return slices.DeleteFunc(dirs, func(dir string) bool { return !filepath.IsAbs(dir) }), failed
}

func readProjects(path string) (dirs []string, err error) {
	isTOML, limit := filepath.Ext(path) == ".toml", int64(maxProjects)
	if isTOML {
		limit = maxSettings
	}
	data, err := fsx.ReadFile(path, limit)
	if err != nil {
		return nil, err
	}
	if isTOML {
		dirs, err = projectKeys[struct{}](fsx.CleanText(data), toml.Unmarshal)
	} else {
		dirs, err = projectKeys[skipped](fsx.CleanText(data), json.Unmarshal)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the projects in %s", path) // The parser's message may quote a key.
	}
	return dirs, nil
}

// skipped is a JSON value of any type that is not kept.
type skipped struct{}

func (*skipped) UnmarshalJSON([]byte) error { return nil }

func projectKeys[V any](data []byte, unmarshal func([]byte, any) error) ([]string, error) {
	var file struct {
		Projects map[string]V `json:"projects" toml:"projects"`
	}
	err := unmarshal(data, &file)
	return slices.Sorted(maps.Keys(file.Projects)), err
}
