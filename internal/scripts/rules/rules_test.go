package rules

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
)

const allExamples = "*/testdata/*.txt"

func apply(name, text string) (rule.Result, []error) {
	return applyTo(All(), []txtar.File{{Name: name, Data: []byte(text)}})
}

// places returns the sites of each fault of one rule, as "a.sh:1 b.sh:2".
func places(t *testing.T, name, example string) (found []string) {
	t.Helper()
	for _, f := range faultsIn(t, example, All()...) {
		if f.Rule.Name == name {
			var sites []string
			for _, s := range f.Sites {
				sites = append(sites, fmt.Sprintf("%s:%d", s.Path, s.Line))
			}
			found = append(found, strings.Join(sites, " "))
		}
	}
	return found
}

func TestExamplesRaiseNothingAsText(t *testing.T) {
	for _, e := range readExamples(t, allExamples) {
		for _, text := range []string{
			"# " + strings.ReplaceAll(e.Text, "\n", "\n# "),
			"echo '" + strings.ReplaceAll(e.Text, "'", `"`) + "'",
			"cat <<'USAGE'\nDo not write:\n" + e.Text + "USAGE",
		} {
			if result, errs := apply("a.sh", text); len(result.Faults)+len(errs) > 0 {
				t.Errorf("%s: got %+v and %v in:\n%s", e.Place, result.Faults, errs, text)
			}
		}
	}
}

func TestRulesAreComplete(t *testing.T) {
	for _, r := range All() {
		if slices.Contains([]string{r.Area, string(r.Effort), r.Impact, r.Fix}, "") || r.Milder.AtLeast(r.Severity) {
			t.Errorf("%s lacks a field, or its milder form is not milder", r.Name)
		}
	}
}

func TestEachSleepHasOneRule(t *testing.T) {
	for _, e := range readExamples(t, "waits/testdata/*.txt") {
		result, _ := applyTo(All(), filesOf(e.Text))
		waits := slices.DeleteFunc(result.Faults, func(f rule.Fault) bool { return f.Rule.Area != rule.Inefficiency })
		if len(e.Want) > 0 && len(waits)+len(result.Fine) > 1 {
			t.Errorf("%s: got %+v and %+v", e.Place, waits, result.Fine)
		}
	}
	result, _ := apply("a.sh", "for _ in $(seq 30); do\n  ready && break\n  sleep 1\ndone\n")
	if len(result.Faults) != 0 || len(result.Fine) != 1 || result.Fine[0].Sites[0].Line != 3 {
		t.Errorf("a bounded poll gave %+v, want one note for line 3", result)
	}
}

func TestEachFenceHasItsOwnOptions(t *testing.T) {
	const counts = "n=0\n((n++))\n~~~\n"
	example := "-- SKILL.md --\n~~~sh\nset -e\n" + counts + "~~~sh\n" + counts
	if got, want := places(t, "accidental-exit", example), []string{"SKILL.md:4"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// A trap that one fence sets fires before the next begins.
func TestNoTrapIsSuggestedForWhatALaterFenceNeeds(t *testing.T) {
	for _, thing := range []struct{ made, removed string }{
		{`d=$(mktemp -d)`, `rm -r "$d"`},
		{`git update-ref refs/cr/a HEAD`, `git update-ref -d refs/cr/a`},
		{`git worktree add "$d"`, `git worktree remove "$d"`},
		{`mkdir a.lock`, `rmdir a.lock`},
		{"serve &\npid=$!", `kill "$pid"`},
	} {
		for between, wantTrap := range map[string]bool{"\n": true, "\n~~~\n~~~sh\n": false} {
			skill := "~~~sh\n" + thing.made + between + "review\n" + thing.removed + "\n~~~\n~~~sh\nreport\n~~~\n"
			result, _ := apply("SKILL.md", skill)
			if len(result.Faults) != 1 || strings.Contains(result.Faults[0].Fix, "EXIT trap") != wantTrap {
				t.Errorf("want one fault, with a trap as its fix: %v; got %+v in:\n%s", wantTrap, result.Faults, skill)
			}
		}
	}
}

func TestNoExitIsSuggestedForAStepOfASkill(t *testing.T) {
	for _, code := range []string{"cd web\nmake\n", "exec 9>a.lock\nflock -n 9\nmake\n"} {
		for name, text := range map[string]string{"a.sh": code, "SKILL.md": "~~~sh\n" + code + "~~~\n"} {
			result, _ := apply(name, text)
			if len(result.Faults) != 1 || strings.Contains(result.Faults[0].Fix, "|| exit") != (name == "a.sh") {
				t.Errorf("got %+v in %s:\n%s", result.Faults, name, text)
			}
		}
	}
}

func TestOneFindingListsAllCopies(t *testing.T) {
	const block = `mkdir -p "$state/logs"
touch "$state/logs/$name.log"
tmux new-session -d -s "$name" -c "$work"
tmux set-option -t "=$name:" remain-on-exit on
tmux pipe-pane -t "=$name:" "cat >>$state/logs/$name.log"
register "$name" "$work"
`
	example := "-- a.sh --\nfirst\n" + block + "-- b.sh --\nsecond\nfirst\n" + block + "-- c.sh --\n" + block + block
	want := []string{"a.sh:2 b.sh:3 c.sh:1 c.sh:7"}
	if got := places(t, "duplicate-block", example); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// FuzzRules covers the shell, fence, heredoc and Python readers along with the rules.
func FuzzRules(f *testing.F) {
	for _, e := range readExamples(f, allExamples) {
		f.Add(e.Text)
	}
	f.Add("if then $?&fi")
	f.Add("set -e; f() { >a && b; }; f; c; >a && x=$(stat -f %m a || stat -c %Y a)")
	f.Fuzz(func(t *testing.T, text string) {
		for name, data := range map[string]string{"a.sh": text, "a.zsh": text, "SKILL.md": "```sh\n" + text} {
			result, _ := apply(name, data)
			for _, fault := range result.Faults {
				for _, s := range fault.Sites {
					if s.Line < 1 || s.End < s.Line || s.Line > strings.Count(data, "\n")+strings.Count(data, "\r")+1 {
						t.Errorf("%s has the site %+v in %q", fault.Rule.Name, s, data)
					}
				}
			}
		}
	})
}

// A trap's action is parsed again, and can pass a limit that its file is within: each lone CR is then a line.
func TestATrapPastTheLimitsCostsOnlyItself(t *testing.T) {
	example := "trap 'rm -f a.pid;" + strings.Repeat("\r", shell.MaxLines+1) + "' TERM\npkill -f node\n"
	if got, want := places(t, "unguarded-delete", example), []string{"example.sh:2"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := places(t, "resuming-trap", example); len(got) > 0 {
		t.Errorf("judged a trap that could not be read: %q", got)
	}
}
