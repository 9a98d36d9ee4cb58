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

func misreadValue() *Rule {
	return &Rule{
		Name: "misread-value", Area: robustness, Severity: report.Medium, Effort: report.Trivial, Idiom: true,
		Finds: "a time, a record or a state that is read as something else",
		Notes: "Arithmetic takes the `08` and `09` of `date +%H` or `ps -o etime` for bad octal. The `date -j` of macOS takes the Z of a time for a letter, " +
			"and the time for a local one. `read` joins tabs that follow each other, so an empty field of `@tsv` is dropped. " +
			"A search for `healthy` finds `unhealthy`, and `${force:+--force}` takes `false` for yes.",
		Lesser: "it is neither a sum with a padded number, which ends the command at hand and all around it, nor a switch",
		Impact: "An age is hours off, a wait aborts, a field holds its neighbour's value, or a broken service counts as ready.",
		Fix:    "Say that the number is decimal: `$((10#$minute))`.",
		Fires: []string{
			`minute=$(date +%M)
sleep $(((60 - minute) * 60))`,
			`left=$((24 - $(date +%H)))`,
			`IFS=: read -r h m s <<<"$(ps -o etime= -p "$pid")"
age=$((h * 3600 + m * 60 + s))`,
			`h=$(date +%H) m=$(date +%M)
now=$((h * 60 + m))`,
			`force=false
[ "$1" = -f ] && force=true
git worktree remove ${force:+--force} "$tree"`,
		},
		Mild: []string{
			`hour=$(date -u +%H)
[[ $hour -ge 22 ]] && exit`,
			`born=$(date -j -f %Y-%m-%dT%H:%M:%SZ "$stamp" +%s)`,
			`jq -r '.[] | [.id, .owner // "", .pid] | @tsv' jobs.json | while IFS=$'\t' read -r id owner pid; do stop "$pid"; done`,
			`row=$(jq -r '[(.labels | join(",")), .title] | @tsv' issue.json)
IFS=$'\t' read -r labels title <<<"$row"`,
			`until docker ps | grep -q healthy; do sleep 1; done`,
		},
		Quiet: []string{
			`minute=$(date +%M)
sleep $(((60 - 10#$minute) * 60))`,
			`hour=$(date +%H)
[ "$hour" -ge 22 ] && exit
[[ $hour == 09 ]] && report`,
			`hour=$(date +%H)
echo $((${hour#0} + 1))`,
			`hour=$(date +%-H)
echo $((hour + 1))`,
			`born=$(date -j -u -f %Y-%m-%dT%H:%M:%SZ "$stamp" +%s)`,
			`born=$(TZ=UTC date -jf %Y-%m-%dT%H:%M:%SZ "$stamp" +%s)`,
			`jq -r '[.id, .owner // ""] | @tsv' job.json | { IFS=$'\t' read -r id owner; }`,
			`jq -r '[.id, .owner // "-", .pid] | @tsv' job.json | { IFS=$'\t' read -r id owner pid; }`,
			`jq -r '[.id, .owner // "", .pid] | @tsv' job.json | { IFS=$'\t' read -r id _; }`,
			`docker ps | grep -qw healthy && go`,
			`docker ps | grep -v unhealthy | grep -q healthy && go`,
			`IFS=: read -r m s <<<"$elapsed"
m=${m#0} s=${s#0}
age=$((m * 60 + s))`,
			`IFS=: read -r used most <<<"$slots"
free=$((most - used))`,
			`force=
[ "$1" = -f ] && force=true
git worktree remove ${force:+--force} "$tree"`,
			`force=false
[ "$force" = true ] || force=
git worktree remove ${force:+--force} "$tree"`,
			`color=false
show ${color:+--color=$color}`,
		},
		script: checkMisreadValue,
	}
}

func checkMisreadValue(p *Pass, s *shell.Script) {
	reported := map[*shell.Stmt]bool{}
	padded := func(use *shell.Stmt) {
		if use != nil && !reported[use] && s.Shell != "zsh" {
			reported[use] = true
			p.report(siteOf(use), "this part of a time is padded with a zero, and arithmetic fails on 08 and 09").mildIf(use.Name == "[[")
		}
	}
	for _, date := range s.Calls("date") {
		if date.Has("+%H", "+%I", "+%M", "+%S", "+%d", "+%m", "+%j", "+%U", "+%V", "+%W") {
			padded(octalUse(date))
		}
		if date.Flag("j") && !date.Flag("u") && len(s.Assigns("TZ")) == 0 &&
			slices.ContainsFunc(date.Args, func(w shell.Word) bool { return strings.HasSuffix(w.Text, "%SZ") && w.Text[0] != '+' }) {
			p.report(siteOf(date), "on macOS this reads a UTC time as a local one, so it is off by the time zone").
				low(Sometimes).Fix = "Give `date -j` the option `-u`."
		}
	}
	for _, read := range s.Calls("read") {
		padded(clockUse(read))
		if dropsField(read) {
			p.report(siteOf(read), "read joins tabs that follow each other, so after an empty field each variable gets the next one's value").
				low(Seldom).Fix = "Part the fields with a character that is no white space: `join(\"\\u001f\")` and `IFS=$'\\x1f'`."
		}
	}
	if s.File.Mentions(":+") {
		for _, st := range s.Stmts {
			checkFalseFlag(p, st)
		}
	}
	for _, grep := range s.Calls("grep") {
		if opposite := alsoFinds(grep); opposite != "" {
			p.report(siteOf(grep), "this search also finds %s", opposite).low(Sometimes).Fix = "Match the whole word, with `grep -w`."
		}
	}
}

// checkFalseFlag finds ${force:+--force} where force is false and never empty.
func checkFalseFlag(p *Pass, st *shell.Stmt) {
	for _, w := range st.Args {
		part := w.Sole()
		if part.Var == "" || part.Param.Exp == nil || part.Param.Exp.Op != syntax.AlternateUnsetOrNull || !shell.NewWord(part.Param.Exp.Word).Literal() {
			continue
		}
		var values []string
		for _, a := range firstFew(st.Script.Assigns(part.Var)) {
			values = append(values, a.Stmt.Resolve(a.Value))
		}
		looks := func(s *shell.Stmt) bool { return slices.Contains(s.Reads, part.Var) }
		if slices.Contains(values, "false") && !slices.Contains(values, "") && !slices.ContainsFunc(conditions(st, nil), looks) &&
			!st.Script.File.Mentions("unset "+part.Var) {
			p.report(siteOf(st), "$%s is not empty when it is false, so the text after its :+ is always passed", part.Var).
				Fix = "Add the option to an array if the value is `true`, and pass the array."
		}
	}
}

// octalUse returns the first statement that computes with what a date prints, or nil.
func octalUse(date *shell.Stmt) *shell.Stmt {
	if date.Role != shell.Subst {
		return nil
	}
	if computes(date.Parent, func(part shell.Part) bool { return slices.Contains(date.Script.Commands(part.Subst), date) }) {
		return date.Parent
	}
	a := assignmentOf(date)
	if a == nil || a.Value.Sole().Subst == nil {
		return nil
	}
	return firstSum(a)
}

// clockUse returns the first statement that computes with the fields of a time such as 01:08:09, which a read splits, or nil.
func clockUse(read *shell.Stmt) *shell.Stmt {
	if !containsAny(read.Source(read.Cmd), "IFS=: ", "IFS=':' ", `IFS=":" `) {
		return nil
	}
	for _, field := range firstFew(read.Sets) {
		if use := firstSum(field); use != nil && containsAny(strings.ReplaceAll(use.Source(use.Cmd), " ", ""), "*60", "*3600") {
			return use
		}
	}
	return nil
}

// firstSum returns the first statement that computes with a variable as it was assigned, or nil.
func firstSum(a *shell.Assign) *shell.Stmt {
	untrimmed := func(part shell.Part) bool {
		return part.Literal && part.Text == a.Name || part.Var == a.Name && part.Param.Exp == nil
	}
	for _, use := range firstFew(readersAfter(a)) {
		if from := use.Reaching(a.Name); len(from) > 0 && from[0] == a && computes(use, untrimmed) {
			return use
		}
	}
	return nil
}

// computes reports whether a command's own arithmetic has an operand that passes the test.
func computes(s *shell.Stmt, test func(shell.Part) bool) (found bool) {
	operand := func(n syntax.Node) {
		if w, ok := n.(*syntax.Word); ok && test(shell.NewWord(w).Sole()) {
			found = true
		}
	}
	if s.Name == "" && !onlyAssigns(s) {
		return false
	}
	syntax.Walk(s.Cmd, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.BinaryArithm:
			operand(n.X)
			operand(n.Y)
		case *syntax.BinaryTest:
			if oneOf(n.Op.String(), "-eq", "-ne", "-lt", "-le", "-gt", "-ge") {
				operand(n.X)
				operand(n.Y)
			}
		case *syntax.CmdSubst:
			return false
		}
		return !found
	})
	return found
}

// emptyField matches the end of an element of a jq array that may be empty text and is not the last.
var emptyField = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(// *""|join\("[^"]*"\))[\s)]*,`) })

// dropsField reports whether a read splits at tabs a row of jq's in which a field that it wants may be empty.
func dropsField(read *shell.Stmt) bool {
	wanted := slices.DeleteFunc(slices.Clone(read.Sets), func(a *shell.Assign) bool { return a.Origin != shell.Read || a.Name == "_" })
	if len(wanted) < 2 || !strings.HasPrefix(read.Source(read.Cmd), `IFS=$'\t' `) {
		return false
	}
	from := &trail{left: steps / 4, shallow: true}
	from.input(read)
	return from.has(func(s *shell.Stmt) bool {
		return s.Is("jq", "gh") && slices.ContainsFunc(s.Args, func(w shell.Word) bool {
			row, _, ok := strings.Cut(w.Text, "@tsv")
			return ok && emptyField().MatchString(row[max(0, strings.LastIndex(row, "| [")):])
		})
	})
}

// alsoFinds returns the opposite of the state that a condition searches for, if the search finds that too, or else "".
func alsoFinds(grep *shell.Stmt) string {
	operands := grep.Operands()
	if len(operands) != 1 || grep.Flag("wxv") || !grep.Pipeline().Checked() {
		return ""
	}
	opposite := map[string]string{"healthy": "unhealthy", "connected": "disconnected", "authenticated": "unauthenticated", "reachable": "unreachable"}[operands[0].Text]
	if opposite == "" || earlier(grep, nextSteps, func(s *shell.Stmt) bool { return s.Name == "grep" && s.Has(opposite) }) {
		return ""
	}
	return opposite
}
