package processes

import (
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/internal/sys/tmuxctl"
)

// command is what a person would call the tree: the first process that is not the shell which an agent wraps a command in.
func (t *tree) command() string {
	shown := t.top()
	for {
		child := slices.IndexFunc(t.members, func(p proc.Own) bool { return p.Parent == shown.PID })
		args, _ := shown.Args() // It may just have ended.
		if child < 0 || !tmuxctl.IsShell(shown.Process) || !slices.ContainsFunc(args, isScriptFlag) {
			if len(args) == 0 || args[0] == "" {
				args = []string{shown.Name}
			}
			return masked(args)
		}
		shown = t.members[child]
	}
}

func isScriptFlag(arg string) bool { return arg == "-c" || arg == "-lc" || arg == "-ic" }

const (
	mask     = "***"
	maxWords = 12
)

// harmless is the shapes of the words that are shown. No list of the shapes of secrets would be whole.
var harmless = sync.OnceValue(func() (h struct{ flag, number, part, hint *regexp.Regexp }) {
	h.flag = regexp.MustCompile(`^--[a-z][a-z-]{0,30}$|^-[a-zA-Z]$|^--$`)
	h.number = regexp.MustCompile(`^\d{1,5}$`)
	h.part = regexp.MustCompile(`^([A-Z]?[a-z]{1,20}\d?|[A-Z]{1,4}|\d{1,5}|v\d{1,3})$`)
	h.hint = regexp.MustCompile(`(?i)key|token|secret|pass|pwd|auth|bearer|cred|login|^--pin$`)
	return h
})

// masked is a command line without what could be a secret.
func masked(args []string) string {
	words, h := wordsOf(args), harmless()
	if len(words) == 0 {
		return mask
	}
	shown := []string{plainOrMask(filepath.Base(words[0]))}
	secretFollows := false
	for i := 1; i < min(len(words), maxWords); i++ {
		word, before := words[i], words[i-1]
		name, value, joined := strings.Cut(word, "=")
		// What follows a flag is its value, but for the flags with which runners name what they run.
		isValue := strings.HasPrefix(before, "-") && !strings.Contains(before, "=") && !slices.Contains([]string{"-m", "-y", "--yes", "--"}, before)
		switch {
		case joined && h.flag.MatchString(name):
			word = name + "=" + portOrMask(name, value)
		case h.flag.MatchString(word):
		case secretFollows || joined || strings.HasPrefix(word, "-"):
			word = mask
		case isValue:
			word = portOrMask(before, word)
		default:
			word = plainOrMask(word)
		}
		// In a title, or after a word such as "login", there is no telling where a secret ends.
		secretFollows = secretFollows || h.hint.MatchString(name) && !strings.Contains(name, "/") || len(args) == 1 && word == mask
		shown = append(shown, word)
	}
	if len(words) > maxWords {
		shown = append(shown, "...")
	}
	return strings.Join(shown, " ")
}

func portOrMask(flag, value string) string {
	if strings.HasSuffix(flag, "port") && harmless().number.MatchString(value) {
		return value
	}
	return mask
}

// plainOrMask shows a word or a path that is made of plain words and short
// numbers. Of any other path it tries the last name, and of a URL the host.
func plainOrMask(word string) string {
	if strings.Contains(word, "://") {
		if u, err := url.Parse(word); err == nil && u.User == nil && isPlain(u.Scheme) && isPlain(u.Hostname()) && !strings.Contains(word, "@") {
			return u.Scheme + "://" + u.Host + "/" + mask
		}
		return mask
	}
	if isPlain(word) {
		return word
	}
	if base := filepath.Base(word); filepath.IsAbs(word) && isPlain(base) && len(base) > 3 {
		return mask + "/" + base
	}
	return mask
}

func isPlain(word string) bool {
	parts := strings.FieldsFunc(word, func(r rune) bool { return strings.ContainsRune("/.-_@", r) })
	keyLike := slices.ContainsFunc([]string{"sk-", "sk_", "pk_", "rk_", "xox", "ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "hf_"},
		func(prefix string) bool { return strings.HasPrefix(word, prefix) })
	return len(word) <= 120 && !keyLike && !slices.ContainsFunc(parts, func(part string) bool { return !harmless().part.MatchString(part) })
}
