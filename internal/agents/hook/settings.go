package hook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/janitor/janitor/internal/agents"
)

// settings is an agent's file in the shape {"hooks": {EVENT: [{"hooks": [{"command": LINE}]}]}}.
type settings struct {
	*document
	format agents.Hook
}

func parseSettings(format agents.Hook, file []byte) (settings, error) {
	doc, err := parseDocument(file, format.Comments)
	if err != nil {
		return settings{}, err
	}
	s := settings{doc, format}
	if !absentOr('{', &doc.Value) {
		return s, errors.New("a JSON object is needed")
	}
	if !absentOr('{', s.hooks()) {
		return s, errors.New(`"hooks" is not an object`)
	}
	for _, event := range format.Events {
		groups := field(s.hooks(), event.Name)
		odd := func(group hujson.Value) bool { return !absentOr('{', &group) || !absentOr('[', field(&group, "hooks")) }
		if !absentOr('[', groups) || slices.ContainsFunc(elements(groups), odd) {
			return s, fmt.Errorf(`%q is not a list of objects, each with a list of "hooks"`, event.Name)
		}
	}
	return s, nil
}

func (s settings) hooks() *hujson.Value { return field(&s.Value, "hooks") }

// withEntries returns settings that run command for janitor's events, or with
// an empty command settings that run no janitor hook. All else keeps its text
// and its place; if nothing has to change, neither does a byte.
func withEntries(format agents.Hook, file []byte, command string) ([]byte, error) {
	s, err := parseSettings(format, file)
	if err != nil {
		return nil, err
	}
	before := s.Pack()
	var emptied []*hujson.Value
	for _, event := range format.Events {
		// A janitor hook that is there stays, as the user may have tuned it, unless it names another binary by its path.
		empty := s.dropHandlers(event, func(line string) bool {
			return isJanitorHook(line) && (command == "" || line != command && strings.Contains(line, "/"))
		})
		if command == "" && empty {
			emptied = append(emptied, field(s.hooks(), event.Name))
		} else if command != "" && s.entry(event, command).line == "" {
			if err := s.add(event, command); err != nil {
				return nil, err
			}
		}
	}
	if hooks := s.hooks(); dropEntries(hooks, func(v *hujson.Value) bool { return slices.Contains(emptied, v) }) {
		dropEntries(&s.Value, func(v *hujson.Value) bool { return v == hooks })
	}
	if bytes.Equal(before, s.Pack()) {
		return file, nil
	}
	return s.text(format.Comments)
}

// dropHandlers reports whether it has left the event with nothing.
func (s settings) dropHandlers(event agents.HookEvent, drop func(line string) bool) bool {
	return dropEntries(field(s.hooks(), event.Name), func(group *hujson.Value) bool {
		return dropEntries(field(group, "hooks"), func(handler *hujson.Value) bool { return drop(lineOf(handler)) })
	})
}

// entry is a line that runs janitor, and where in the settings it stands.
type entry struct {
	line, event    string
	group, handler int
}

// entry finds janitor's for an event, if there is one. command counts, whatever its program is named.
func (s settings) entry(event agents.HookEvent, command string) entry {
	for i, group := range elements(field(s.hooks(), event.Name)) {
		for j, handler := range elements(field(&group, "hooks")) {
			if line := lineOf(&handler); line == command || isJanitorHook(line) {
				return entry{line, event.Name, i, j}
			}
		}
	}
	return entry{}
}

func lineOf(handler *hujson.Value) string {
	if command := field(handler, "command"); command != nil && command.Value.Kind() == '"' {
		return command.Value.(hujson.Literal).String()
	}
	return ""
}

func (s settings) add(event agents.HookEvent, command string) error {
	type handler struct {
		Type    string          `json:"type"`
		Command json.RawMessage `json:"command"`
		Timeout int             `json:"timeout"`
	}
	group, err := json.Marshal(struct {
		Matcher string    `json:"matcher,omitempty"`
		Hooks   []handler `json:"hooks"`
	}{event.Matcher, []handler{{"command", json.RawMessage(hujson.String(command)), event.Timeout}}})
	if err != nil {
		return err
	}
	return s.appendElement(s.ensureField(s.ensureField(&s.Value, 0, "hooks"), 1, event.Name), 2, group)
}

// settingsEntries returns janitor's entry for each event, or an error if any of them would not run.
func settingsEntries(format agents.Hook, file []byte, command string) (entries []entry, _ error) {
	s, err := parseSettings(format, file)
	if err != nil {
		return nil, err
	}
	var missing []string
	for _, event := range format.Events {
		if e := s.entry(event, command); e.line != "" {
			entries = append(entries, e)
		} else {
			missing = append(missing, event.Name)
		}
	}
	if len(entries) == 0 {
		return nil, ErrNotInstalled
	} else if len(missing) > 0 {
		return nil, fmt.Errorf("it is not set for %s: %w", strings.Join(missing, ", "), ErrStale)
	}
	if off := s.Find(format.Off.Pointer); format.Off.Pointer != "" && off != nil && (hujson.Value{Value: off.Value}).String() == format.Off.Value {
		return nil, fmt.Errorf("%s is %s, which turns all hooks off", strings.ReplaceAll(format.Off.Pointer[1:], "/", "."), format.Off.Value)
	}
	return entries, nil
}

// isJanitorHook reports whether a command line is janitor's hook and nothing more.
func isJanitorHook(line string) bool {
	program, ok := strings.CutSuffix(strings.TrimSpace(line), " hook")
	if quoted := strings.HasPrefix(program, "'/"); quoted {
		return ok && strings.HasSuffix(program, "/janitor'")
	}
	return ok && !strings.ContainsAny(program, " ;&|") && (program == "janitor" || strings.HasSuffix(program, "/janitor"))
}
