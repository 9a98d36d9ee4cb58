package rules

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func stolenInput() *Rule {
	return &Rule{
		Name: "stolen-input", Area: robustness, Severity: report.Medium, Effort: report.Trivial, Idiom: true,
		Finds: "an agent, `ssh` or a question to the user inside a `while read` loop, where it reads the loop's list; and a heredoc that takes the place of a pipe",
		Notes: "`claude -p`, `codex exec` and `gemini -p` add their standard input to the prompt. They count in a function that the loop calls too. " +
			"In `data | python3 - <<EOF` the code is the input, and the data goes nowhere.",
		Impact: "The loop ends after its first item and reports success, the next item is taken for the user's answer, or the code works on no data.",
		Fix:    "Give the command `</dev/null`, or `</dev/tty` for a question, or read the list on another descriptor.",
		Fires: []string{
			`while read -r task; do
  claude -p "$task"
done <tasks.txt`,
			`review() { verdict=$(timeout 600 codex exec "review $1"); }
git diff --name-only | while IFS= read -r file; do review "$file"; done`,
			`while read -r host; do ssh "$host" tmux ls; done < <(hosts)`,
			`while read -r branch; do
  read -rp "Delete $branch? " answer
done <<<"$stale"`,
			"tail log | python3 - <<EOF\nprint(sys.stdin.read())\nEOF",
		},
		Quiet: []string{
			`while read -r task; do
  claude -p "$task" </dev/null
done <tasks.txt`,
			`while read -r task; do echo "$task" | claude -p; done <tasks.txt`,
			`while read -r task <&3; do claude -p "$task"; done 3<tasks.txt`,
			`while read -r host; do ssh -n "$host" tmux ls; done <hosts`,
			`while read -r host; do ssh -O exit "$host"; done <hosts`,
			`while read -r host; do ssh "${ssh_opts[@]}" "$host" tmux ls; done <hosts`,
			`while read -r task; do (exec </dev/null; claude -p "$task"); done <tasks.txt`,
			`while read -r line; do note "$line"; done < <(claude -p "list the faults")`,
			`while read -r task; do claude -p "$task"; done`,
			"tail log | python3 /dev/fd/3 3<<EOF\nprint(sys.stdin.read())\nEOF",
			"cat <<EOF | python3 -\nprint(1)\nEOF",
		},
		script: checkStolenInput,
	}
}

func checkStolenInput(p *Pass, s *shell.Script) {
	for _, st := range s.Stmts {
		if st.Role == shell.Right && st.Parent.IsPipe() && redirectsInput(st, syntax.Hdoc, syntax.DashHdoc) {
			p.report(siteOf(st), "the heredoc is the standard input of %s, so what is piped to it is lost", brief(st.Name)).
				Fix = "Pass the code with -c, or the data in a file."
		}
	}
	for _, read := range s.Calls("read") {
		loop := read.Loop()
		if loop == nil || !conditionOf(read, loop) || read.Flag("up") || hasInput(read) || !hasInput(loop) {
			continue
		}
		body := slices.DeleteFunc(slices.Clone(head(loop.Inside())), func(st *shell.Stmt) bool {
			return st.Index <= read.Index || st.Pos().Offset() >= loop.Cmd.End().Offset()
		})
		if thief := readerAmong(body, loop, 2); thief != nil {
			p.report(siteOf(thief), "%s reads standard input, which is the list of the loop at line %d", thief.Name, loop.Line)
		}
	}
}

// readerAmong returns a statement that reads the standard input of within, also in a function that one of them calls, or nil.
func readerAmong(list []*shell.Stmt, within *shell.Stmt, depth int) *shell.Stmt {
	calls := 0
	for _, st := range list {
		fn := st.Script.Funcs[st.Name]
		if fn == nil && !readsInput(st) || !sharesInput(st, within) {
			continue
		}
		if fn == nil {
			return st
		}
		if calls++; depth > 0 && calls <= callersRead {
			if inner := readerAmong(head(fn.Inside()), fn, depth-1); inner != nil {
				return inner
			}
		}
	}
	return nil
}

func readsInput(s *shell.Stmt) bool {
	switch s.Name {
	case "claude":
		return s.Has("-p", "--print")
	case "gemini":
		return s.Has("-p", "--prompt")
	case "codex":
		return s.Has("exec")
	case "ssh":
		return sshReadsInput(s)
	case "read":
		return s.Flag("p") && !s.Flag("u")
	}
	return false
}

func sharesInput(s, within *shell.Stmt) bool {
	for ; s != within; s = s.Parent {
		if hasInput(s) || s.Background || s.Parent != within && inputReplaced(s) {
			return false
		}
	}
	return true
}

// inputReplaced reports whether an `exec <file` comes before a statement in its list of commands.
func inputReplaced(s *shell.Stmt) bool {
	for left := window; s != nil && left > 0; s, left = s.Prev, left-1 {
		if s.Name == "exec" && hasInput(s) {
			return true
		}
	}
	return false
}

// hasInput reports whether a statement is given a standard input of its own.
func hasInput(s *shell.Stmt) bool {
	return s.Role == shell.Right && s.Parent.IsPipe() || redirectsInput(s, syntax.RdrIn, syntax.DplIn, syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc)
}

func redirectsInput(s *shell.Stmt, ways ...syntax.RedirOperator) bool {
	return slices.ContainsFunc(s.Redirs, func(r *syntax.Redirect) bool { return (r.N == nil || r.N.Value == "0") && slices.Contains(ways, r.Op) })
}
