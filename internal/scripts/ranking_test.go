package scripts

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/janitor/janitor/report"
)

const killsByName = "pkill node\n"

// rows gives each finding as "severity target places", in the report's order.
func rows(r *report.Report) (list []string) {
	for _, f := range r.Findings {
		list = append(list, fmt.Sprint(f.Severity, " ", f.Target, " ", len(placesOf(f))))
	}
	return list
}

func wantRows(t *testing.T, r *report.Report, want ...string) {
	t.Helper()
	if got := rows(r); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestStanding(t *testing.T) {
	for want, names := range map[standing]string{
		own: "run.sh bin/archive-logs.sh latest/contest.sh nextest.sh skills/test-runner/SKILL.md vendors.sh lib/smoke.sh db-backup.sh db-backup-20.sh",
		aside: "tests/a.sh a/__tests__/b.sh smoke-test/a.sh Examples/a.sh .archive/a.sh test-a.sh a_test.sh a.test.bash " +
			"bin/popup-selftest.sh selftests/a.sh unittest.sh runtests.sh scripts/smoke/a.sh fixtures/a.sh lint-fixtures/a.sh start-backup-2026-04-06.sh start.old.20260406.sh",
		vendored: "vendor/a.sh a/node_modules/b/c.sh tests/third_party/a.sh .venv/bin/a.sh",
	} {
		for name := range strings.FieldsSeq(names) {
			if got := standingOf(name); got != want {
				t.Errorf("%s: got %d, want %d", name, got, want)
			}
		}
	}
}

func TestOwnCodeComesFirst(t *testing.T) {
	dir := tree(t, "-- archive/a.sh --\n"+killsByName+masked+"-- vendor/lib/b.sh --\n"+killsByName+"-- z.sh --\ncd x\nrm -rf build\n")
	for range 2 {
		r := audit(t, Options{Dir: dir})
		wantRows(t, r, "low z.sh 1", "info archive/a.sh 1")
		if !noted(r, "1 script in vendored directories not read: name one with --path") ||
			!noted(r, "1 info finding in tests, examples and archives left out: name them with --path") {
			t.Errorf("notes: %v", r.Fine)
		}
		wantRows(t, audit(t, Options{Dir: dir, Paths: []string{"vendor"}}), "high vendor/lib/b.sh 1")
		wantRows(t, audit(t, Options{Dir: dir, Paths: []string{".", "archive"}}), "high archive/a.sh 1", "low z.sh 1", "info archive/a.sh 1")
		wantRows(t, audit(t, Options{Dir: dir, Paths: []string{"vendor/lib/b.sh"}}), "high vendor/lib/b.sh 1")
		runGit(t, dir, "init", "-q")
	}
}

func TestADeprecatedSkillIsAnArchive(t *testing.T) {
	for frontMatter, want := range map[string]string{
		"---\ndeprecated: true\n---":                            "info",
		"\ufeff---\r\nname: a\r\n\r\nDeprecated: True\r\n---\r": "info",
		"---\ndescription: \"[DEPRECATED] Use b\"\n---":         "info",
		"---\ndescription: Finds deprecated calls\n---":         "high",
		"---\ndeprecated: false\n---\ndeprecated: true":         "high",
		"deprecated: true":                                      "high",
	} {
		dir := tree(t, "-- skills/a/SKILL.md --\n"+frontMatter+"\n-- skills/a/scripts/a.sh --\n"+killsByName+"-- skills/ab/b.sh --\ncd x\nrm -rf build\n")
		rows := []string{"high skills/a/scripts/a.sh 1", "low skills/ab/b.sh 1"}
		wantRows(t, audit(t, Options{Dir: dir, Paths: []string{"skills/a"}}), rows[0])
		wantRows(t, audit(t, Options{Dir: dir, Paths: []string{".", "skills/a/scripts"}}), rows...)
		if want == "info" {
			rows = []string{rows[1], "info skills/a/scripts/a.sh 1"}
		}
		wantRows(t, audit(t, Options{Dir: dir}), rows...)
	}
}

func TestScriptsInUseLead(t *testing.T) {
	const counts = "set -e\nn=0\n((n++))\n"
	dir := tree(t, "-- a.sh --\n# usage: a.sh\n"+counts+killsByName+"-- b.sh --\n"+counts+killsByName+
		"-- start.sh --\nbash \"$here/b.sh\"\n-- tests/run.sh --\n./a.sh\n")
	wantRows(t, audit(t, Options{Dir: dir}), "high b.sh 1", "high a.sh 1", "medium b.sh 2")
}

func TestAFunctionThatNothingCallsRanksLow(t *testing.T) {
	const idle = "-- lib.sh --\n# job_age tells an age.\njob_age() { send \"${1:-{}}\"; }\n"
	for more, want := range map[string]string{
		"-- b.sh --\n" + strings.Repeat("#", 5<<20): "medium",
		"-- b.sh --\nif job_age\n":                  "medium",
		"":                                          "low",
		"-- b.sh --\nfunction job_age { :; }\njob_ages\n": "low",
		"-- b.sh --\ncat \"job_${id}.log\"\n":             "low",
		"-- b.sh --\n\"job_${file%.sh}\"\n":               "medium",
		"-- b.sh --\ntrap job_age EXIT\n":                 "medium",
		"-- tests/b.sh --\njob_age a\n":                   "medium",
		"-- b.sh --\n\"job_$verb\"\n":                     "medium",
		"-- b.sh --\n\"${noun}_age\"\n":                   "medium",
		"\"$@\"\n":                                        "medium",
		"eval \"$code\"\n":                                "medium",
	} {
		dir := tree(t, idle+more)
		wantRows(t, audit(t, Options{Dir: dir}), want+" lib.sh 1")
		wantRows(t, audit(t, Options{Dir: dir, Paths: []string{"lib.sh"}}), "medium lib.sh 1")
	}
}

func TestAnUncalledHazardRanksLowOnlyWhereNobodyCanCallIt(t *testing.T) {
	for rest, want := range map[string]string{
		"":                          "high",
		"die() { exit 1; }\n":       "high",
		"build || exit 1\n":         "low",
		"build || exit 1\nstop\n":   "high",
		"\"$1\"\nexit\n":            "high",
		"return 0 2>&- || exit 0\n": "high",
		"[[ ${BASH_SOURCE[0]} != \"$0\" ]] || exit 1\n": "high",
	} {
		wantRows(t, audit(t, Options{Dir: tree(t, "-- a.sh --\nstop() { pkill node; }\n"+rest)}), want+" a.sh 1")
	}
}

func TestAHabitIsShownOnce(t *testing.T) {
	dir := tree(t, "-- a.sh --\n"+killsByName+"pkill python\n"+masked+"-- b.sh --\n"+killsByName+masked)
	r := audit(t, Options{Dir: dir})
	wantRows(t, r, "high a.sh 2", "high b.sh 1", "info a.sh 2")
	if f := r.Findings[0]; !strings.HasSuffix(f.Reason, "(2 places): also at a.sh:2") || !strings.Contains(f.Details["a.sh:2"], "python") {
		t.Errorf("got %q and %q", f.Reason, f.Details)
	}
}

func TestAnIdiomIsOneRowInAnyNumberOfFiles(t *testing.T) {
	const counts = "set -e\nn=0\n((n++))\n"
	wantRows(t, audit(t, Options{Dir: tree(t, "-- a.sh --\n"+counts+"-- b.sh --\n"+counts)}), "medium a.sh 2")
}

func TestAHazardHasAFewRowsWhichTakeTurns(t *testing.T) {
	dir := tree(t, "-- z.sh --\ntmux send-keys -t \"$session\" C-c\n")
	for i := range 12 {
		write(t, dir, fmt.Sprintf("a%02d.sh", i), "kill -9 $(cat a.pid)\n")
	}
	wantRows(t, audit(t, Options{Dir: dir}), "medium a00.sh 1", "medium z.sh 1", "medium a01.sh 1", "medium a02.sh 10")
}

func TestAStubInATestIsNoSecondCopy(t *testing.T) {
	const helper, stub = "find_tmux() { type -P tmux; }\n", "cat >shim.sh <<'EOF'\nfind_tmux() { echo fake; }\nEOF\n"
	wantRows(t, audit(t, Options{Dir: tree(t, "-- lib.sh --\n"+helper+"-- tests/a.sh --\n"+stub)}))
	wantRows(t, audit(t, Options{Dir: tree(t, "-- lib.sh --\n"+helper+"-- bin/a.sh --\n"+stub)}), "info bin/a.sh 1")
}

func TestBaselineKnowsEachPlaceOfAHabit(t *testing.T) {
	dir := tree(t, "-- a.sh --\npkill node\npkill python\npkill ruby\n")
	var saved strings.Builder
	if err := audit(t, Options{Dir: dir}).Write(&saved, report.Options{Format: report.JSON}); err != nil {
		t.Fatal(err)
	}
	write(t, dir, "base.json", saved.String())
	// The first place goes and another comes, so the count alone would not tell.
	write(t, dir, "a.sh", "pkill python\npkill ruby\npkill java\n")
	wantFindings(t, audit(t, Options{Dir: dir, Baseline: dir + "/base.json"}), "a.sh:3 unguarded-delete")
}

func TestATestIsKnownByItsText(t *testing.T) {
	const asserts = "assert_eq 1 \"$a\"\nassert_contains \"$b\" x\nexpect_not_equal 1 \"$c\"\n"
	for lead, want := range map[string]string{
		"#!/bin/sh\n# Tests for the launcher.\n":                                                    "info",
		"#!/bin/sh\nset -u\n# SPDX-License-Identifier: MIT\n#\n# a.sh — regression test: no leak\n": "info",
		"\ufeff#!/bin/sh\r\n# ====\r\n# UNIT TESTS OF stop\r\n":                                     "info",
		asserts:                               "info",
		"# Runs the tests for each worker.\n": "high",
		"# Test for a stale server, and end it.\n":               "high",
		"# Stops the server.\n# Tests for it are elsewhere.\n":   "high",
		"cd /\n# Tests for a server.\n":                          "high",
		"assert_eq main \"$branch\"\nassert_eq 0 \"$dirty\"\n":   "high",
		"assert_tool git\nassert_tool jq\nassert_exists a.txt\n": "high",
		"if [ -n \"$CHECK\" ]; then\n" + asserts + "fi\n":        "high",
	} {
		t.Run(lead, func(t *testing.T) {
			wantRows(t, audit(t, Options{Dir: tree(t, "-- a.sh --\n"+lead+killsByName)}), want+" a.sh 1")
		})
	}
	dir := tree(t, "-- bin/a.sh --\n"+asserts+killsByName+"-- tests/b.sh --\n"+asserts+killsByName)
	wantRows(t, audit(t, Options{Dir: dir, Paths: []string{"bin"}}), "info bin/a.sh 1")
	wantRows(t, audit(t, Options{Dir: dir, Paths: []string{"bin/a.sh"}}), "high bin/a.sh 1")
	wantRows(t, audit(t, Options{Dir: dir, Paths: []string{"tests"}}), "high tests/b.sh 1")
}

func TestASelfTestStandsAsideAndItsScriptDoesNot(t *testing.T) {
	for around, want := range map[string]string{
		"run_self_test() {\n@}\nrun_self_test\n":                       "info",
		"if [[ \"${1:-}\" == \"--selftest\" ]]; then\n@fi\n":           "info",
		"case $1 in\n--self-test|selftest)\n@;;\nesac\n":               "info",
		"if [ \"$1\" = --selftest ]; then check\nelse\n@fi\n":          "high",
		"if [ \"$1\" != --selftest ]; then\n@fi\n":                     "high",
		"if [ \"$1\" = --selftest ] || [ \"$1\" = stop ]; then\n@fi\n": "high",
		"case $1 in\nselftest|stop)\n@;;\nesac\n":                      "high",
		"case $1 in\n--skip-selftest)\n@;;\nesac\n":                    "high",
		"selftest() {\ncheck\n}\n@":                                    "high",
	} {
		t.Run(around, func(t *testing.T) {
			wantRows(t, audit(t, Options{Dir: tree(t, "-- a.sh --\n"+strings.Replace(around, "@", killsByName, 1))}), want+" a.sh 1")
		})
	}
}

func TestAServerOfATestSaysNothingOfTheProject(t *testing.T) {
	const wrapper, bare = "mux() { tmux -L own \"$@\"; }\n", "-- status.sh --\ntmux ls\n"
	wantRows(t, audit(t, Options{Dir: tree(t, "-- lib.sh --\n"+wrapper+bare)}), "low status.sh 1")
	wantRows(t, audit(t, Options{Dir: tree(t, "-- tests/lib.sh --\n"+wrapper+bare)}))
	wantRows(t, audit(t, Options{Dir: tree(t, "-- lib.sh --\nselftest() {\n"+wrapper+"}\n"+bare)}))
}

func TestPlacesThatNeedDifferentFixesShareNoRow(t *testing.T) {
	const leak = "set -e\nd=$(mktemp -d)\n%s\nmake\nrm -r \"$d\"\n"
	dir := tree(t, "-- a.sh --\n"+fmt.Sprintf(leak, `cp src "$d"`)+"-- b.sh --\n"+fmt.Sprintf(leak, `mv notes "$d/notes"`))
	wantRows(t, audit(t, Options{Dir: dir}), "low a.sh 1", "low b.sh 1")
}
