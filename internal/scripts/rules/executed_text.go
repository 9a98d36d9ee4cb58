package rules

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func executedText() *Rule {
	return &Rule{
		Name: "executed-text", Area: robustness, Severity: report.Medium, Effort: report.Trivial, Idiom: true,
		Finds: "Markdown's backticks in a prompt, a report or a comment that the shell expands, and so runs",
		Notes: "The text is a heredoc with no quotes on its delimiter, or a sentence in double quotes. A fence of three backticks always counts. " +
			"Single ones count in a file that writes its substitutions as `$(...)`, unless they follow `=` or hold a pipe, a function or a command such as `date`.",
		Lesser: "it is in a skill, which may show it as a mistake",
		Impact: "A command that the text only mentions is run, and its output takes its place. What a fence holds, such as a diff, is run too.",
		Fix:    "Put a backslash before each backtick, or quote the heredoc's delimiter if it needs no variables.",
		Fires: []string{
			"branch=$(git branch --show-current)\nclaude -p <<EOF\nFix $branch. Never run `git push --force`.\nEOF",
			"cat >prompt.md <<EOF\nReview this:\n```\n$diff\n```\nEOF",
			"n=$(count)\ngh pr comment --body \"Found $n calls of `useState` here\"",
		},
		Mild: []string{
			"-- SKILL.md --\n~~~sh\nn=$(count)\necho \"Found $n calls of `useState` here\"\n~~~",
		},
		Quiet: []string{
			"branch=$(git branch --show-current)\nclaude -p <<EOF\nFix $branch. Never run \\`git push --force\\`.\nEOF",
			"n=$(count)\ncat <<'EOF'\nNever run `git push --force`.\nEOF",
			"n=$(count)\necho \"started at `date` on `hostname`\"",
			"n=$(count)\necho \"there are `jobs -p | wc -l` jobs\"",
			"left() { :; }\nn=$(count)\necho \"there are `left` jobs left\"",
			"n=$(count)\nname=\"`lookup`\"",
			"echo \"there are `count_jobs` jobs left\"",
			"n=$(count)\nlaunch `# the default is too slow` --fast",
			"n=$(count)\nname=`lookup`\necho \"there are `count_jobs` jobs left\"",
			"n=$(count)\ncat >settings <<EOF\nowner=`lookup`\nEOF",
		},
		script: checkExecutedText,
	}
}

func checkExecutedText(p *Pass, s *shell.Script) {
	if !s.File.Mentions("`") {
		return
	}
	modern := s.File.Mentions("$(") && !slices.ContainsFunc(s.Stmts, assignsBackticks)
	check := func(st *shell.Stmt, text shell.Word, heredoc bool) {
		before := ""
		for part := range text.Parts {
			isValue := strings.HasSuffix(before, "=")
			if before = part.Text; !backticks(part) || isValue {
				continue
			}
			line, inside := st.LineOf(part.Subst.Pos()), s.Commands(part.Subst)
			sentence := heredoc || part.Quoted && len(strings.Fields(text.Text)) > 2
			if st.Source(part.Subst) == "``" || modern && sentence && len(inside) > 0 && !yieldsValue(inside[0]) {
				p.report(inTextOf(st, line), "the shell runs what stands between these backticks, and leaves it out of the text").lowIf(s.File.Skill, Sometimes)
				return
			}
		}
	}
	for _, h := range s.Heredocs {
		check(h.Stmt, h.Body, true)
	}
	for _, st := range s.Stmts {
		for w := range words(st) {
			check(st, w, false)
		}
	}
}

func backticks(part shell.Part) bool { return part.Subst != nil && part.Subst.Backquotes }

// assignsBackticks knows x=`command`, which shows that a script's author means them as substitutions.
func assignsBackticks(s *shell.Stmt) bool {
	return slices.ContainsFunc(s.Sets, func(a *shell.Assign) bool { return backticks(a.Value.Sole()) })
}

// yieldsValue knows the commands that are run for what they print.
func yieldsValue(s *shell.Stmt) bool {
	return s.IsPipe() || s.Script.Funcs[s.Name] != nil || gitRuns(s, "rev-parse", "describe") ||
		s.Is("date", "hostname", "whoami", "id", "pwd", "uname", "uptime", "nproc", "tput") ||
		len(s.Args) > 0 && s.Is("basename", "dirname", "cat", "echo", "printf", "expr", "which", "command", "realpath", "readlink", "wc") ||
		s.Has("--version")
}
