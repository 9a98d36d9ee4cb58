package rules

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func leakedResource() *Rule {
	return &Rule{
		Name: "leaked-resource", Area: robustness, Severity: report.Medium, Effort: report.Small,
		Finds: "a temporary path from `mktemp` or named with `$$`, a pinned ref or a worktree with no clean-up on failure",
		Notes: "A trap that names it is clean-up, unless it is set late or for signals alone, and so is a removal on the failing branch. What the script hands on is no leak: a " +
			"path that it prints, records, exports or gives to a background job, a worktree that it never removes, and a ref that it " +
			"neither fetches nor deletes. No trap is advised for a path that may hold the only copy of something: commits, a backup, or what was moved there.",
		Lesser: "it is a worktree or a temporary path, or is left only by a signal or by a quick command that fails",
		Impact: "Each run that fails or is interrupted leaves one behind, and nothing ever collects them.",
		Fix:    "Remove it in the script's EXIT trap. Add to the trap if there is one, since a second replaces the first.",
		Fires: []string{
			`set -e
git update-ref "refs/cr/pr$n" "$sha"
review
git update-ref -d "refs/cr/pr$n"`,
			`git fetch origin "pull/$n/head:refs/cr/pr$n"`,
		},
		Mild: []string{
			`f() {
  local t=$(mktemp -d)
  fetch "$t" || return 1
  rm -r "$t"
}`,
			`set -e
work=$(mktemp -d)
make -C "$work"
rm -rf "$work"`,
			`set -e
t=$(mktemp)
sort a >"$t"
mv "$t" a`,
			`f() {
  local t=$(mktemp)
  [ -f a ] || return 1
  rm "$t"
}`,
			`t=$(mktemp)
echo hi >"$t"`,
			`t=$(mktemp)
cat "$t" >out`,
			`a=$(mktemp)
b=$(mktemp)
trap 'rm -f "$a"' EXIT
run "$a" "$b"`,
			`git update-ref refs/x/y HEAD
work
git update-ref -d refs/x/y`,
			`d=$(mktemp -d)
note >"$d/a" || exit
rm -r "$d"`,
			`d=$(mktemp -d)
make -C "$d"
rm -r "$d"`,
			`set -e
git worktree add "$dir" HEAD
review
git worktree remove "$dir"`,
			`set -e
d=/tmp/job.$$
mkdir "$d"
make -C "$d"
rm -r "$d"`,
			`set -e
git diff >/tmp/diff.$$
review /tmp/diff.$$
rm /tmp/diff.$$`,
			`cd "$(mktemp -d)"
make`,
			`set -e
scratch() { mktemp -d; }
d=$(scratch)
make -C "$d"
rm -r "$d"`,
			`set -e
d=$(mktemp -d)
trap 'rm -r "$d"; exit 1' INT TERM
make -C "$d"
rm -r "$d"`,
			`set -e
d=$(mktemp -d)
make -C "$d"
trap 'rm -r "$d"' EXIT`,
		},
		Quiet: []string{
			`set -e
git update-ref "refs/cr/pr$n" "$sha"
trap 'git update-ref -d "refs/cr/pr$n"' EXIT
review`,
			`set -e
git worktree add "$dir" HEAD
trap 'git worktree remove "$dir"' EXIT
review`,
			`set -e
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
make -C "$work"`,
			`clean() { rm -rf "$w"; }
trap clean EXIT
w=$(mktemp -d)
make`,
			`new_dir() { local d; d=$(mktemp -d); echo "$d"; }`,
			`t=$(mktemp)
sed s/a/b/ f >"$t"
mv "$t" f`,
			`set -e
t=$(mktemp)
fetch >"$t" || { rm -f "$t"; exit 1; }
mv "$t" f`,
			`n=$(mktemp -u)
run "$n"`,
			`trap 'rm -rf "$d"' EXIT
d=$(mktemp -d)
f=$(mktemp "$d/x.XXXXXX")
run "$f"`,
			`trap 'rm -f "${all[@]}"' EXIT
t=$(mktemp)
all+=("$t")
run`,
			`trap 'git update-ref -d "$ref"' EXIT
git update-ref "$ref" HEAD`,
			`git update-ref refs/heads/main "$sha"`,
			`git fetch origin main:refs/remotes/origin/main`,
			`git worktree add "$d"
trap 'git worktree remove --force "$d"' EXIT`,
			`f=$(mktemp "$BATS_TMPDIR/x.XXXXXX")
run "$f"`,
			`t=$(mktemp)
sort f >"$t"
$MV "$t" f`,
			`. ./lib.sh
AddExitTask clean_all
d=$(mktemp -d)
make`,
			`. ./common.sh
d=$(mktemp -d)
CLEANUP+=("rmdir $d")
make`,
			`t=$(mktemp)
add_tmpfiles "$t"
make`,
			`git update-ref "refs/patches/$name" HEAD`,
			`set -e
n=$(mktemp)
rm "$n" && mv a "$n"
chmod 700 "$n"
rm "$n"`,
			`set -e
git worktree add -b "$task" "../$task"
npm --prefix "../$task" install`,
			`set -e
git worktree add "$d"
prepare
if ! install; then git worktree remove "$d"; exit 1; fi`,
			`git update-ref "refs/snapshots/$$" HEAD
risky`,
			`log=$(mktemp)
make >"$log"
echo "The log is in $log"`,
			`prompt=$(mktemp)
tmux new-session -d "agent <$prompt"`,
			`d=$(mktemp -d) || d=
if [ -z "$d" ] || [ ! -d "$d" ]; then exit 1; fi
rm -r "$d"`,
			`d=$(mktemp -d)
echo "WORK=$d" >>"$state"`,
			`d=$(mktemp -d)
cat >state.json <<EOF
{"work": "$d"}
EOF`,
			`export SCRATCH=$(mktemp -d)
make`,
			`make_temp() { result=$(mktemp -d); }`,
			`clean() { rm -r "$d"; }
trap clean EXIT
d=$(mktemp -d)
make
clean() { :; }`,
			`a=$(mktemp -d) || exit 1
b=$(mktemp -d) || exit 1
trap 'rm -r "$a" "$b"' EXIT
make -C "$a"`,
			`set -e
d=/tmp/job.$$
trap 'rm -r "$d"' EXIT
mkdir "$d"
make -C "$d"
rm -r "$d"`,
			`counts=/tmp/counts.$$
echo 0 >"$counts"`,
			`set -e
trap 'rm -f /tmp/diff.$$' EXIT
git diff >/tmp/diff.$$
review
rm /tmp/diff.$$`,
			`scratch() { mktemp -d "$root/XXXX"; }
root=$(mktemp -d)
trap 'rm -r "$root"' EXIT
d=$(scratch)
make -C "$d"`,
			`git worktree add "$d"
check || { git worktree remove "$d"; exit 1; }
trap 'git worktree remove "$d"' EXIT`,
		},
		script: checkLeakedResource,
	}
}

func checkLeakedResource(p *Pass, s *shell.Script) {
	checkTempPaths(p, s)
	for _, call := range s.Calls("git") {
		sub, args := git(call)
		if ref := pinnedRef(call, sub, args); ref != "" && !p.traps(s).runs("update-ref") {
			deletes := undoing(call, "update-ref", "-d")
			if g := exposure(call, deletes); g.mishap > none || sub == "fetch" && len(deletes) == 0 {
				p.report(siteOf(call), "no trap deletes the ref %s if the script fails", brief(ref)).mildIf(len(deletes) > 0 && g.mishap < fails).
					Fix = trapFix("Delete it in the script's EXIT trap, or let `janitor run exec` pin the refs.", call, deletes)
			}
		}
		if sub == "worktree" && len(args) > 0 && args[0].Text == "add" {
			removals := undoing(call, "worktree", "remove")
			if len(removals) == 0 {
				continue
			}
			if g := p.exposed(call, removals, func(c *cleanup) bool { return c.runs("worktree") || c.removesAny(call) }); g.mishap > none {
				// One that a later step of a skill removes is where the work is done, and must outlive a stop.
				p.report(siteOf(call), "the worktree is left behind %s", g).low(Sometimes).mildIf(g.mishap < fails).noiseIf(!call.SameFence(removals[0])).
					Fix = trapFix("Remove it in the script's EXIT trap, without --force, so that one with work in it stays.", call, removals)
			}
		}
	}
}

// undoing returns the git commands with these words that follow a call in its function. It returns
// none unless one of them runs when all goes well: otherwise the thing is the script's product.
func undoing(call *shell.Stmt, sub, word string) []*shell.Stmt {
	found := slices.DeleteFunc(slices.Clone(shell.Between(call.Script.Calls("git"), call.Index+1, call.Index+window)), func(s *shell.Stmt) bool {
		return s.Func != call.Func || !s.Has(sub) || !s.Has(word)
	})
	if !slices.ContainsFunc(found, func(s *shell.Stmt) bool { return whole(s).Parent == nil || whole(s).Parent.Contains(call) }) {
		return nil
	}
	return found
}

func pinnedRef(call *shell.Stmt, sub string, args []shell.Word) string {
	if !oneOf(sub, "update-ref", "fetch") || call.Has("-d", "--stdin") {
		return ""
	}
	for _, w := range args {
		ref := call.Resolve(w)
		if sub == "fetch" {
			_, ref, _ = strings.Cut(ref, ":")
		}
		space, _, _ := strings.Cut(strings.TrimPrefix(ref, "refs/"), "/")
		if strings.HasPrefix(ref, "refs/") && !strings.HasPrefix(space, "$") && !strings.Contains(ref, "*") &&
			!oneOf(space, "heads", "tags", "remotes", "notes", "replace", "stash") {
			return ref
		}
		if sub == "update-ref" && !strings.HasPrefix(ref, "-") {
			break
		}
	}
	return ""
}
