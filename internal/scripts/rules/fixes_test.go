package rules

import (
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/scripts/rules/leaks"
)

// This file holds the fixes against the cases in which the obvious one does harm.

// macOS has no flock, and a script that cannot take its lock never runs.
func TestNoFixBringsInFlock(t *testing.T) {
	for _, e := range readExamples(t, allExamples) {
		for _, f := range faultsIn(t, e.Text, All()...) {
			if fix := f.Fix + f.Rule.Fix; strings.Contains(fix, "flock") && (!strings.Contains(e.Text, "flock") || !strings.Contains(fix, "macOS")) {
				t.Errorf("%s: %s", e.Place, fix)
			}
		}
	}
}

func TestFixesKeepACleanUpWorking(t *testing.T) {
	const repository = "sh -c 'git init -q -b main . && git commit -q --allow-empty -m a'\n"
	for name, c := range map[string]struct{ setup, faulty, advice, fixed, check string }{
		"squashed branch": {
			setup: `git init -q --bare remote; git remote add origin remote
for b in landed unsent; do git switch -qc $b main; touch $b; git add $b; git commit -qm $b; done
git push -q origin landed; git switch -q main; git merge -q --squash landed; git commit -qm squash`,
			faulty: `for b in landed unsent; do git branch -D "$b"; done`,
			advice: "Keep `-D`",
			fixed:  `for b in landed unsent; do [ "$(git branch -r --contains "$b")" ] && git branch -D "$b"; done`,
			check:  `! git show-ref -q heads/landed && git show-ref -q heads/unsent`,
		},
		"fallback to rm": {
			setup:  `git worktree add -q idle; git worktree add -q busy; touch busy/notes`,
			faulty: `for w in idle busy; do git worktree remove --force "$w" || rm -rf "$w"; done`,
			advice: "with any fallback to `rm`, unless `git status --porcelain`",
			fixed: `for w in idle busy; do
  found=$(git -C "$w" status --porcelain) && [ -z "$found" ] || continue
  git worktree remove --force "$w" || rm -rf "$w"
done`,
			check: `[ ! -e idle ] && [ -e busy/notes ]`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			if found := faultsIn(t, c.faulty, All()...); len(found) != 1 || !strings.Contains(found[0].Fix+found[0].Rule.Fix, c.advice) {
				t.Errorf("got %+v, want the advice %q", found, c.advice)
			}
			if found := places(t, "forced-removal", c.fixed); len(found) > 0 {
				t.Errorf("the fix is reported at %q", found)
			}
			for script, want := range map[string]bool{c.faulty: false, c.fixed: true} {
				if got := reachesEnd(sandboxWithBash(t), repository+c.setup+"\n"+script+"\n"+c.check+" || exit"); got != want {
					t.Errorf("removes what is done and keeps the work: %t, in:\n%s", got, script)
				}
			}
		})
	}
}

func TestNoTrapIsAdvisedForTheOnlyCopy(t *testing.T) {
	for work, precious := range map[string]bool{
		`git clone "$url" "$d/r"; git -C "$d/r" commit -am x; git -C "$d/r" push`: true,
		`git clone "$url" "$d"; cd "$d"; git commit -am x; git push`:              true,
		`r=$d/r; git clone "$url" "$r"; git -C "$r" commit -am x; rm -r "$d"`:     true,
		`mv data "$d/data"; install_new`:                                          true,
		`cp -a conf "$d/conf"; upgrade; cp -a "$d/conf" conf`:                     true,
		`git clone "$url" "$d"; git -C "$d" log`:                                  false,
		`make -C "$d"; git commit -F "$d/message"`:                                false,
		`cp -a src "$d/src"; make -C "$d"; cp "$d/out" bin`:                       false,
		`make -C "$d"; mv "$d/a" "$d/b"; mv "$d/b" bin`:                           false,
	} {
		for _, end := range []string{"", `rm -rf "$d"`} {
			found := faultsIn(t, "set -e\nd=$(mktemp -d)\n"+work+"\n"+end, leaks.Rules()...)
			if len(found) != 1 || strings.Contains(found[0].Fix, "trap") == precious {
				t.Errorf("%s; %s: got %+v", work, end, found)
			}
		}
	}
}
