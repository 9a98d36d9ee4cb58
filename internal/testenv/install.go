package testenv

import (
	"encoding/json"
	"path/filepath"
)

// Install adds a package with this index.js to a project's node_modules, which it returns, and records it as npm does.
func (s *Sandbox) Install(project, name, code string) string {
	s.T.Helper()
	modules := s.Path(project, "node_modules")
	s.Write(filepath.Join(modules, name, "package.json"), `{"name":"`+name+`","version":"1.0.0"}`)
	s.Write(filepath.Join(modules, name, "index.js"), code)
	s.RecordInstall(project)
	return modules
}

// RecordInstall writes npm's record of all the packages in a project's node_modules.
func (s *Sandbox) RecordInstall(project string) {
	s.T.Helper()
	type version struct {
		Version string `json:"version"`
	}
	manifests, err := filepath.Glob(s.Path(project, "node_modules/*/package.json"))
	s.Must(err)
	packages := map[string]version{}
	for _, manifest := range manifests {
		packages["node_modules/"+filepath.Base(filepath.Dir(manifest))] = version{"1.0.0"}
	}
	text, err := json.Marshal(packages)
	s.Must(err)
	s.Write(s.Path(project, "node_modules/.package-lock.json"), `{"lockfileVersion":3,"packages":`+string(text)+"}")
}
