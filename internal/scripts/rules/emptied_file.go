package rules

import (
	"slices"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func emptiedFile() *Rule {
	return &Rule{
		Name: "emptied-file", Area: robustness, Severity: report.Medium, Effort: report.Trivial, Idiom: true,
		Finds: "a file that is replaced by an edit of itself, even if the edit failed",
		Notes: "The edit is `jq`, `yq`, `sed` or `awk`, and its output goes through a temporary file or a variable. `&&` and a test of " +
			"the output are checks. So is `set -e`, except after `local` and in a function that is called in a condition or in `$(...)`.",
		Lesser: "no value from a variable can make the edit fail; or the file may be sourced by one that has `set -e`",
		Impact: "One bad value leaves the file empty, and the state, the settings or the credentials in it are gone.",
		Fix:    "Replace the file only if the edit succeeded: `jq ... \"$file\" >\"$new\" && mv \"$new\" \"$file\"`.",
		Fires: []string{
			`jq --argjson done "$count" '.done = $done' "$state" >"$state.new"
mv "$state.new" "$state"`,
			`rename() { sed "s/^name=.*/name=$1/" <settings >"$tmp"; mv -f "$tmp" settings; }
rename "$name"`,
			`set -e
mark() { cat "$state" | jq ".step = $1" >"$tmp"; mv "$tmp" "$state"; }
mark "$step" || echo failed`,
			`set -e
mark() { local new=$(jq ".step = $1" "$state"); echo "$new" >"$state"; }
mark "$step"`,
			`echo "$(yq ".step = $step" run.yaml)" >run.yaml`,
		},
		Mild: []string{
			`jq --arg id "$id" '.id = $id' "$state" >"$tmp"
mv "$tmp" "$state"`,
			`mark() { jq ".step = $1" "$state" >"$tmp"; mv "$tmp" "$state"; }`,
		},
		Quiet: []string{
			`jq --argjson done "$count" '.done = $done' "$state" >"$state.new" &&
  mv "$state.new" "$state"`,
			`set -e
jq ".step = $step" "$state" >"$tmp"
mv "$tmp" "$state"`,
			`jq ".step = $step" "$state" >"$tmp" || exit
mv "$tmp" "$state"`,
			`jq ".step = $step" "$state" >"$tmp"
[ -s "$tmp" ] && mv "$tmp" "$state"`,
			`jq ".step = $step" "$template" >"$tmp"
mv "$tmp" "$state"`,
			`new=$(jq ".step = $step" "$state")
[ -n "$new" ] || exit
echo "$new" >"$state"`,
			`next=$(jq ".step + $n" "$state")
echo "$next" >>"$state"`,
			`sed 's/^old/new/' list >"$tmp"
mv "$tmp" list`,
		},
		script: checkEmptiedFile,
	}
}

func checkEmptiedFile(p *Pass, s *shell.Script) {
	for _, edit := range s.Calls("jq", "yq", "sed", "awk") {
		fragile := takesRawValue(edit)
		if !fragile && !edit.Is("jq", "yq") || fatal(edit) {
			continue
		}
		write, file := replacement(edit.Pipeline())
		if write == nil || !readsFile(edit.Pipeline(), file) {
			continue
		}
		format := "if %s fails, line %d still replaces %s, which is then empty"
		if edit.Options().Errexit {
			format += "; set -e does not hold here"
		}
		p.report(siteOf(edit), format, edit.Name, write.Line, brief(file)).lowIf(!fragile || mayInherit(edit), Sometimes)
	}
}

// takesRawValue reports whether a variable goes into a filter's program, or is parsed as JSON, so that an odd value makes it fail.
func takesRawValue(edit *shell.Stmt) bool {
	for args := edit.Args; len(args) > 0; args = args[1:] {
		switch option := args[0].Text; {
		case oneOf(option, "--arg", "--argjson", "--rawfile", "--slurpfile") && len(args) > 2:
			if args = args[2:]; option == "--argjson" && !args[0].Literal() {
				return true
			}
		case oneOf(option, "-v", "-f", "-F") && len(args) > 1:
			args = args[1:]
		case option != "" && option[0] != '-' && !oneOf(option, "e", "eval"):
			return !args[0].Literal() && args[0].Sole().Var == ""
		}
	}
	return false
}

// replacement returns the statement that puts the output of a pipe in place of a file, with no check in between.
func replacement(pipe *shell.Stmt) (write *shell.Stmt, file string) {
	if pipe.Role == shell.Subst {
		if write = pipe.Parent; len(write.Sets) > 0 && !write.Checked() {
			write = firstUse(write, func(*shell.Stmt) bool { return true })
		}
		if write == nil || !write.Is("echo", "printf") || !truncates(write) || write != pipe.Parent && whole(write).Parent != pipe.Parent.Parent {
			return nil, ""
		}
		return write, write.Output()
	}
	last := pipe
	if pipe.IsPipe() {
		_, last = sides(pipe)
	}
	if move := pipe.Next; move != nil && move.Name == "mv" && truncates(last) {
		if paths := move.Operands(); len(paths) == 2 && paths[0].Text == last.Output() {
			return move, paths[1].Text
		}
	}
	return nil, ""
}

func readsFile(pipe *shell.Stmt, file string) bool {
	return slices.ContainsFunc(head(pipe.Tree()), func(s *shell.Stmt) bool {
		for w := range operandsAndFiles(s) {
			if w.Text == file {
				return true
			}
		}
		return false
	})
}
