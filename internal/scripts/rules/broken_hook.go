package rules

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// What this file says of Claude Code was seen with version 2.1.358.

func brokenHook() *Rule {
	const hook = "# A PreToolUse hook for Claude Code.\n"
	return &Rule{
		Name: "broken-hook", Area: robustness, Severity: report.Medium, Effort: report.Trivial, Idiom: true,
		Finds: "a hook for Claude Code that reads what it is never sent, or answers in a way that has no effect or too much",
		Notes: "A hook gets `prompt`, `tool_name`, `tool_input` and `tool_response` as JSON, and none of them as a variable. A `decision` is `approve` or `block`. " +
			"`permissionDecision` and `additionalContext` count only inside `hookSpecificOutput`, beside `hookEventName`. After `exit 2` the agent reads " +
			"only standard error. An `allow` skips the user's permission. A script counts if it names Claude and an event, and no other agent.",
		Lesser: "the answer that is refused would only have let the call through",
		Impact: "The hook looks installed, but the guard stops nothing, the agent is not told why, or every command runs unasked.",
		Fix:    "Print `{\"hookSpecificOutput\": {\"hookEventName\": \"PreToolUse\", ...}}`, with `permissionDecision` or `additionalContext` inside.",
		Fires: []string{
			hook + `grep -q 'rm -rf' && echo '{"decision": "deny"}'`,
			hook + `jq -n --arg why "$why" '{decision: "ask", reason: $why}'`,
			hook + `cat <<EOF
{"hookSpecificOutput": {"permissionDecision": "deny"}}
EOF`,
			hook + `echo "{\"additionalContext\": \"$advice\"}"`,
			hook + `input=$(cat)
said=$(echo "$input" | jq -r '.tool_result.stdout // ""')`,
			hook + `asked=$(jq -r .user_prompt)`,
			hook + `[[ ${CLAUDE_TOOL_INPUT:-} == *--force* ]] && exit 2`,
			hook + `if jq -e .tool_input.force; then echo "never push by force"; exit 2; fi`,
			hook + `forced && exit 2
echo '{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}'
exit 0`,
			hook + `allow() { echo '{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}'; exit; }
forced && exit 2
allow`,
		},
		Mild: []string{hook + `echo '{"decision": "allow"}'`},
		Quiet: []string{
			hook + `grep -q 'rm -rf' && echo '{"decision": "block"}'`,
			hook + `echo '{"decision": "deny"}' >>audit.log; said=$(echo '{"decision": "deny"}'); echo '{"decision": "deny"}' | tee log >&2`,
			hook + `echo "no" >&2; echo '{"decision": "deny"}'; exit 2`,
			hook + `echo '{"hookSpecificOutput": {"hookEventName": "PreToolUse", "additionalContext": "a"}}'`,
			hook + `said=$(jq -r '.tool_response // .tool_result')`,
			hook + `said=$(jq -r .tool_result "$transcript")`,
			hook + `input=${CLAUDE_TOOL_INPUT:-$(cat)}`,
			hook + `if jq -e .tool_input.force; then echo "never push by force" >&2; exit 2; fi`,
			hook + `if jq -e .tool_input.force; then echo '{"decision": "block"}'; exit 2; fi`,
			hook + `exec >&2
if jq -e .tool_input.force; then echo "never push by force"; exit 2; fi`,
			hook + `reads_only || exit 0
echo '{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}'`,
			"# A BeforeTool hook for Gemini, after Claude's PreToolUse.\n" + `echo '{"decision": "deny"}'`,
			`echo '{"decision": "deny"}'`,
			hook + `forced && exit 2
reads_only || exit 0
echo '{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}'`,
			hook + `refuse() { echo "$*" >&2; }
if jq -e .tool_input.force; then refuse "never push by force"; echo stopped; exit 2; fi`,
			hook + `main() { jq -e .tool_input.force || return; echo stopped; exit 2; }
main >&2`,
			hook + `verdict() { echo '{"decision": "deny"}'; }
judge() { verdict; }
found=$(judge)`,
			hook + `printf '{"hookSpecificOutput": {"additionalContext": "a", '
printf '"hookEventName": "PreToolUse"}}'`,
			hook + `. ./event.sh
check "$TOOL_INPUT"`,
			"# Checks Claude's PreToolUse hooks.\n" + `if grep -rq deny hooks; then echo "an old answer"; exit 2; fi`,
		},
		script: checkBrokenHook,
	}
}

func checkBrokenHook(p *Pass, s *shell.Script) {
	if !isClaudeHook(s) {
		return
	}
	checkHookInput(p, s)
	for _, st := range s.Calls("echo", "printf", "jq", "cat") {
		if answer := answerOf(st); answer != "" {
			checkAnswer(p, st, answer)
		}
	}
	for _, exit := range s.Calls("exit") {
		if exit.Has("2") && explainsOnStdout(exit) && runsAsHook(s) {
			p.report(siteOf(exit.Prev), "after exit 2 the agent is shown only standard error, so it never sees this reason").Fix = "Print it with `>&2`."
		}
	}
}

// isClaudeHook is false for a script that may serve another agent too, which has other fields.
func isClaudeHook(s *shell.Script) bool {
	f := s.File
	opening := strings.ToLower(f.Path + strings.Join(f.Lines[:min(len(f.Lines), 10)], ""))
	if f.Skill || s.Within != nil || !strings.Contains(opening, "hook") || containsAny(f.Path, "gemini", "cursor", "codex", "openhands", ".github/") {
		return false
	}
	filed := strings.Contains(f.Path, "claude") && strings.Contains(f.Path, "hooks/")
	return (filed || f.Mentions("ToolUse", "UserPromptSubmit", "SessionStart", "additionalContext") && f.Mentions("Claude", "CLAUDE", ".claude", "permissionDecision")) &&
		!f.Mentions("BeforeTool", "Gemini CLI", "Cursor", "CURSOR", "Copilot", "COPILOT", "OpenHands")
}

// runsAsHook tells a hook from a tool that is about hooks: it lies among them, or reads its event.
func runsAsHook(s *shell.Script) bool {
	return strings.Contains(path.Dir(s.File.Path), "hooks") || slices.ContainsFunc(head(s.Calls("cat", "jq")), readsEvent)
}

func checkHookInput(p *Pass, s *shell.Script) {
	sent := map[string]string{"tool_result": "tool_response", "tool_output": "tool_response", "user_prompt": "prompt", "userPrompt": "prompt",
		"toolInput": "tool_input", "toolName": "tool_name"}
	for _, jq := range s.Calls("jq") {
		filter, _, _ := filterOf(jq)
		field := strings.TrimPrefix(append(jqTokens(filter[:min(len(filter), 40)]), "")[0], ".")
		if right := sent[field]; right != "" && !s.File.Mentions("."+right) && readsEvent(jq) {
			p.report(siteOf(jq), "Claude Code sends no %s, so this is always empty", field).Fix = "Read `." + right + "`."
		}
	}
	for _, v := range [][2]string{
		{"CLAUDE_TOOL_INPUT", "tool_input"}, {"TOOL_INPUT", "tool_input"}, {"TOOL_INPUT_file_path", "tool_input"}, {"CLAUDE_TOOL_NAME", "tool_name"},
		{"CLAUDE_TOOL_OUTPUT", "tool_response"}, {"CLAUDE_TOOL_RESULT", "tool_response"}, {"CLAUDE_USER_PROMPT", "prompt"}, {"CLAUDE_SESSION_ID", "session_id"},
	} {
		name, field := v[0], v[1]
		if readers := s.Readers(name); len(readers) > 0 && len(s.Assigns(name)) == 0 && !containsAny(readers[0].Source(readers[0].Stmt), "$1", "${1", "$(cat", "CLAUDE_CODE_") &&
			(strings.HasPrefix(name, "CLAUDE_") || !sourcesAny(s)) && !s.File.Mentions("."+field, `"`+field+`"`, "'"+field+"'") {
			p.report(siteOf(readers[0]), "Claude Code sets no $%s, so it never has a value here", name).Fix = "Read `." + field + "` from the JSON on standard input."
			return
		}
	}
}

// readsEvent reports whether a command reads the script's standard input, or a copy of it.
func readsEvent(st *shell.Stmt) bool {
	bare := func(s *shell.Stmt) bool {
		operands := s.Operands()
		return !hasInput(s) && (s.Name == "jq" && len(operands) == 1 && !s.Flag("n") || s.Name == "read" && s.Loop() == nil ||
			s.Is("cat", "head") && (len(operands) == 0 || s.Flag("c") || s.Has("/dev/stdin")) || s.Name == "python3" && argHolds(s, "stdin"))
	}
	from := &trail{left: steps / 4, shallow: true}
	from.input(st)
	return bare(st) || from.has(bare)
}

// answerOf returns the JSON that a command prints for the agent, without quotes and spaces, or "".
func answerOf(st *shell.Stmt) string {
	if st.Cmd == nil || !st.Is("echo", "printf", "jq", "cat") || st.Name == "jq" && !st.Flag("n") || !toAgent(st, 2) {
		return ""
	}
	var text string
	for _, w := range firstFew(st.Args) {
		text += w.Text
	}
	for _, r := range st.Redirs {
		text += shell.NewWord(r.Hdoc).Text
	}
	// Indented JSON is a sample in a message, and open braces mean that more is to come.
	if st.Name != "jq" && !strings.HasPrefix(strings.TrimLeft(text, "-en%s\\"), "{") || strings.Count(text, "{") != strings.Count(text, "}") {
		return ""
	}
	return strings.NewReplacer(`"`, "", `\`, "", " ", "", "\n", "", "\t", "").Replace(text)
}

// toAgent reports whether what a statement prints may be the script's own output, as far as depth calls show.
func toAgent(st *shell.Stmt, depth int) bool {
	calls := callers(st.Func)
	return reachesStdout(st) && (len(calls) == 0 || depth == 0 || slices.ContainsFunc(calls, func(call *shell.Stmt) bool { return toAgent(call, depth-1) }))
}

var unknownDecision = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[{,]decision:(deny|ask|allow|continue)[,}]`) })

func checkAnswer(p *Pass, st *shell.Stmt, answer string) {
	has := func(key string) bool { return containsAny(answer, "{"+key, ","+key) }
	blocksAnyway := func(s *shell.Stmt) bool { return s.Name == "exit" && s.Has("2") }
	if slices.ContainsFunc(firstFew(following(whole(st))), blocksAnyway) {
		return
	}
	denies := has("permissionDecision:deny") || has("permissionDecision:ask")
	switch decision := unknownDecision().FindStringSubmatch(answer); {
	case decision != nil && oneOf(decision[1], "deny", "ask"):
		p.report(siteOf(st), "Claude Code knows no decision %s, so it drops this answer and runs the tool", decision[1])
	case decision != nil:
		p.report(siteOf(st), "Claude Code knows no decision %s, so it drops this answer as a hook error", decision[1]).
			low(Often).Fix = "Leave `decision` out."
	case (denies || has("additionalContext:")) && !has("hookSpecificOutput:"):
		p.report(siteOf(st), "Claude Code ignores permissionDecision and additionalContext outside hookSpecificOutput")
	case (denies || has("additionalContext:")) && !strings.Contains(answer, "hookEventName"):
		p.report(siteOf(st), "Claude Code drops a hookSpecificOutput that has no hookEventName")
	case has("permissionDecision:allow") && has("hookEventName") && !has("updatedInput") && isLastWord(st, 2) &&
		st.Script.File.Mentions("exit 2", `"deny"`, `"block"`):
		p.report(siteOf(st), "this guard approves every call that it does not block, so the user is never asked for permission").
			Fix = "Print nothing and exit 0, which leaves the call to the usual permissions."
	}
}

// isLastWord reports whether a statement is what a script does when nothing else applies: at its end, or after ||.
func isLastWord(st *shell.Stmt, depth int) bool {
	if st.Role == shell.Right && st.Parent.Op() == syntax.OrStmt {
		return true
	}
	if st.Role != shell.Body || st.Next != nil && !quits(st.Next) {
		return false
	}
	if st.Func == nil {
		return st.Parent == nil && !earlier(st, window, abstains)
	}
	calls := st.Script.Calls(st.Func.Declares())
	return depth > 0 && st.Parent.Parent == st.Func && slices.ContainsFunc(firstFew(calls), func(call *shell.Stmt) bool { return isLastWord(call, depth-1) })
}

// abstains knows an `exit 0` with no answer, by which a hook that has a list of safe calls leaves the others alone.
func abstains(s *shell.Stmt) bool {
	return s.Name == "exit" && s.Has("0") && (s.Prev == nil || answerOf(s.Prev) == "")
}

// explainsOnStdout reports whether all that is said before an exit is plain text on standard output.
func explainsOnStdout(exit *shell.Stmt) bool {
	said := exit.Prev
	if said == nil || !said.Is("echo", "printf") || len(said.Args) == 0 || !toAgent(said, 2) || answerOf(said) != "" ||
		slices.ContainsFunc(head(exit.Script.Calls("exec")), toStderr) {
		return false
	}
	if text := said.Args[len(said.Args)-1]; text.Text == "" || nameHas(text.Text, "usage") || text.Sole().Var != "" && exit.Script.File.Mentions("decision", "Decision") {
		return false
	}
	for s, left := said, nextSteps; s != nil && left > 0; s, left = s.Prev, left-1 {
		if runs(s, 1, toStderr) {
			return false
		}
	}
	return true
}
