package doctor

import (
	"context"
	"strings"

	"github.com/janitor/janitor/internal/sys/engine"
)

// testedEngines is by the name of the command line.
var testedEngines = map[string]string{engine.Docker: "20.10", engine.Podman: "4.3"}

// Engines asks each container engine for its version. It leaves out their addresses.
func Engines(ctx context.Context) (checks []Check) {
	lines, err := engine.Versions(ctx)
	for _, line := range lines {
		name := strings.TrimSuffix(strings.Fields(line)[0], ":")
		text := "is not local, and so is never asked"
		if version := versionIn(line[strings.LastIndex(line, ": "):]); version != "" {
			text = version + " (tested: " + testedEngines[name] + ")"
		}
		checks = append(checks, Check{Name: name, State: OK, Text: text})
	}
	switch {
	case err != nil:
		return append(checks, Check{"engine", Blind, "a container engine does not answer, so what its containers use is not known", "to see why: janitor audit containers"})
	case len(checks) == 0:
		return []Check{{Name: "engine", State: OK, Text: "no container engine is running"}}
	}
	return checks
}
