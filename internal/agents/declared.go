package agents

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/janitor/janitor/internal/base/glob"
)

// SessionVariable has the id of the session in all that `session exec` starts.
const SessionVariable = "JANITOR_SESSION"

// Wrapped stands for any program under `session exec`. Its session's marker has its name and its life.
var Wrapped = &Agent{Name: "session exec", Marks: Marks{Session: SessionVariable}}

// declared is the user's own agents. A process has one user, and so one list.
var declared atomic.Pointer[[]*Agent]

// Declare makes [All] list these agents too, in place of those declared earlier. They must have passed [Check].
func Declare(own []*Agent) { declared.Store(&own) }

// All lists the agents. Where two fit one name, the earlier has it.
func All() []*Agent {
	if own := declared.Load(); own != nil && len(*own) > 0 {
		return slices.Concat(BuiltIn(), *own)
	}
	return BuiltIn()
}

// CheckName refuses a name that could not stand in a session's id or in a metric's label.
func CheckName(name string) error {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	if name == "" || len(name) > 40 || strings.Trim(name, plain) != "" {
		return fmt.Errorf("%q is no name for an agent: use up to 40 letters, digits, dots, dashes and underscores", name)
	}
	return nil
}

// top stands in a pattern for the top of any of a repository's worktrees.
const top = "{top}"

// ParsePlace reads a pattern for the paths of worktrees, such as ~/fleet/*/* or {top}/.worktrees/*.
// A wildcard stands for a part of one name, since a place must be exact.
func ParsePlace(pattern string) (p Place, _ error) {
	var rest string
	switch {
	case strings.HasPrefix(pattern, "~/"):
		p.In, rest = InHome, pattern[2:]
	case strings.HasPrefix(pattern, "/"):
		p.In, rest = InRoot, pattern[1:]
	case strings.HasPrefix(pattern, top+"/"):
		p.In, rest = InTop, pattern[len(top)+1:]
	case strings.HasPrefix(pattern, top):
		p.In, rest = BesideTop, pattern[len(top):]
	default:
		return p, fmt.Errorf("%q is not an absolute path: start it with /, ~/ or %s", pattern, top)
	}
	names := strings.Split(filepath.Clean(rest), "/")
	wild := slices.IndexFunc(names, func(name string) bool { return strings.ContainsAny(name, glob.Special) })
	switch {
	case slices.Contains(names, "..") || strings.Contains(rest, "{") || strings.Contains(rest, "**"):
		return p, fmt.Errorf("%q is not exact: write it without .., ** and braces, and with a * for each name", pattern)
	case wild < 0:
		return p, fmt.Errorf("%q has no wildcard: end it with /* for the worktrees in that directory", pattern)
	case wild == 0:
		return p, fmt.Errorf("%q would take people's own worktrees too: name a directory before the first wildcard", pattern)
	}
	var shapes []string
	for _, name := range names[wild:] {
		if err := glob.Check(name); err != nil {
			return p, err
		}
		shapes = append(shapes, shapeOf(name))
	}
	p.Dir, p.Shape = filepath.Join(names[:wild]...), strings.Join(shapes, "/")
	if _, err := regexp.Compile(p.Shape); err != nil {
		return p, errors.New(pattern + " has a set in brackets that cannot be used: write one such as [a-z]")
	}
	return p, nil
}

// shapeOf turns the glob for one name into a regular expression.
func shapeOf(name string) string {
	return regexp.MustCompile(`(?s)\\.|\[.+?\]|.`).ReplaceAllStringFunc(name, func(part string) string {
		switch {
		case name == "*":
			return anyName
		case part == "*":
			return `[^/]*`
		case part == "?":
			return `[^/]`
		case strings.HasPrefix(part, "[!"), strings.HasPrefix(part, "[^"):
			return "[^/" + part[2:]
		case part[0] == '[':
			return part
		}
		return regexp.QuoteMeta(strings.TrimPrefix(part, `\`))
	})
}

// NamedForPID reports whether the agent's sessions have no life but that of the process in its marks.
func (a *Agent) NamedForPID() bool {
	return a.Marks.PID != "" && a.Life.Records == "" && a.Life.Locks == ""
}

// SessionOfPID is the id of such a session. It can be told from what the process left, also after its end.
func (a *Agent) SessionOfPID(pid int) string { return fmt.Sprintf("%s-%d", a.Name, pid) }
