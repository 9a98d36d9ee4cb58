package values

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// brokenList finds a list whose lines are not its items.
//
// GNU's `xargs` runs `ls` even when `find` finds nothing. Without `-c`, `jq` spreads an object over lines, which a `.jsonl`
// file must not have. `while read` drops a last item that no newline ends, as `printf %s` and `git log --pretty=format:` leave
// it.
//
// It is milder if the script does not itself read the `.jsonl` file by lines; or it is a last item that is dropped.
func brokenList() *rule.Rule {
	return &rule.Rule{
		Name: "broken-list", Area: rule.Robustness, Severity: report.Medium, Milder: report.Low, Effort: report.Trivial, Idiom: true,
		Impact: "The script takes a stranger's file for the newest, cuts a record in half, or passes over an item.",
		Fix:    "Let `find` run that same `ls`, with its options, by `-exec ... {} +`.",
		Script: checkBrokenList,
	}
}

func checkBrokenList(p *rule.Pass, s *shell.Script) {
	for _, find := range s.Calls("find") {
		if listsEverything(find) {
			p.Report(rule.SiteOf(find), "when nothing is found, GNU xargs still runs ls, so a file of the current directory is taken for the answer")
		}
	}
	for _, read := range s.Calls("read") {
		if dropsLastItem(read) {
			p.Report(rule.SiteOf(read), "the list ends without a newline, so read fails on its last item and the loop drops it").
				Mild().Fix = "End the list with a newline, or write `while read -r item || [ -n \"$item\" ]`."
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
	rest := facts.Downstream(find)
	return len(rest) > 1 && rest[0].Name == "xargs" && rest[0].Has("ls") && !rest[0].Flag("Id") && find.Has("-name", "-iname") &&
		!facts.ContainsAny(strings.SplitN(rest[0].Source(rest[0].Cmd), " ls", 2)[0], "-r", "0r") &&
		!facts.Earlier(find, 2*facts.NextSteps, func(s *shell.Stmt) bool { return s.Name == "find" && s.Has(find.Args[0].Text) }) &&
		!facts.Earlier(find, facts.NextSteps, func(s *shell.Stmt) bool { return s.Is("mv", "cp", "touch", "compgen") })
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
		if sub, ok := facts.Substitution(loop.Redirs[0].Word); ok {
			stages = loop.Script.Substituted(&syntax.CmdSubst{Stmts: sub.Stmts})
		}
	}
	stages = slices.DeleteFunc(slices.Clone(facts.FirstFew(stages)), (*shell.Stmt).IsPipe)
	if len(stages) == 0 || slices.ContainsFunc(stages[1:], func(s *shell.Stmt) bool { return s.Name != "tr" || !s.Has(`\n`) || s.Flag("d") }) {
		return false
	}
	source := stages[0]
	return len(stages) > 1 && source.Name == "printf" && len(source.Args) == 2 && source.Args[0].Text == "%s" && givenWhole(source, source.Args[1]) ||
		facts.GitRuns(source, "log") && facts.ArgHolds(source, "--pretty=format:") && !facts.ArgHolds(source, "%n", `\n`, "%B", "%b", "--name", "stat")
}

// givenWhole reports whether a word is a variable that the script has not built up, item by item, each with its separator.
func givenWhole(at *shell.Stmt, w shell.Word) bool {
	return w.Sole().Var != "" && !slices.ContainsFunc(at.Reaching(w.Sole().Var), func(a *shell.Assign) bool { return a.Append || a.Stmt.Loop() != nil })
}

// checkJSONLines finds an object that jq spreads over lines, and that is appended to a file of one record a line.
func checkJSONLines(p *rule.Pass, st *shell.Stmt) {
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
	if filter := filterOf(writer); strings.HasPrefix(filter, "{") && strings.HasSuffix(filter, "}") {
		p.Report(rule.SiteOf(writer), "without -c, jq spreads this record over several lines of a .jsonl file").
			MildIf(!readByLines(st.Script, file)).Fix = "Give `jq` the option `-c`."
	}
}

// filterOf returns the filter of a jq call, or "" if the script does not spell it out.
func filterOf(jq *shell.Stmt) string {
	for i := 0; i < len(jq.Args); i++ {
		switch w := jq.Args[i]; {
		case facts.OneOf(w.Text, "--arg", "--argjson", "--slurpfile", "--rawfile", "--argfile"):
			i += 2
		case w.Text == "-L":
			i++
		case !w.Literal():
			return ""
		case !strings.HasPrefix(w.Text, "-"):
			return strings.TrimSpace(w.Text)
		}
	}
	return ""
}

func readByLines(s *shell.Script, file shell.Word) bool {
	return slices.ContainsFunc(facts.Head(s.Calls("tail", "head", "wc", "grep", "read")), func(st *shell.Stmt) bool {
		if st.Name == "read" && st.Loop() != nil {
			st = st.Loop()
		}
		return slices.ContainsFunc(slices.Collect(facts.OperandsAndFiles(st)), func(w shell.Word) bool { return w.Text == file.Text })
	})
}
