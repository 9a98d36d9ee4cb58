package rules

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func pastedText() *Rule {
	return &Rule{
		Name: "pasted-text", Area: robustness, Severity: report.Medium, Effort: report.Small, Idiom: true,
		Finds: "free text that is pasted, as it is, into a string of JSON or Python, or into a `sed` replacement",
		Notes: "Free text is a line of a log, a command's errors, a commit's subject, or a message, a title or a prompt from outside the script. " +
			"For `sed s///`, base64, a directory and a branch's name count too. Text that has been through a filter or a replacement is taken to be escaped.",
		Lesser: "the string is one of JSON",
		Impact: "One quote, backslash or slash in an agent's output breaks the record or the command, and in Python it runs as code.",
		Fix:    "Pass it as an argument, and read `sys.argv`.",
		Fires: []string{
			`prompt=$1
python3 -c "print(len('''$prompt'''))"`,
			`issue=$(gh issue view "$n" --json title)
python3 - <<EOF
import json
print(json.loads('$issue'))
EOF`,
			`secret=$(openssl rand -base64 32)
sed -i "s/^SECRET=.*/SECRET=$secret/" .env`,
			`sed "s/@DIR@/$PWD/" unit.in`,
		},
		Mild: []string{
			`last=$(tail -1 agent.log)
echo "{\"last\": \"$last\"}" >progress.json`,
			`title=$(gh issue view "$n" --json title --jq .title)
cat >task.json <<EOF
{"title": "$title"}
EOF`,
			`said=$(build 2>&1)
printf '{"step": %d, "error": "%s"}' "$step" "$said"`,
			`message=$1
curl -d "{\"text\": \"$host: $message\"}" "$hook"`,
		},
		Quiet: []string{
			`prompt=$1
python3 -c "import sys; print(len(sys.argv[1]))" "$prompt"`,
			`last=$(tail -1 agent.log)
jq -n --arg last "$last" '{$last}' >progress.json`,
			`last=$(tail -1 agent.log | tr -d '"\\')
echo "{\"last\": \"$last\"}"`,
			`message=$1
message=${message//\"/}
echo "{\"message\": \"$message\"}"`,
			`say() { local message=$1; echo "{\"message\": \"$message\"}"; }
say started`,
			`echo "{\"task\": \"$1\"}"`,
			`secret=$(openssl rand -base64 32)
sed -i "s|^SECRET=.*|SECRET=$secret|" .env`,
			`reply=$(create "$title" 2>&1)
key=$(echo "$reply" | jq -r .key)
echo "{\"key\": \"$key\"}"`,
			`said=$(build 2>&1)
printf '{"step": "%s"} %s' "$step" "$said"`,
			`root=$(git rev-parse --show-toplevel)
name=${root##*/}
sed "s/@NAME@/$name/" unit.in`,
			`title=$1
[[ $title =~ ^[a-z]+$ ]] || exit
sed "s/@TITLE@/$title/" page.in`,
			`entry=$(cat <<EOF
{"type": "command"}
EOF
)
python3 -c "import json; json.loads('$entry')"`,
		},
		script: checkPastedText,
	}
}

// These match the text before a value that stands inside a string.
var (
	inJSONString   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"\w+\\?": ?\\?"[^"\n]*$`) })
	inPythonString = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\s=(:,]r?('|'''|""")$`) })
)

const (
	breaksJSON = "%s is pasted into a JSON string, which a quote or a backslash in it breaks"
	buildJSON  = "Build the JSON with `jq -n --arg`."
)

func checkPastedText(p *Pass, s *shell.Script) {
	for _, st := range s.Stmts {
		code, inline := st.InlinePython()
		for w := range words(st) {
			checkPasted(p, st, w, inline && w == code)
		}
		if st.Name == "printf" && len(st.Args) > 1 && strings.Contains(st.Args[0].Text, `":`) {
			checkFormatted(p, st)
		}
	}
	for _, h := range s.Heredocs {
		checkPasted(p, h.Stmt, h.Body, h.Content == shell.PythonCode)
	}
}

// checkPasted reports the first value in a word that can break out of it.
func checkPasted(p *Pass, st *shell.Stmt, w shell.Word, python bool) {
	const context = 80
	before, left := "", steps
	for part := range w.Parts {
		if part.Literal {
			before += part.Text[max(0, len(part.Text)-context):]
			continue
		}
		if left--; left < 0 {
			return
		}
		switch {
		case python && inPythonString().MatchString(before):
			if from := unescaped(st, part); from != nil && (from.freeText() || parsesAsJSON(before) && !from.has(writesItsOwn)) {
				reportPasted(p, st, part, "%s is pasted into a Python string, which a quote or a backslash in it breaks")
				return
			}
		case !python && strings.Contains(before, `":`) && inJSONString().MatchString(before):
			if from := unescaped(st, part); from != nil && from.freeText() && !st.Is("jq", "sed", "grep") {
				reportPasted(p, st, part, breaksJSON).low(Often).Fix = buildJSON
				return
			}
		case st.Name == "sed" && strings.HasPrefix(w.Text, "s/"):
			if from := unescaped(st, part); from != nil && (from.freeText() || from.has(printsSlashes) || oneOf(part.Var, "PWD", "HOME")) {
				reportPasted(p, st, part, "%s is pasted into s///, which a slash in it breaks").
					Fix = "Escape `/`, `&` and `\\` in it first, or replace with `${text//old/\"$new\"}`."
				return
			}
		}
		before = before[max(0, len(before)-context):] + "_"
	}
}

func parsesAsJSON(before string) bool {
	return strings.HasSuffix(strings.TrimRight(before, `'"`), "loads(")
}

// writesItsOwn knows a command whose output is text that the script spells out.
func writesItsOwn(s *shell.Stmt) bool {
	return s.Name == "cat" && redirectsInput(s, syntax.Hdoc, syntax.DashHdoc)
}

// reportPasted places a finding at the value's own line. format takes the value's name.
func reportPasted(p *Pass, st *shell.Stmt, value shell.Part, format string) *Fault {
	if value.Var == "" {
		return p.report(siteOf(st), format, "the output of a command")
	}
	return p.report(inTextOf(st, st.LineOf(value.Param.Pos())), format, "$"+value.Var)
}

// checkFormatted is checkPasted for the arguments of a printf.
func checkFormatted(p *Pass, printf *shell.Stmt) {
	pieces := firstFew(strings.Split(strings.ReplaceAll(printf.Args[0].Text, "%%", ""), "%"))
	for i, w := range printf.Args[1:min(len(printf.Args), len(pieces))] {
		if part := w.Sole(); part.Var != "" && strings.HasPrefix(pieces[i+1], "s") && inJSONString().MatchString(pieces[i]) {
			if from := unescaped(printf, part); from != nil && from.freeText() {
				p.report(siteOf(printf), breaksJSON, "$"+part.Var).low(Often).Fix = buildJSON
				return
			}
		}
	}
}

// unescaped follows a value back, and returns nil if something on its way may have made it safe.
func unescaped(at *shell.Stmt, part shell.Part) *trail {
	from := tracePart(at, part)
	escapes := func(name string) bool {
		return nameHas(name, "escape", "escaped", "esc", "sanitize", "sanitized", "safe", "quote", "quoted", "slug", "slugify")
	}
	if part.Param != nil && (part.Param.Repl != nil || part.Param.Length || part.Param.Index != nil) || from.examinedBy(matches) ||
		from.has(func(s *shell.Stmt) bool {
			return s.Is("sed", "tr", "awk", "cut", "wc", "perl", "python3", "basename", "md5sum", "sha256sum", "shasum", "xxd") ||
				s.Name == "grep" && s.Flag("oc") || escapes(s.Name) || nameHas(s.Name, "json")
		}) ||
		slices.ContainsFunc(from.uses, func(u use) bool {
			return escapes(u.name) || containsAny(u.at.Source(u.at.Stmt), "${"+u.name+"/", "${"+u.name+"##")
		}) {
		return nil
	}
	return from
}

// freeText reports whether a value is words that a person or a program chose.
func (t *trail) freeText() bool {
	if t.has(printsSlashes) || slices.ContainsFunc(t.uses, func(u use) bool {
		return nameHas(u.name, "file", "path", "dir", "url", "id", "count", "hash", "type", "code", "version")
	}) {
		return false
	}
	named := len(t.uses) > 0 && nameHas(t.uses[0].name, "message", "msg", "title", "body", "prompt", "description", "text", "summary", "goal", "query")
	fromOutside := t.has(func(s *shell.Stmt) bool { return s.Is("jq", "gh", "cat") }) ||
		slices.ContainsFunc(t.uses, func(u use) bool { return shell.Positional(u.name) && len(callers(u.at.Func)) == 0 })
	// What jq picks out of a reply is as likely a key as a sentence.
	return named && fromOutside || !t.has(func(s *shell.Stmt) bool { return s.Name == "jq" }) && t.has(func(s *shell.Stmt) bool {
		return s.Name == "tail" && s.Role != shell.Right || acts(s) && mergesErrors(s) && !s.Has("--version") ||
			gitRuns(s, "log") && containsAny(s.Source(s.Cmd), "%s", "%B", "--oneline")
	})
}

func printsSlashes(s *shell.Stmt) bool {
	return s.Is("base64", "pwd") || s.Has("-base64", "--show-current", "--abbrev-ref", "--show-toplevel")
}
