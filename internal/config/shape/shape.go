// Package shape reads the patterns by which a user declares more refs and temp
// files, and refuses those that are too wide to delete by.
// It imports nothing else from this module.
package shape

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Pattern is a name with typed placeholders. It matches whole names only.
type Pattern struct {
	// Parts is the pattern cut at its slashes.
	Parts []Part
}

// Part matches one component of a name.
type Part struct {
	// Prefix is the text before the first placeholder.
	Prefix string
	// exact says that there is no placeholder.
	exact bool
	// compiled is lazy, as most patterns never meet a name with their prefix.
	compiled func() *regexp.Regexp
}

// placeholder returns the expression for what stands between braces.
func placeholder(name string) (string, error) {
	name, width, sized := strings.Cut(name, ":")
	count := "+"
	if sized {
		if n, err := strconv.Atoi(width); err != nil || n < 1 || n > 255 || strconv.Itoa(n) != width {
			return "", fmt.Errorf("{%s:%s} needs a length from 1 to 255", name, width)
		}
		count = "{" + width + "}"
	}
	classes := map[string]string{"int": "[0-9]", "hex": "[0-9a-f]", "alnum": "[0-9A-Za-z]", "word": "[0-9A-Za-z_-]"}
	fixed := map[string]string{
		"uuid":     "[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}",
		"epoch_ms": "([1-9][0-9]{12})",
		"epoch_s":  "([1-9][0-9]{9})",
	}
	if class, ok := classes[name]; ok {
		return class + count, nil
	}
	if expr, ok := fixed[name]; ok && !sized {
		return expr, nil
	}
	return "", fmt.Errorf("{%s} is not a placeholder: use {int}, {hex}, {alnum} or {word}, each with a length if you like, as in {hex:12}; "+
		"or {uuid}, {epoch_ms}, {epoch_s} or {uid}", strings.TrimSuffix(name+":"+width, ":"))
}

func parse(text string) (Pattern, error) {
	if strings.ContainsAny(text, "*?[]\\") {
		return Pattern{}, errors.New("a glob cannot decide a deletion: write placeholders such as {int} or {hex:12}")
	}
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == '\uFFFD' }) {
		return Pattern{}, errors.New("it holds a control character or is not UTF-8: remove that")
	}
	var p Pattern
	for component := range strings.SplitSeq(strings.ReplaceAll(text, "{uid}", strconv.Itoa(os.Geteuid())), "/") {
		part, err := parsePart(component)
		if err != nil {
			return Pattern{}, err
		}
		p.Parts = append(p.Parts, part)
	}
	return p, nil
}

func parsePart(text string) (Part, error) {
	if text == "" || text == "." || text == ".." {
		return Part{}, errors.New(`it has an empty part, "." or "..": write a plain relative name`)
	}
	prefix, _, open := strings.Cut(text, "{")
	expr := "^"
	for rest := text; rest != ""; {
		literal, after, opened := strings.Cut(rest, "{")
		name, after, closed := strings.Cut(after, "}")
		if opened != closed || strings.Contains(literal, "}") {
			return Part{}, errors.New("its braces do not pair up: close each placeholder")
		}
		expr, rest = expr+regexp.QuoteMeta(literal), after
		if opened {
			class, err := placeholder(name)
			if err != nil {
				return Part{}, err
			}
			expr += class
		}
	}
	return Part{prefix, !open, sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr + "$") })}, nil
}

// ParseRef reads a pattern of refs. It must name a namespace of some tool's own.
func ParseRef(text string) (Pattern, error) {
	p, err := parse(text)
	if err != nil {
		return p, err
	}
	if len(p.Parts) < 3 || !p.Parts[0].exact || p.Parts[0].Prefix != "refs" || !p.Parts[1].exact {
		return Pattern{}, errors.New("it could match branches, tags or remotes: start it with refs/NAME/, where NAME has no placeholder")
	}
	reserved := []string{
		"heads", "tags", "remotes", "notes", "stash", "replace", "bisect", "worktree", "rewritten", "original",
		"namespaces", "prefetch", "cr", "janitor",
	}
	// Case is folded, as some file systems do.
	if name := p.Parts[1].Prefix; slices.Contains(reserved, strings.ToLower(name)) {
		return Pattern{}, fmt.Errorf("refs/%s/ belongs to git or to janitor, and no shape may reach into it: name a tool's own namespace", name)
	}
	return p, nil
}

// minPrefix is how many letters and digits it takes for a name to say whose it is.
const minPrefix = 3

// ParseFile reads a pattern of files, relative to each temp dir.
func ParseFile(text string) (Pattern, error) {
	if strings.HasPrefix(text, "/") || strings.HasPrefix(text, "~") {
		return Pattern{}, errors.New("it must be relative to a temp dir: put the directory in temp_dirs")
	}
	p, err := parse(text)
	if err != nil {
		return p, err
	}
	telling := strings.Map(func(r rune) rune {
		if strings.ContainsRune(" .,_-+", r) {
			return -1
		}
		return r
	}, strings.ToLower(p.Parts[0].Prefix))
	if len(telling) < minPrefix || telling == "tmp" || telling == "temp" {
		return Pattern{}, fmt.Errorf("it could match anyone's files: start it with the tool's own prefix, of %d or more letters", minPrefix)
	}
	return p, nil
}

// Namespace is the directory that holds all that the pattern can match, with its last slash.
func (p Pattern) Namespace() string {
	dir := ""
	for _, part := range p.Parts[:len(p.Parts)-1] {
		if !part.exact {
			break
		}
		dir += part.Prefix + "/"
	}
	return dir
}

// Match reports whether name fits, and the latest time that it has in it, if any.
func (p Pattern) Match(name string) (stamp time.Time, ok bool) {
	components := strings.Split(name, "/")
	if len(components) != len(p.Parts) {
		return time.Time{}, false
	}
	for i, part := range p.Parts {
		t, ok := part.Match(components[i])
		if !ok {
			return time.Time{}, false
		}
		if t.After(stamp) {
			stamp = t
		}
	}
	return stamp, true
}

// Match is [Pattern.Match] for one component.
func (p Part) Match(name string) (stamp time.Time, ok bool) {
	if p.exact || !strings.HasPrefix(name, p.Prefix) {
		return time.Time{}, name == p.Prefix && p.exact
	}
	groups := p.compiled().FindStringSubmatch(name)
	if groups == nil {
		return time.Time{}, false
	}
	for _, digits := range groups[1:] {
		// Seconds are padded to milliseconds; the expression allows only digits.
		ms, _ := strconv.ParseInt((digits + "000")[:13], 10, 64)
		if t := time.UnixMilli(ms); t.After(stamp) {
			stamp = t
		}
	}
	return stamp, true
}
