package githook

import (
	"path"
	"strings"

	"github.com/janitor/janitor/internal/base/human"
)

// template needs nothing from PATH. The earlier hook goes first, so that a push which it rejects uses up no warning.
const template = mark + version + `. Remove it with: janitor scope install @REMOVE@
janitor=@PROGRAM@
[ -x "$janitor" ] || janitor=$(command -v janitor) || {
	echo "janitor: the scope guard cannot find janitor, so the push is refused. Install janitor, then run: janitor scope install" >&2
	exit 3
}
updates=
while IFS= read -r line || [ -n "$line" ]; do
	updates="$updates$line
"
done
if [ -x "$0` + KeptSuffix + `" ]; then
	printf %s "$updates" | @FIRST@ "$@" || exit
fi
printf %s "$updates" | "$janitor" scope guard @FLAGS@ -- @NAME@ "$@"
`

func script(name, program string, flags []string, first string) string {
	removal, quoted := "--remove", make([]string, len(flags))
	if name == PreReceive {
		removal += " --pre-receive"
	}
	for i, flag := range flags {
		quoted[i] = human.Quote(flag)
	}
	return strings.NewReplacer("@REMOVE@", removal, "@PROGRAM@", human.AlwaysQuote(program),
		"@FIRST@", callOf(first), "@FLAGS@", strings.Join(quoted, " "), "@NAME@", name).Replace(template)
}

// callOf is the command that runs the earlier hook. A shell script that goes by
// its own name, as husky's does, is read by a shell that has the name it had.
func callOf(content string) string {
	const plain = `"$0` + KeptSuffix + `"`
	usesName := func(text string) bool { return strings.Contains(text, "$0") || strings.Contains(text, "${0") }
	line, _, _ := strings.Cut(content, "\n")
	interpreter, isScript := strings.CutPrefix(line, "#!")
	words := strings.Fields(interpreter)
	if !isScript || len(words) == 0 || !usesName(content) || strings.Contains(content, "BASH_SOURCE") {
		return plain
	}
	for line := range strings.Lines(content) {
		if usesName(line) && strings.Contains(line, "exec ") && !strings.Contains(line, "basename") {
			return plain // It starts itself again, and under its old name would never end.
		}
	}
	shell := words[0]
	if path.Base(shell) == "env" && len(words) > 1 {
		shell = words[1]
	}
	if shell = path.Base(shell); shell != "sh" && shell != "bash" && shell != "dash" {
		return plain
	}
	for i := range words {
		words[i] = human.Quote(words[i])
	}
	return strings.Join(words, " ") + ` -c '. ` + plain + `' "$0"`
}
