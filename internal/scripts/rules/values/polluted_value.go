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

// pollutedValue finds a count, an age, a path or a piece of JSON that comes with other text stuck to it.
//
// `grep -c` and `pgrep -c` print 0 and also fail, so `|| echo 0` adds a second line; `curl -w` prints 000 and fails, and `gh
// api` prints the server's error. GNU's `stat -f %m` prints a report on the file system before it fails, so `|| stat -c %Y`
// comes too late. A function that logs to standard output answers with its messages too. `${json:-{}}` adds a `}` to every
// value that is given, and `${key:+set}${key:-unset}` prints the key. A value that is trimmed or matched before its use is
// fine. So is one that is only shown.
//
// It is milder if the count is only compared with 0; it counts all lines, and so is seldom 0; it is the answer to a request;
// the script is for macOS; or the message is printed only on some condition.
func pollutedValue() *rule.Rule {
	return &rule.Rule{
		Name: "polluted-value", Area: rule.Robustness, Severity: report.Medium, Milder: report.Low, Effort: report.Trivial, Idiom: true,
		Impact: "Arithmetic on the value aborts the script, and a test of it is always false, so a stale lock is never broken or a limit never reached.",
		Fix:    "Write `|| true`, since the count is already printed, and `${count:-0}` if the file may be missing.",
		Script: checkPollutedValue,
	}
}

func checkPollutedValue(p *rule.Pass, s *shell.Script) {
	forMac := len(s.Calls("stat")) > 0 && s.File.Mentions("osascript", "launchctl", "LaunchAgent", "launchd")
	braces, halves := s.File.Mentions("-{"), s.File.Mentions(":+")
	for _, st := range s.Stmts {
		if braces {
			checkBraces(p, st)
		}
		if halves {
			checkHalves(p, st)
		}
		switch {
		case st.Op() == syntax.OrStmt:
			checkStatOrder(p, st, forMac)
			checkDoubled(p, st)
			checkFailedRequest(p, st)
		case st.Declares() != "":
			checkChatter(p, st)
		}
	}
}

// checkStatOrder finds BSD's stat tried first. To GNU's, -f means the file system and the format is one more file.
func checkStatOrder(p *rule.Pass, or *shell.Stmt, forMac bool) {
	bsd, gnu := facts.Sides(or)
	if bsd.Name != "stat" || gnu.Name != "stat" || len(bsd.Args) < 3 || bsd.Args[0].Text != "-f" || !gnu.Flag("c") && !facts.ContainsAny(gnu.Source(gnu.Cmd), "--format") ||
		bsd.Output() != "" {
		return
	}
	onMac := slices.ContainsFunc(facts.Conditions(or, nil), func(c *shell.Stmt) bool {
		return facts.ContainsAny(strings.ToLower(c.Source(c.Stmt)), "darwin", "macos")
	})
	if !onMac && harmOf(or) != cleaned {
		p.Report(rule.SiteOf(or), "on Linux `stat -f` prints a report on the file system before it fails, so the value is no number").
			MildIf(forMac).
			Fix = "Try `stat -c` first: on macOS it fails and prints nothing."
	}
}

// checkDoubled finds a fallback that is printed after the answer.
func checkDoubled(p *rule.Pass, or *shell.Stmt) {
	first, fallback := facts.Sides(or)
	if !fallback.Is("echo", "printf") || len(fallback.Args) == 0 || fallback.Args[0].Text == "" || facts.Whole(or).Role != shell.Subst {
		return
	}
	counter := answersAndFails(first)
	if counter == nil {
		return
	}
	allLines := counter.Has(".", "^", "", "^.")
	if allLines && facts.TestedBefore(first) || matchedBefore(counter) {
		return
	}
	if harm := harmOf(or); harm > shown {
		p.Report(rule.SiteOf(or), "when there is none, %s prints 0 and the fallback runs too, so the value is 0 twice", counter.Name).
			MildIf(harm == misjudged || allLines)
	}
}

// matchedBefore reports whether a count is taken only on condition that the same search has found something.
func matchedBefore(counter *shell.Stmt) bool {
	same := func(a, b shell.Word) bool { return a.Text == b.Text }
	return slices.ContainsFunc(facts.Conditions(counter, nil), func(c *shell.Stmt) bool {
		return c.Name == counter.Name && c.Role == shell.Cond && facts.Holds(c, counter) && slices.EqualFunc(c.Operands(), counter.Operands(), same)
	})
}

// answersAndFails returns the command that counts to 0 in a pipe which then fails, or nil.
func answersAndFails(pipe *shell.Stmt) *shell.Stmt {
	stages := slices.DeleteFunc(slices.Clone(facts.Head(pipe.Tree())), func(s *shell.Stmt) bool { return s.IsPipe() || s.Pipeline() != pipe })
	for i, s := range stages {
		tolerant := i < len(stages)-1 && !pipe.Options().Pipefail
		switch {
		case s.Is("grep", "egrep", "pgrep") && s.Flag("c") && !tolerant && !slices.ContainsFunc(stages[i+1:], func(s *shell.Stmt) bool { return s.Is("tr", "grep") }):
			return s
		case s.Name == "wc" && i == len(stages)-1 && pipe.Options().Pipefail && slices.ContainsFunc(stages[:i], facts.FailsOnNothing):
			return s
		}
	}
	return nil
}

// checkChatter finds a function that logs to standard output on the way to an answer which its caller captures.
func checkChatter(p *rule.Pass, fn *shell.Stmt) {
	call := facts.Capturing(fn, func(call *shell.Stmt) bool {
		return (len(call.Redirs) == 0 || facts.Discards(call)) && call.Prev == nil && call.Next == nil
	})
	if call == nil {
		return
	}
	for _, answer := range facts.Answers(fn) {
		for _, log := range facts.Head(fn.Inside()) {
			if log.Index < answer.Index && logsToStdout(log) && facts.ReachesStdout(log) && facts.LeadsTo(log, answer) {
				p.Report(rule.SiteOf(log), "%s prints to standard output, so line %d captures this message along with the answer of %s", log.Name, call.Line, call.Name).
					MildIf(len(facts.Conditions(log, fn)) > 0).Fix = "Send messages to standard error, with `>&2`."
				return
			}
		}
	}
}

// logsToStdout reports whether a statement calls a function of the script that always writes its message to standard output.
func logsToStdout(call *shell.Stmt) bool {
	fn := call.Script.Funcs[call.Name]
	if fn == nil || !facts.Prints(call) && !facts.NameHas(call.Name, "success", "ok", "step", "error") || len(call.Script.Definitions(call.Name)) > 1 {
		return false
	}
	if fn.Parent != nil && facts.SourcesAny(call.Script) {
		return false // It only stands in for that of a library.
	}
	inside := facts.Head(fn.Inside())
	return !slices.ContainsFunc(inside, facts.Quits) && slices.ContainsFunc(inside, func(s *shell.Stmt) bool {
		writes := s.Is("echo", "printf") && !s.Has("-v") || s.Name == "tee"
		return writes && facts.ReachesStdout(s) && len(facts.Conditions(s, fn)) == 0
	})
}

// checkBraces finds ${json:-{}}, which ends at the first brace and leaves the second as text. A template's {{name}} is gone by then.
func checkBraces(p *rule.Pass, st *shell.Stmt) {
	for w := range facts.OperandsAndFiles(st) {
		open := ""
		for part := range w.Parts {
			if open != "" && part.Literal && strings.HasPrefix(part.Text, "}") {
				p.Report(rule.SiteOf(st), "the default ends at the first }, so whenever $%s is set it gets a second } and is no longer JSON", open).
					Fix = "Quote the default: `${json:-\"{}\"}`."
				return
			}
			if fallback, _ := part.Default(); strings.HasPrefix(fallback.Text, "{") && !facts.ContainsAny(fallback.Text, "}", "{{") {
				open = part.Var
			} else {
				open = ""
			}
		}
	}
}

// checkHalves finds ${x:+a}${x:-b}, which is meant as "a or else b".
func checkHalves(p *rule.Pass, st *shell.Stmt) {
	for w := range facts.Words(st) {
		ifSet := ""
		for part := range w.Parts {
			if fallback, _ := part.Default(); fallback.Text != "" && part.Var == ifSet {
				p.Report(rule.SiteOf(st), "whenever $%s is set, both halves are filled in, and the second prints its value", ifSet).
					Fix = "Choose between the two texts with an `if`."
				return
			}
			if ifSet = ""; part.Var != "" && part.Param.Exp != nil && part.Param.Exp.Op == syntax.AlternateUnsetOrNull {
				// A first half that ends in a space or a sign is a label for the value.
				if half := shell.NewWord(part.Param.Exp.Word).Text; half == strings.TrimRight(half, " ,-/:=#_.@") {
					ifSet = part.Var
				}
			}
		}
	}
}

// checkFailedRequest finds a request that prints something as it fails, so that its fallback is not the whole value.
// It judges `request || fallback`.
func checkFailedRequest(p *rule.Pass, or *shell.Stmt) {
	request, fallback := facts.Sides(or)
	if !request.Is("curl", "gh") || !fallback.Is("echo", "true", ":") || len(fallback.Args) > 1 || request.Output() != "" {
		return
	}
	a, text := facts.AssignmentOf(or), ""
	if len(fallback.Args) > 0 {
		text = fallback.Args[0].Text
	}
	if a == nil {
		return
	}
	test := facts.FirstUse(a.Stmt, func(use *shell.Stmt) bool { return use.IsTest() && (request.Name == "gh" || comparesWith(use, text)) })
	switch {
	case test == nil:
	case request.Name == "curl" && request.Has("%{http_code}") && text == "000":
		p.Report(rule.SiteOf(or), "with no answer, curl prints 000 and the fallback runs too, so line %d never finds 000", test.Line).
			Mild().Fix = "Write `|| true`, since curl has already printed 000."
	case request.Name == "gh" && request.Has("api") && !request.Has("--silent") && !facts.MergesErrors(request) && !checksShape(facts.Whole(test)) &&
		(text == "" && facts.ExpectsEmpty(test, a.Name) || text != "" && comparesWith(test, text)):
		p.Report(rule.SiteOf(or), "gh api prints the server's error as its output, so after a refusal line %d takes that for an answer", test.Line).
			Mild().Fix = "Give the default outside the substitution: `value=$(gh api ...) || value=default`."
	}
}

func checksShape(test *shell.Stmt) bool {
	return facts.ContainsAny(test.Source(test.Stmt), "=~", "*", "${#", "grep ", "jq ")
}

// comparesWith reports whether a test or a case asks if a value is exactly a text.
func comparesWith(test *shell.Stmt, text string) bool {
	compared := facts.Examined(test)
	if choice, ok := test.Cmd.(*syntax.CaseClause); ok {
		for _, arm := range facts.Head(choice.Items) {
			compared = append(compared, shell.NewWord(arm.Patterns[0]))
		}
	}
	return slices.ContainsFunc(compared, func(w shell.Word) bool { return w.Text == text }) && !facts.ContainsAny(test.Source(test.Stmt), " -eq ", " -ne ", " -gt ")
}
