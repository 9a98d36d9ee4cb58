package hook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// hookTimeout is in seconds.
const hookTimeout = 5

// MaxSettings bounds a settings file, before and after a change.
const MaxSettings = 16 << 20

const (
	maxValues = 50_000
	// maxIndent is the widest step of indentation that is kept: each line repeats it for each level.
	maxIndent = 8
)

type handler struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	Timeout int    `json:"timeout"`
}

type matcherGroup struct {
	Matcher string    `json:"matcher,omitempty"`
	Hooks   []handler `json:"hooks"`
}

// WithHook returns Claude Code settings that run command for janitor's events,
// or with an empty command settings that run no janitor hook. All else keeps
// its value and its place; if nothing has to change, neither does a byte.
func WithHook(settings []byte, command string) ([]byte, error) {
	text := fsx.CleanText(settings)
	if err := fsx.CheckJSON(text, maxValues); err != nil {
		return nil, err
	}
	var top, hooks object
	if len(bytes.TrimSpace(text)) > 0 {
		if err := json.Unmarshal(text, &top); err != nil {
			if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
				return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(text[:max(syntax.Offset-1, 0)], []byte("\n")), err)
			}
			return nil, err
		}
	}
	if err := decodeField(top, "hooks", &hooks); err != nil {
		return nil, err
	}
	changed := false
	for _, event := range []string{SessionStart, preToolUse, sessionEnd} {
		var groups []object
		if err := decodeField(hooks, event, &groups); err != nil {
			return nil, err
		}
		groups, did, err := withHandler(groups, event, command)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", event, err)
		}
		if did {
			hooks, changed = withField(hooks, event, groups, len(groups) > 0), true
		}
	}
	if !changed {
		return settings, nil
	}
	return layOut(encode(withField(top, "hooks", hooks, len(hooks) > 0)), indentOf(text), bytes.Contains(settings, []byte("\r\n")))
}

// layOut refuses to make a file that could not be read again.
func layOut(compact []byte, indent string, crlf bool) ([]byte, error) {
	var out bytes.Buffer
	if err := json.Indent(&out, compact, "", indent); err != nil {
		return nil, err
	}
	text := append(out.Bytes(), '\n')
	if crlf {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	if len(text) > MaxSettings {
		return nil, fsx.TooLarge(MaxSettings, "bytes")
	}
	return text, fsx.CheckJSON(compact, maxValues)
}

// withHandler keeps a janitor hook that is there, as the user may have tuned it,
// unless it names another binary by its path.
func withHandler(groups []object, event, command string) (_ []object, changed bool, _ error) {
	present := false
	var kept []object
	for _, group := range groups {
		var handlers []object
		if err := decodeField(group, "hooks", &handlers); err != nil {
			return nil, false, err
		}
		others := slices.DeleteFunc(slices.Clone(handlers), func(h object) bool {
			var line string
			if decodeField(h, "command", &line) != nil || line != command && !isJanitorHook(line) || line == "" {
				return false
			}
			stays := command != "" && (line == command || !strings.Contains(line, "/"))
			present = present || stays
			return !stays
		})
		if len(others) == len(handlers) {
			kept = append(kept, group)
		} else if changed = true; len(others) > 0 {
			kept = append(kept, withField(group, "hooks", others, true))
		}
	}
	if present || command == "" {
		return kept, changed, nil
	}
	ours := matcherGroup{Hooks: []handler{{"command", command, hookTimeout}}}
	if event == preToolUse {
		ours.Matcher = "*"
	}
	var group object
	err := json.Unmarshal(encode(ours), &group)
	return append(kept, group), true, err
}

// isJanitorHook reports whether a command line is janitor's hook and nothing more.
func isJanitorHook(line string) bool {
	program, ok := strings.CutSuffix(strings.TrimSpace(line), " hook")
	if quoted := strings.HasPrefix(program, "'/"); quoted {
		return ok && strings.HasSuffix(program, "/janitor'")
	}
	return ok && !strings.ContainsAny(program, " ;&|") && (program == "janitor" || strings.HasSuffix(program, "/janitor"))
}

func indentOf(text []byte) string {
	for line := range bytes.Lines(text) {
		if rest := bytes.TrimLeft(line, " \t"); len(rest) < len(line) && bytes.HasPrefix(rest, []byte(`"`)) {
			return string(line[:min(len(line)-len(rest), maxIndent)])
		}
	}
	return "  "
}
