package hook

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/owner/claim"
	"github.com/janitor/janitor/internal/store"
)

// toolFailed ends a call that has failed, where an agent tells those apart.
const toolFailed = "PostToolUseFailure"

// after reports whether the event ends a tool call.
func (e Event) after() bool {
	return e.Name == "PostToolUse" || e.Name == "AfterTool" || e.Name == toolFailed
}

// call is the fields of an event about a tool call. Each is decoded only when it is needed, and none is stored.
type call map[string]json.RawMessage

// fieldOf is the zero value, or as much as fits, for a field that is absent or has another form.
func fieldOf[T any](c call, name string) (value T) {
	_ = json.Unmarshal(c[name], &value)
	return value
}

// isShell reports whether the tool runs a command on this machine.
func (c call) isShell() bool {
	name := fieldOf[string](c, "tool_name")
	return name != "" && slices.ContainsFunc(agents.All(), func(a *agents.Agent) bool { return a.Hook.Shell == name })
}

func (c call) mayMake() bool { return claim.MayMake(c["tool_input"]) && c.isShell() }

// command returns what stands for the call, its command, and where that runs.
func (c call) command(cwd string) (key, command, dir string) {
	input := fieldOf[struct {
		Command, Workdir string
		DirPath          string `json:"dir_path"`
	}](c, "tool_input")
	dir = cmp.Or(input.Workdir, input.DirPath)
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(cwd, dir)
	}
	return store.FileName(cmp.Or(fieldOf[string](c, "tool_use_id"), input.Command)), input.Command, dir
}

// result is a tool's response, in the words of any of the agents.
type result struct {
	Stdout, Stderr string
	// Told is what the model is told.
	Told        string `json:"llmContent"`
	Interrupted bool
	Status      int `json:"exit_code"`
}

func (c call) result() result {
	r := fieldOf[result](c, "tool_response")
	r.Stdout += fieldOf[string](c, "tool_response") + fieldOf[string](c, "error")
	return r
}

func (c call) outcome(failed bool) claim.Outcome {
	r := c.result()
	o := claim.Outcome{
		Output: r.Stdout + "\n" + r.Stderr + "\n" + r.Told,
		Failed: failed || r.Interrupted || r.Status != 0 || strings.Contains(r.Told, "\nExit Code: "),
	}
	if took := fieldOf[float64](c, "duration_ms"); took > 0 {
		// The agent needs a moment to start the hook.
		o.Began = time.Now().Add(-time.Duration(took)*time.Millisecond - 2*time.Second)
	}
	return o
}
