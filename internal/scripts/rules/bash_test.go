package rules

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/internal/testenv"
)

// This file holds what the rules believe about bash against the real one.

func TestMain(m *testing.M) { testenv.Library(m) }

// sandboxWithBash passes over bash 3, which macOS has and whose set -e spares ((...)) and subshells.
func sandboxWithBash(t *testing.T) *testenv.Sandbox {
	t.Helper()
	box := testenv.New(t)
	if strings.TrimSpace(box.Run("bash", "-c", "echo $((BASH_VERSINFO[0] > 3))").Stdout) != "1" {
		t.Skip("needs bash 4 or later")
	}
	return box
}

func reachesEnd(box *testenv.Sandbox, script string) bool {
	box.T.Helper()
	return strings.HasSuffix(box.Run("bash", "-c", script+"\necho the end").Stdout, "the end\n")
}

func TestSetEEndsWhatBashEnds(t *testing.T) {
	box := sandboxWithBash(t)
	places := []string{
		"{ %s; }", "{ %s; :; }", "( %s )", "( %s; : )", "if %s; then :; fi", "if :; then %s; fi", "if [ ]; then :; else %s; fi",
		"for i in 1; do %s; done", "case a in a) %s ;; esac", "{ ! %s; :; }", "%s || :", "{ %s && :; :; }", ": && %s", "[ ] || %s", "%s | cat", ": | %s",
		"v=$( %s )", "v=$( %s; : )", "v=$( %s )$(:)", "v=$(:)$( %s )", "declare v=$( %s )", "echo $( %s )", "cat <( %s )", "{ %s & wait; }", "call",
	}
	random := rand.New(rand.NewPCG(17, 17))
	ended := 0
	const rounds = 300
	for range rounds {
		script, code := []string{"set -e", "set -eo pipefail"}[random.IntN(2)], "false"
		for depth := range 1 + random.IntN(4) {
			if place := places[random.IntN(len(places))]; place == "call" || random.IntN(5) == 0 {
				script, code = fmt.Sprintf("%s\nf%d() { %s; }", script, depth, code), fmt.Sprintf("f%d", depth)
			} else {
				code = fmt.Sprintf(place, "{ "+code+"; }")
			}
		}
		script += "\n" + code
		f, errs := shell.Parse("a.sh", []byte(script))
		if len(errs) > 0 {
			t.Fatalf("%v in:\n%s", errs, script)
		}
		ends := !reachesEnd(box, script)
		if ends {
			ended++
		}
		if got := facts.FateOf(f.Scripts[0].Calls("false")[0]) == facts.Doomed; got != ends {
			t.Errorf("bash ends: %t, the audit says %t, in:\n%s", ends, got, script)
		}
	}
	if ended < rounds/5 || ended > rounds*4/5 {
		t.Errorf("%d of %d scripts ended early, so one outcome is hardly tested", ended, rounds)
	}
}

func TestAnOptionLastsAsLongAsInBash(t *testing.T) {
	box := sandboxWithBash(t)
	places := []string{"{ %s; }", "( %s )", "if :; then %s; fi", "%s | cat", ": | %s", "v=$( %s )", "v=$( :; %s )", "cat <( %s )", "{ %s & wait; }", ": && %s"}
	const probe = "shopt -qo nounset && echo on >&3 || echo off >&3"
	for _, outer := range places {
		for _, inner := range places {
			script := "exec 3>&1\n" + fmt.Sprintf(outer, "{ "+fmt.Sprintf(inner, "set -u")+"; "+probe+"; }") + "\n" + probe
			f, errs := shell.Parse("a.sh", []byte(script))
			if len(errs) > 0 {
				t.Fatalf("%v in:\n%s", errs, script)
			}
			got := ""
			for _, st := range f.Scripts[0].Calls("shopt") {
				got += map[bool]string{true: "on\n", false: "off\n"}[st.Options().Nounset]
			}
			if want := box.Run("bash", "-c", script).Stdout; got != want {
				t.Errorf("bash says %q, the audit says %q, in:\n%s", want, got, script)
			}
		}
	}
}

func TestAccidentalExitsHappen(t *testing.T) {
	box := sandboxWithBash(t)
	for _, e := range readExamples(t, "failures/testdata/accidental-exit.txt") {
		// The milder forms end a script only for some callers or values.
		if mild := len(e.Want) > 0 && strings.HasSuffix(e.Want[0], " low"); !mild && reachesEnd(box, e.Text) != (len(e.Want) == 0) {
			t.Errorf("%s: bash disagrees with %q, in:\n%s", e.Place, e.Want, e.Text)
		}
	}
}
