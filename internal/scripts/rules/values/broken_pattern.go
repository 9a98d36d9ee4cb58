package values

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// brokenPattern finds a pattern for `grep`, `sed` or `awk` that cannot match what it is written for.
//
// `grep` takes a pattern that starts with a dash for an option, and fails. Between brackets, `\s` is a backslash or an s. Only
// `grep -P` knows `(?!`. `awk` tries the end of a range on the line that starts it. A greedy group leaves nothing for a
// `(\.git)?` after it.
func brokenPattern() *rule.Rule {
	return &rule.Rule{
		Name: "broken-pattern", Area: rule.Robustness, Severity: report.Medium, Milder: report.Low, Effort: report.Trivial, Idiom: true,
		Impact: "The search finds nothing, or the wrong thing, and says nothing of it: a check for secrets passes, or a list of tasks is empty.",
		Fix:    "Put `-e` before the pattern.",
		Script: checkBrokenPattern,
	}
}

func checkBrokenPattern(p *rule.Pass, s *shell.Script) {
	for _, grep := range s.Calls("grep", "egrep") {
		checkDash(p, grep)
		if operands := grep.Operands(); len(operands) > 0 && !grep.Flag("PF") && !grep.Has("--perl-regexp", "--fixed-strings") {
			checkDialect(p, grep, operands[0].Passed())
		}
	}
	for _, sed := range s.Calls("sed") {
		for _, w := range facts.FirstFew(sed.Operands()) {
			// What follows the pattern of an s command is no pattern.
			if text := w.Passed(); len(text) > 2 && text[0] == 's' && !shell.IsNameByte(text[1]) {
				pattern, _, _ := strings.Cut(text[2:], text[1:2])
				checkDialect(p, sed, pattern)
			}
		}
	}
	for _, awk := range s.Calls("awk", "gawk") {
		if slices.ContainsFunc(awk.Args, endsWhereItStarts) {
			p.Report(rule.SiteOf(awk), "the end of this range matches the line that starts it, so awk takes that line alone").
				Fix = "Use a flag, as in `/^## Open/ { on = 1; next } /^##/ { on = 0 } on`."
		}
	}
	if !s.File.Mentions(`(\.git)?`) || s.File.Mentions("%.git", `%\.git`, `.git$/`, `.git$|`, `.git$#`, `.git//`, " .git)") {
		return
	}
	for _, st := range s.Calls("sed", "[[") {
		if keepsSuffix(st) {
			p.Report(rule.SiteOf(st), "the group before `(\\.git)?` takes the .git too, so the repository's name keeps it").
				Fix = "Take the suffix off first, with `${url%.git}`."
		}
	}
}

// keepsSuffix reports whether a greedy group stands before an optional .git, and its text is used.
func keepsSuffix(st *shell.Stmt) bool {
	before, after, found := strings.Cut(st.Source(st.Cmd), `)(\.git)?`)
	if repeated := strings.TrimRight(before, "+*?"); !found || repeated == before || !strings.HasSuffix(repeated, "[^/]") && !strings.HasSuffix(repeated, ".") {
		return false
	}
	group := strconv.Itoa(strings.Count(before, "("))
	return strings.Contains(after, `\`+group) || st.Name == "[[" && st.Script.File.Mentions("BASH_REMATCH["+group)
}

// checkDash finds a pattern that grep takes for an option.
func checkDash(p *rule.Pass, grep *shell.Stmt) {
	for _, w := range grep.Args {
		switch {
		case dashedPattern(w) && (len(grep.Operands()) < 2 || strings.HasPrefix(w.Text, "---")), w.Sole().Var != "" && holdsDashes(grep, w.Sole()):
			p.Report(rule.SiteOf(grep), "grep takes a pattern that starts with a dash for an option, and fails without searching")
			return
		case !strings.HasPrefix(w.Text, "-"), facts.OneOf(w.Text, "--", "--regexp"), w.Text != "-" && w.Text[1] != '-' && strings.ContainsAny(w.Text, "ef"):
			return
		}
	}
}

// dashedPattern reports whether a word starts with a dash, but is quoted and spelt as no option would be.
func dashedPattern(w shell.Word) bool {
	for first := range w.Parts {
		return first.Quoted && len(first.Text) > 2 && first.Text[0] == '-' && !shell.IsNameByte(first.Text[1]) && !strings.Contains(first.Text, "=")
	}
	return false
}

// holdsDashes reports whether a variable may be a text that starts with three dashes, such as the first line of a key.
func holdsDashes(at *shell.Stmt, part shell.Part) bool {
	dashes := func(w shell.Word) bool { return strings.HasPrefix(w.Text, "---") }
	if !at.Script.File.Mentions("'---", `"---`) || part.Param.Exp != nil {
		return false
	}
	from := facts.TracePart(at, part)
	var values []shell.Word
	for _, u := range from.Uses {
		for _, a := range u.At.Reaching(u.Name) {
			values = append(append(values, a.Value), facts.Head(a.List)...)
		}
	}
	built := func(w shell.Word) bool { return !w.Literal() && w.Sole().Var == "" }
	return len(from.Commands) == 0 && slices.ContainsFunc(values, dashes) && !slices.ContainsFunc(values, built)
}

// checkDialect finds Perl's syntax in a POSIX pattern.
func checkDialect(p *rule.Pass, st *shell.Stmt, pattern string) {
	extended := st.Name == "egrep" || st.Flag("E")
	for i, end := 0, 0; i+1 < len(pattern); i++ {
		switch escape := pattern[i : i+2]; {
		case escape[0] == '\\' && i < end && strings.Contains("sSdw", escape[1:]) && !decimalCode(pattern[i:]):
			p.Report(rule.SiteOf(st), "between brackets, %s stands for a backslash or the letter %s", escape, escape[1:]).
				Fix = "Write a POSIX class, such as `[[:space:]]` or `[[:digit:]]`."
			return
		case escape[0] == '\\':
			i++
		case i < end:
		case escape[0] == '[':
			end = i + len(bracketed().FindString(pattern[i:min(len(pattern), i+facts.Window/4)]))
		case escape == "(?" && extended && i+2 < len(pattern) && strings.Contains("!=<", pattern[i+2:i+3]):
			p.Report(rule.SiteOf(st), "%s has no look-ahead or look-behind, so this does not match as in Perl", st.Name).
				Fix = "Match broadly, and take out the exceptions with `grep -v`."
			return
		}
	}
}

// decimalCode knows the \d128 of GNU's sed.
func decimalCode(text string) bool {
	return len(text) > 2 && text[1] == 'd' && '0' <= text[2] && text[2] <= '9'
}

var (
	bracketed = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\[\^?\]?(\[:\w+:\]|[^\]])*\]`) })
	// awkRange captures the literal start of the line that opens a range, the pattern that ends it, and any && after that.
	awkRange = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:^|[\s;}])/(?:\^|(#))([-\w\pL #:]*)(?:[$.\[\\(][^/|]*)?/ *, */([^/]{1,80})/( *&&)?`)
	})
)

// endsWhereItStarts reports whether an awk program has a range whose end matches every line that can open it.
func endsWhereItStarts(program shell.Word) bool {
	if !strings.Contains(program.Text, "/,") {
		return false
	}
	found := awkRange().FindStringSubmatch(program.Passed())
	if found == nil || strings.Contains(found[3], "$()") || found[4] != "" {
		return false
	}
	end, err := regexp.CompilePOSIX(found[3])
	if err != nil {
		return false
	}
	start := found[1] + found[2]
	match := end.FindStringIndex(start + "\x00")
	return match != nil && match[1] <= len(start)
}
