package report

import (
	"strconv"
	"strings"

	"github.com/janitor/janitor/internal/base/human"
)

// mdText makes s plain text on one line, in a paragraph or a table cell.
func mdText(s string) string {
	s = human.Escape(s)
	var b strings.Builder
	for i, r := range s {
		switch {
		case r == '<':
			b.WriteString("&lt;")
			continue
		case strings.ContainsRune("\\`*_[]>|&~$@", r),
			i == 0 && strings.ContainsRune("#-+=", r),
			// These would start a bare link.
			r == ':' && strings.HasPrefix(s[i:], "://"), r == '.' && strings.HasSuffix(s[:i], "www"):
			b.WriteByte('\\')
		}
		b.WriteRune(r)
	}
	return b.String()
}

// mdCode makes s a code span. Renderers disagree on a span that holds a pipe
// or a backtick in a table, so such a name is plain text instead.
func mdCode(s string) string {
	if shown := human.Escape(s); s != "" && !strings.ContainsAny(shown, "`|<") {
		return "`" + shown + "`"
	}
	return mdText(s)
}

// mdAdvice is mdText for advice, which may mark code with pairs of backticks. It is not for table cells.
func mdAdvice(s string) string {
	parts := strings.Split(s, "`")
	if len(parts)%2 == 0 || strings.Contains(s, "``") {
		return mdText(s)
	}
	for i, part := range parts {
		if parts[i] = mdText(part); i%2 == 1 {
			parts[i] = "`" + human.Escape(part) + "`"
		}
	}
	return strings.Join(parts, "")
}

// mdFence puts code in a fence that is longer than any run of backticks in it.
func mdFence(code string) string {
	code = human.EscapeLines(strings.ReplaceAll(code, "\t", "    "))
	fence := "```"
	for strings.Contains(code, fence) {
		fence += "`"
	}
	return fence + "sh\n" + code + "\n" + fence
}

func mdPlace(target string, line int) string {
	if line > 0 {
		target += ":" + strconv.Itoa(line)
	}
	return mdCode(target)
}

func mdRow(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

func mdHeader(names ...string) string {
	return mdRow(names...) + strings.Repeat("|---", len(names)) + "|\n"
}
