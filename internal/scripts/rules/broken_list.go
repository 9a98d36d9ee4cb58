package rules

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func brokenList() *Rule {
	return &Rule{
		Name: "broken-list", Area: robustness, Severity: report.Medium, Effort: report.Trivial, Idiom: true,
		Finds: "a list whose lines are not its items",
		Notes: "GNU's `xargs` runs `ls` even when `find` finds nothing. Without `-c`, `jq` spreads an object over lines, which a `.jsonl` file must not have. " +
			"`while read` drops a last item that no newline ends, as `printf %s` and `git log --pretty=format:` leave it.",
		Lesser: "the script does not itself read the `.jsonl` file by lines; or it is a last item that is dropped",
		Impact: "The script takes a stranger's file for the newest, cuts a record in half, or passes over an item.",
		Fix:    "Let `find` run that same `ls`, with its options, by `-exec ... {} +`.",
		Fires: []string{
			`newest=$(find runs -name '*.json' | xargs ls -t | head -1)`,
			`log=$state/runs.jsonl
jq -n --arg id "$id" '{$id}' >>"$log"
tail -1 "$log"`,
			`run=$(jq -n --arg id "$id" '{$id}')
echo "$run" >>runs.jsonl
while read -r run; do stop "$run"; done <runs.jsonl`,
		},
		Mild: []string{
			`jq -n --arg id "$id" '{$id}' >>runs.jsonl
jq -s length runs.jsonl`,
			`printf %s "$claimed" | tr , '\n' | while read -r file; do release "$file"; done`,
			`while read -r hash; do pick "$hash"; done < <(git log --pretty=format:%h)`,
		},
		Quiet: []string{
			`newest=$(find runs -name '*.json' -exec ls -t {} + | head -1)`,
			`newest=$(find runs -name '*.json' -print0 | xargs -0 -r ls -t | head -1)`,
			`[ -n "$(find runs -name '*.json')" ] || exit
newest=$(find runs -name '*.json' | xargs ls -t | head -1)`,
			`jq -nc --arg id "$id" '{$id}' >>runs.jsonl; jq -n '{a: 1} | .a' >>runs.jsonl; jq -n '{a: 1}' >>runs.log`,
			`run=$(jq -n '{a: 1}' | tr -d '\n')
echo "$run" >>runs.jsonl`,
			`printf %s "$claimed" | tr , '\n' | while read -r file || [ -n "$file" ]; do release "$file"; done`,
			`printf %s "$claimed" | tr , '\n' | sort | while read -r file; do release "$file"; done`,
			`while read -r hash; do pick "$hash"; done < <(git log --format=%h)`,
			`mv run.log "run.$now.old"
find . -name '*.old' | xargs ls -t | tail -n +6`,
			`for file in a b; do claimed+="$file,"; done
printf %s "$claimed" | tr , '\n' | while read -r file; do release "$file"; done`,
			`run=$(jq -n '{a: 1}')
echo $run >>runs.jsonl`,
		},
		script: checkBrokenList,
	}
}

func checkBrokenList(p *Pass, s *shell.Script) {
	for _, find := range s.Calls("find") {
		if listsEverything(find) {
			p.report(siteOf(find), "when nothing is found, GNU xargs still runs ls, so a file of the current directory is taken for the answer")
		}
	}
	for _, read := range s.Calls("read") {
		if dropsLastItem(read) {
			p.report(siteOf(read), "the list ends without a newline, so read fails on its last item and the loop drops it").
				low(Often).Fix = "End the list with a newline, or write `while read -r item || [ -n \"$item\" ]`."
		}
	}
	if s.File.Mentions(".jsonl") {
		for _, st := range s.Calls("jq", "echo", "printf") {
			checkJSONLines(p, st)
		}
	}
}

// listsEverything knows `find | xargs ls | ...` where the script has neither looked for something to find nor just made it.
func listsEverything(find *shell.Stmt) bool {
	rest := downstream(find)
	return len(rest) > 1 && rest[0].Name == "xargs" && rest[0].Has("ls") && !rest[0].Flag("Id") && find.Has("-name", "-iname") &&
		!containsAny(strings.SplitN(rest[0].Source(rest[0].Cmd), " ls", 2)[0], "-r", "0r") &&
		!earlier(find, 2*nextSteps, func(s *shell.Stmt) bool { return s.Name == "find" && s.Has(find.Args[0].Text) }) &&
		!earlier(find, nextSteps, func(s *shell.Stmt) bool { return s.Is("mv", "cp", "touch", "compgen") })
}

// dropsLastItem reports whether a read is all the condition of a loop whose list has no newline at its end.
func dropsLastItem(read *shell.Stmt) bool {
	loop := read.Parent
	if read.Role != shell.Cond || !loop.IsLoop() || read.Flag("d") {
		return false
	}
	var stages []*shell.Stmt
	if loop.Role == shell.Right && loop.Parent.IsPipe() {
		stages = loop.Script.Stmts[loop.Parent.Index+1 : loop.Index]
	} else if len(loop.Redirs) == 1 {
		if sub, ok := substitution(loop.Redirs[0].Word); ok {
			stages = loop.Script.Commands(&syntax.CmdSubst{Stmts: sub.Stmts})
		}
	}
	stages = slices.DeleteFunc(slices.Clone(firstFew(stages)), (*shell.Stmt).IsPipe)
	if len(stages) == 0 || slices.ContainsFunc(stages[1:], func(s *shell.Stmt) bool { return s.Name != "tr" || !s.Has(`\n`) || s.Flag("d") }) {
		return false
	}
	source := stages[0]
	return len(stages) > 1 && source.Name == "printf" && len(source.Args) == 2 && source.Args[0].Text == "%s" && givenWhole(source, source.Args[1]) ||
		gitRuns(source, "log") && argHolds(source, "--pretty=format:") && !argHolds(source, "%n", `\n`, "%B", "%b", "--name", "stat")
}

// givenWhole reports whether a word is a variable that the script has not built up, item by item, each with its separator.
func givenWhole(at *shell.Stmt, w shell.Word) bool {
	return w.Sole().Var != "" && !slices.ContainsFunc(at.Reaching(w.Sole().Var), func(a *shell.Assign) bool { return a.Append || a.Stmt.Loop() != nil })
}

// checkJSONLines finds an object that jq spreads over lines, and that is appended to a file of one record a line.
func checkJSONLines(p *Pass, st *shell.Stmt) {
	at := slices.IndexFunc(st.Redirs, func(r *syntax.Redirect) bool { return r.Op == syntax.AppOut && r.N == nil })
	if at < 0 || len(st.Args) == 0 {
		return
	}
	file, writer := shell.NewWord(st.Redirs[at].Word), st
	if value := st.Args[len(st.Args)-1].Sole(); st.Name != "jq" && value.Var != "" && value.Quoted && value.Param.Repl == nil {
		if from := st.Reaching(value.Var); len(from) == 1 && from[0].Value.Sole().Subst != nil {
			writer = st.Script.Stmts[from[0].Stmt.Last]
		}
	}
	if writer.Name != "jq" || writer.Flag("c") || writer.Has("--compact-output", "--indent") || !strings.HasSuffix(st.Resolve(file), ".jsonl") {
		return
	}
	if filter, _, _ := filterOf(writer); strings.HasPrefix(strings.TrimSpace(filter), "{") && strings.HasSuffix(strings.TrimSpace(filter), "}") {
		p.report(siteOf(writer), "without -c, jq spreads this record over several lines of a .jsonl file").
			lowIf(!readByLines(st.Script, file), Sometimes).Fix = "Give `jq` the option `-c`."
	}
}

func readByLines(s *shell.Script, file shell.Word) bool {
	return slices.ContainsFunc(head(s.Calls("tail", "head", "wc", "grep", "read")), func(st *shell.Stmt) bool {
		if st.Name == "read" && st.Loop() != nil {
			st = st.Loop()
		}
		return slices.ContainsFunc(slices.Collect(operandsAndFiles(st)), func(w shell.Word) bool { return w.Text == file.Text })
	})
}
