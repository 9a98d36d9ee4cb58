package remove

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/report"
)

// SpareInUse makes a dead file that some process has open live.
func SpareInUse(ctx context.Context, env *kind.Env, dead []*kind.Item) {
	if len(dead) == 0 {
		return
	}
	var open map[string]int
	processes, openErr := env.Processes()
	if openErr == nil {
		open, openErr = processes.OpenFiles(ctx)
	}
	resolved := map[string]string{}
	for _, it := range dead {
		dir, name := filepath.Split(it.Target)
		err := openErr
		if err == nil && resolved[dir] == "" {
			resolved[dir], err = filepath.EvalSymlinks(dir)
		}
		if pid, inUse := open[filepath.Join(resolved[dir], name)]; inUse {
			it.Judged(report.Live, fmt.Sprintf("process %d has it open", pid))
		} else if err != nil {
			it.Judged(report.Unknown, "cannot tell which files are open: "+err.Error())
		} else {
			continue
		}
		it.Severity, it.Fix = "", ""
	}
}
