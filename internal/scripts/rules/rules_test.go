package rules

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/janitor/janitor/internal/scripts/shell"
)

var update = flag.Bool("update", false, "rewrite docs/rules.md")

func filesOf(example string) []txtar.File {
	archive := txtar.Parse([]byte(example))
	if len(archive.Files) == 0 {
		return []txtar.File{{Name: "example.sh", Data: archive.Comment}}
	}
	return archive.Files
}

func apply(files []txtar.File) (all Result, errs []error) {
	run := NewRun(len(files))
	for i, f := range files {
		parsed, failed := shell.Parse(f.Name, f.Data)
		result := run.Check(i, parsed)
		all.Faults, all.Fine, errs = append(all.Faults, result.Faults...), append(all.Fine, result.Fine...), append(errs, failed...)
	}
	all.Faults = append(all.Faults, run.Conclude().Faults...)
	return all, errs
}

// places returns the sites of each fault of one rule, as "a.sh:1 b.sh:2".
func places(t *testing.T, rule, example string) []string {
	t.Helper()
	result, errs := apply(filesOf(example))
	if len(errs) > 0 {
		t.Fatalf("%v in:\n%s", errs, example)
	}
	var found []string
	for _, f := range result.Faults {
		if f.Rule.Name == rule {
			var sites []string
			for _, s := range f.Sites {
				sites = append(sites, fmt.Sprintf("%s:%d", s.Path, s.Line))
			}
			found = append(found, strings.Join(sites, " "))
		}
	}
	return found
}

func TestExamples(t *testing.T) {
	for _, rule := range All() {
		t.Run(rule.Name, func(t *testing.T) {
			for want, examples := range map[string][]string{"": rule.Quiet, "mild": rule.Mild, "full": rule.Fires} {
				for _, example := range examples {
					for _, saved := range []string{example, strings.ReplaceAll(example+"\n", "\n", "\r\n")} {
						if strings.HasPrefix(saved, "-- ") {
							saved = strings.ReplaceAll(saved, " --\r\n", " --\n")
						}
						if got := raised(t, rule, saved); got != want {
							t.Errorf("want %q, got %q in:\n%s", want, got, saved)
							break
						}
					}
				}
			}
		})
	}
}

// raised has a word for each fault of the rule: whether it is in its mild form.
func raised(t *testing.T, rule *Rule, example string) string {
	t.Helper()
	result, errs := apply(filesOf(example))
	if len(errs) > 0 {
		t.Fatalf("%v in:\n%s", errs, example)
	}
	var forms []string
	for _, f := range result.Faults {
		switch {
		case f.Rule.Name != rule.Name:
		case f.Severity != rule.Severity:
			forms = append(forms, "mild")
		default:
			forms = append(forms, "full")
		}
	}
	return strings.Join(forms, " ")
}

func TestExamplesRaiseNothingAsText(t *testing.T) {
	for _, rule := range All() {
		for _, example := range rule.Fires {
			for _, text := range []string{
				"# " + strings.ReplaceAll(example, "\n", "\n# "),
				"echo '" + strings.ReplaceAll(example, "'", `"`) + "'",
				"cat <<'USAGE'\nDo not write:\n" + example + "\nUSAGE",
			} {
				if result, errs := apply([]txtar.File{{Name: "a.sh", Data: []byte(text)}}); len(result.Faults)+len(errs) > 0 {
					t.Errorf("got %+v and %v in:\n%s", result.Faults, errs, text)
				}
			}
		}
	}
}

func TestRulesAreComplete(t *testing.T) {
	all := All()
	for i, r := range all {
		if slices.Contains([]string{r.Area, string(r.Effort), r.Finds, r.Notes, r.Impact, r.Fix}, "") || len(r.Fires) == 0 || len(r.Quiet) == 0 ||
			(r.Lesser == "") != (len(r.Mild) == 0) {
			t.Errorf("%s lacks documentation or examples", r.Name)
		}
		if i > 0 && !all[i-1].Severity.AtLeast(r.Severity) {
			t.Errorf("%s is more severe than the rule before it", r.Name)
		}
	}
	// These stand in users' ignore comments and baselines.
	for name := range strings.FieldsSeq("busy-wait swallowed-exception unguarded-delete leaked-resource sleep-after-spawn tmux-server-mismatch " +
		"duplicate-block path-climb fixed-sleep coarse-poll masked-status unchecked-cd silent-failure bash-source sourced-env " +
		"unvalidated-input trapped-helper") {
		if !slices.ContainsFunc(all, func(r *Rule) bool { return r.Name == name }) {
			t.Errorf("the released rule %s is gone", name)
		}
	}
}

func TestEachSleepHasOneRule(t *testing.T) {
	for _, rule := range []*Rule{busyWait(), sleepAfterSpawn(), fixedSleep(), coarsePoll()} {
		for _, example := range rule.Fires {
			result, _ := apply(filesOf(example))
			others := slices.DeleteFunc(result.Faults, func(f Fault) bool {
				return f.Rule.Name == rule.Name || f.Rule.Area != inefficiency
			})
			if len(others)+len(result.Fine) > 0 {
				t.Errorf("%s is not alone in:\n%s", rule.Name, example)
			}
		}
	}
	if result, _ := apply(filesOf(coarsePoll().Quiet[0])); len(result.Faults) != 0 || len(result.Fine) != 1 || result.Fine[0].Sites[0].Line != 3 {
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
			result, _ := apply([]txtar.File{{Name: "SKILL.md", Data: []byte(skill)}})
			if len(result.Faults) != 1 || strings.Contains(result.Faults[0].Fix, "EXIT trap") != wantTrap {
				t.Errorf("want one fault, with a trap as its fix: %v; got %+v in:\n%s", wantTrap, result.Faults, skill)
			}
		}
	}
}

func TestNoExitIsSuggestedForAStepOfASkill(t *testing.T) {
	for _, code := range []string{"cd web\nmake\n", "exec 9>a.lock\nflock -n 9\nmake\n"} {
		for name, text := range map[string]string{"a.sh": code, "SKILL.md": "~~~sh\n" + code + "~~~\n"} {
			result, _ := apply([]txtar.File{{Name: name, Data: []byte(text)}})
			if len(result.Faults) != 1 || strings.Contains(result.Faults[0].Fix, "|| exit") != (name == "a.sh") {
				t.Errorf("got %+v in %s:\n%s", result.Faults, name, text)
			}
		}
	}
}

func TestAPaddedNumberIsFollowedToAFarSum(t *testing.T) {
	example := "hour=$(date +%H)\n" + strings.Repeat("work\n", 2*lookBack) + "echo $((hour + 1))"
	if got := places(t, "misread-value", example); len(got) != 1 {
		t.Errorf("got %q, want one place", got)
	}
}

func TestOneFindingListsAllCopies(t *testing.T) {
	block := duplicateBlock().Quiet[1] + "\n"
	example := "-- a.sh --\nfirst\n" + block + "-- b.sh --\nsecond\nfirst\n" + block + "-- c.sh --\n" + block + block
	want := []string{"a.sh:2 b.sh:3 c.sh:1 c.sh:7"}
	if got := places(t, "duplicate-block", example); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDocIsCurrent(t *testing.T) {
	const path = "../../../docs/rules.md"
	if *update {
		if err := os.WriteFile(path, []byte(manual()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if have, err := os.ReadFile(path); err != nil || string(have) != manual() {
		t.Errorf("docs/rules.md is stale (%v): run go test ./internal/scripts/rules -update", err)
	}
}

// FuzzRules covers the shell, fence, heredoc and Python readers along with the rules.
func FuzzRules(f *testing.F) {
	for _, rule := range All() {
		for _, example := range slices.Concat(rule.Fires, rule.Mild, rule.Quiet) {
			f.Add(example)
		}
	}
	f.Add("if then $?&fi")
	f.Add("set -e; f() { >a && b; }; f; c; >a && x=$(stat -f %m a || stat -c %Y a)")
	f.Fuzz(func(t *testing.T, text string) {
		for name, data := range map[string]string{"a.sh": text, "a.zsh": text, "SKILL.md": "```sh\n" + text} {
			result, _ := apply([]txtar.File{{Name: name, Data: []byte(data)}})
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
