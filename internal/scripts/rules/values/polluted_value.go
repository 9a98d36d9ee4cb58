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
