package processes

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// shown is what a person would call the tree: the first process that is not the shell which an agent wraps a command in.
func (t *tree) shown() *process {
	shown := t.top()
	for {
		child := slices.IndexFunc(t.members, func(p *process) bool { return p.Parent == shown.PID })
		if child < 0 || scriptOf(shown) == "" {
			return shown
		}
		shown = t.members[child]
	}
}

// command is the command line of that process, which works in dir.
func (p *process) command(dir string) string {
	if programOf(p.args) == "" {
		return masked([]string{p.Name}, dir)
	}
	return masked(p.args, dir)
}

const (
	mask     = "***"
	maxWords = 12
)

// harmless is the shapes of the words that are shown. No list of the shapes of secrets would be whole.
var harmless = sync.OnceValue(func() (h struct{ flag, address, part, script, hint *regexp.Regexp }) {
	h.flag = regexp.MustCompile(`^--[a-z][a-z0-9-]{0,40}$|^-[a-zA-Z]$|^--$`)
	// A bare name is no host, since user:1234 has that shape too.
	h.address = regexp.MustCompile(`^([a-z]{2,10}://)?((localhost|\*|\[[0-9a-f:]+\]|[a-z0-9-]+(\.[a-z0-9-]+)+)?:\d{1,5}/?|localhost|\d{1,3}(\.\d{1,3}){3})$`)
	h.part = regexp.MustCompile(`^([A-Z]?[a-z]{1,20}(\d{1,2}[a-z]{0,8})?|[A-Z]{1,4}\d?|\d{1,5})$`)
	h.script = regexp.MustCompile(`\.([cm]?[jt]s|py|rb|pl|sh)$`)
	h.hint = regexp.MustCompile(`(?i)key|token|secret|pass|pwd|auth|bearer|cred|login|^--pin$`)
	return h
})

// masked is a command line with only the words that are known to be harmless. Relative paths are from dir.
func masked(args []string, dir string) string {
	words, h := wordsOf(args), harmless()
	if len(words) == 0 {
		return mask
	}
	shown, run := []string{nameOrMask(filepath.Base(words[0]))}, runWords(words)
	for i := 1; i < len(words) && len(shown) <= maxWords; i++ {
		word := words[i]
		name, value, joined := strings.Cut(word, "=")
		switch {
		case h.flag.MatchString(word):
		case joined && h.flag.MatchString(name):
			word = name + "=" + valueOrMask(name, value, dir)
		case len(word) > 2 && word[0] == '-' && h.flag.MatchString(word[:2]):
			word = word[:2] + mask
		case slices.Contains(run, i) && pathOrMask(word, dir) == mask:
			word = nameOrMask(word)
		default:
			word = valueOrMask(words[i-1], word, dir)
		}
		if word != mask || shown[len(shown)-1] != mask {
			shown = append(shown, word)
		}
	}
	if len(shown) > maxWords {
		shown[maxWords] = "..."
	}
	return strings.Join(shown, " ")
}

// valueOrMask shows a number, an address or a path that exists. Even a number is a secret after a word that says so.
func valueOrMask(before, word, dir string) string {
	_, err := strconv.ParseUint(word, 10, 16)
	announced := !strings.Contains(before, "/") && harmless().hint.MatchString(before)
	if !announced && (err == nil || harmless().address.MatchString(word)) {
		return word
	}
	return pathOrMask(word, dir)
}

func pathOrMask(word, dir string) string {
	path := word
	if !filepath.IsAbs(word) {
		path = dir + "/" + word // Join would clean away a name that does not exist.
	}
	if _, err := os.Lstat(path); err != nil || word == "" || dir == "" && path != word {
		return mask
	}
	if below, inside := strings.CutPrefix(word, dir+"/"); inside && dir != "" && below != "" {
		return below
	}
	return word
}

// runnerOf is the program's name without its version.
func runnerOf(args []string) string {
	return strings.TrimRight(strings.ToLower(programOf(args)), "0123456789.")
}

func isOperand(word string) bool { return !strings.HasPrefix(word, "-") }

// runWords returns the positions of the words that say what a known runner runs.
func runWords(words []string) (at []int) {
	runner := runnerOf(words)
	managers := []string{"npm", "pnpm", "yarn", "bun", "deno", "npx", "bunx", "uv", "uvx", "pipx", "poetry", "bundle", "cargo", "go", "make"}
	interpreters := []string{"node", "nodejs", "python", "ruby", "perl", "sh", "bash"}
	for i := 1; i < len(words); i++ {
		word := words[i]
		switch {
		case slices.Contains([]string{"-y", "--yes", "--", "-u", "--test", "--watch"}, word) || !isOperand(word) && strings.Contains(word, "="):
		case runner == "python" && word == "-m":
			return []int{i + 1}
		case !isOperand(word): // What follows may be its value.
			return at
		case slices.Contains(interpreters, runner) && harmless().script.MatchString(word):
			return []int{i}
		case !slices.Contains(managers, runner):
			return nil
		case slices.Contains([]string{"run", "run-script", "exec", "dlx", "x", "task", "tool"}, word):
			at = append(at, i)
		default:
			return append(at, i)
		}
	}
	return at
}

// nameOrMask shows the name of a program, a script or a package, if it is made of plain words and short numbers.
func nameOrMask(word string) string {
	parts := strings.FieldsFunc(word, func(r rune) bool { return strings.ContainsRune("/.-_@:+", r) })
	login := strings.Contains(word, "://") || strings.Index(word, "@") > 0 && strings.ContainsAny(word[:strings.Index(word, "@")], "/:")
	if len(word) > 120 || login || slices.ContainsFunc(parts, func(part string) bool { return !harmless().part.MatchString(part) }) {
		return mask
	}
	return word
}
