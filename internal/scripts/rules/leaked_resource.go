package rules

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func leakedResource() *Rule {
	return &Rule{
		Name: "leaked-resource", Area: robustness, Severity: report.Medium, Effort: report.Small,
		Finds: "a `mktemp`, a pinned ref or a worktree with no clean-up on failure",
		Notes: "A trap that names it is clean-up, and so is a removal on the failing branch. A temporary file is left " +
			"alone if the script hands it to its caller, or removes it after a few quick commands that cannot end the " +
			"script. " +
			"A ref is a pin if it is fetched, deleted further on, or named for a run, a review or the like.",
		Impact: "Each run that fails or is interrupted leaves one behind, and nothing ever collects them.",
		Fix:    "Remove it in a trap on EXIT, set right after it is made.",
		Fires: []string{
			`work=$(mktemp -d)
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
			`a=$(mktemp)
b=$(mktemp)
trap 'rm -f "$a"' EXIT
run "$a" "$b"`,
			`git update-ref "refs/cr/pr$n" "$sha"
review
git update-ref -d "refs/cr/pr$n"`,
			`git fetch origin "pull/$n/head:refs/cr/pr$n"`,
			`git worktree add "$dir" HEAD
review`,
			`git update-ref refs/x/y HEAD
work
git update-ref -d refs/x/y`,
			`d=$(mktemp -d)
echo "$d"
make`,
		},
		Quiet: []string{
			`work=$(mktemp -d)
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
			`make_temp() { result=$(mktemp -d); }`,
			`clean() { rm -r "$d"; }
trap clean EXIT
d=$(mktemp -d)
make
clean() { :; }`,
		},
		script: checkLeakedResource,
	}
}

func checkLeakedResource(p *Pass, s *shell.Script) {
	traps := sync.OnceValue(func() *cleanup { return readTraps(s) })
	for _, call := range s.Calls("mktemp") {
		if a := assignmentOf(call); a != nil && !call.Flag("u") && !call.Has("--dry-run") && !inManagedDir(call) && !traps().covers(a, call) {
			if how := leakOf(a); how != "" {
				p.report(siteOf(a.Stmt), "the temporary path in $%s %s", a.Name, how)
			}
		}
	}
	for _, call := range s.Calls("git") {
		sub, args := git(call)
		if ref := pinnedRef(call, sub, args); ref != "" && temporaryRef(call, sub, ref) && !traps().runs("update-ref") {
			p.report(siteOf(call), "no trap deletes the ref %s if the script fails", brief(ref)).
				Fix = "Delete it in a trap on EXIT, or let `janitor run exec` pin the refs."
		}
		if sub == "worktree" && len(args) > 0 && args[0].Text == "add" && !traps().runs("worktree") && !traps().removesAny(call) {
			p.report(siteOf(call), "no trap removes the worktree if the script fails")
		}
	}
}

// assignmentOf returns the assignment that takes the output of call, or nil.
func assignmentOf(call *shell.Stmt) *shell.Assign {
	if call.Role == shell.Left && !call.Parent.IsPipe() {
		call = call.Parent
	}
	if call.Role != shell.Subst {
		return nil
	}
	for _, a := range head(call.Parent.Sets) {
		for part := range a.Value.Parts {
			if slices.Contains(call.Script.Commands(part.Subst), call) {
				return a
			}
		}
	}
	return nil
}

// inManagedDir knows a path under another temporary directory, such as a test runner's, which goes with it.
func inManagedDir(mktemp *shell.Stmt) bool {
	return slices.ContainsFunc(mktemp.Reads, func(name string) bool {
		return !oneOf(name, "TMPDIR", "TMP", "TEMP") && nameHas(name, "tmpdir", "tempdir", "tmp", "temp") &&
			!slices.ContainsFunc(mktemp.Reaching(name), func(a *shell.Assign) bool { return sharedDir(a.Stmt.Resolve(a.Value)) })
	})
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

// temporaryRef tells a pin from the lasting refs in which tools keep their data:
// it is fetched, or deleted further on, or named for one run.
func temporaryRef(call *shell.Stmt, sub, ref string) bool {
	later := shell.Between(call.Script.Calls("git"), call.Index, call.Index+window)
	return sub == "fetch" || strings.Contains(ref, "${$}") ||
		nameHas(ref, "cr", "pr", "pull", "review", "reviews", "pin", "pins", "pinned", "tmp", "temp", "scratch", "wip", "keep",
			"run", "runs", "job", "jobs", "agent", "agents", "session", "sid", "id", "snapshot", "snapshots", "checkpoint", "checkpoints") ||
		slices.ContainsFunc(later, func(s *shell.Stmt) bool { return s.Func == call.Func && s.Has("update-ref") && s.Has("-d") })
}

// leakOf says how a temporary path that no trap covers is left behind, or "" if it is not.
func leakOf(a *shell.Assign) string {
	made, script := a.Stmt, a.Stmt.Script
	end := len(script.Stmts) - 1
	if made.Func != nil {
		end = made.Func.Last
	}
	var removals []*shell.Stmt
	for _, use := range head(shell.Between(script.Readers(a.Name), made.Last+1, end)) {
		if handsOver(use, a.Name) {
			return ""
		}
		if removes(use, a.Name) {
			removals = append(removals, use)
		}
	}
	if len(removals) == 0 {
		// A function such as make_temp makes the path for its caller, and a mount point is meant to stay.
		if nameHas(made.Func.Declares(), "temp", "tmp", "tempdir", "tmpdir", "tempfile", "tmpfile", "mktemp", "mktempdir") ||
			slices.ContainsFunc(head(script.Readers(a.Name)), func(use *shell.Stmt) bool { return use.Name == "mount" }) {
			return ""
		}
		if slices.ContainsFunc(head(script.Readers(a.Name)), func(use *shell.Stmt) bool { return use.Func != made.Func && removes(use, a.Name) }) {
			// Another function cleans up, and when it is called cannot be told.
			return ""
		}
		return "is never removed"
	}
	// What fails along with mktemp itself has nothing to remove.
	for made.Role == shell.Left || made.Role == shell.Cond {
		made = made.Parent
		if made.Last >= removals[0].Index {
			made = a.Stmt
			break
		}
	}
	return exposure(made, removals)
}

// exposure looks between the making of a path and its removal for a way to miss the removal.
func exposure(made *shell.Stmt, removals []*shell.Stmt) string {
	last := removals[len(removals)-1]
	if i := slices.IndexFunc(removals, func(r *shell.Stmt) bool {
		return r.Parent == made.Parent || r.Role == shell.Left && r.Parent.Parent == made.Parent
	}); i >= 0 {
		last = removals[i]
	}
	handled := slices.ContainsFunc(removals, onFailure)
	how := ""
	for _, st := range head(made.Script.Stmts[made.Last+1 : max(made.Last+1, last.Index)]) {
		switch {
		case st.Func != made.Func || slices.Contains(removals, st):
		case quits(st) && !removedBefore(st, removals) && !guards(st, made):
			return fmt.Sprintf("is left behind when line %d exits", st.Line)
		case how != "" || handled || !acts(st):
		case st.Options().Errexit && !st.Checked() && st.Role != shell.Left:
			how = fmt.Sprintf("is left behind if line %d fails", st.Line)
		case !quick(st):
			how = fmt.Sprintf("is left behind if the script is stopped during line %d", st.Line)
		}
	}
	return how
}

// guards reports whether an exit belongs to the test, right after mktemp, of whether it worked.
func guards(exit, made *shell.Stmt) bool {
	return made.Next != nil && made.Next.Contains(exit) && len(made.Next.Inside()) > 0 && made.Next.Inside()[0].IsTest() &&
		slices.ContainsFunc(made.Next.Inside()[0].Reads, func(name string) bool {
			return name == "?" || len(made.Sets) > 0 && name == made.Sets[0].Name
		})
}

func quick(s *shell.Stmt) bool {
	return nameHas(s.Name, "mv", "cp", "rm") || s.Is("cat", "sed", "awk", "grep", "egrep", "sort", "uniq", "cut", "tr", "head", "tail", "wc", "ln", "chmod",
		"chown", "chgrp", "touch", "mkdir", "mktemp", "tee", "cmp", "diff", "jq", "read", "cd", "umask", "stat", "ls", "install")
}

func removes(s *shell.Stmt, name string) bool {
	if !s.Is("rmdir", "unlink", "shred") && !nameHas(s.Name, "rm", "mv", "remove", "cleanup", "clean", "delete") &&
		(s.Name != "git" || !s.Has("remove")) {
		return false
	}
	return slices.ContainsFunc(s.Operands(), func(w shell.Word) bool {
		return oneOf(w.Text, "${"+name+"}", "${"+name+"}/", "${"+name+"}*")
	})
}

// handsOver reports whether the path leaves the function or the script, whose caller then owns it.
func handsOver(s *shell.Stmt, name string) bool {
	if s.Is("echo", "printf") && len(s.Redirs) == 0 && s.Pipeline() == s && s.Role != shell.Subst && (s.Func != nil || s.Next == nil) {
		return len(s.Args) > 0 && s.Args[len(s.Args)-1].Text == "${"+name+"}" && (len(s.Args) == 1 || s.Name == "printf")
	}
	// A library may keep a list of things to remove, as with add_tmpfiles.
	listed := nameHas(s.Name, "add", "register", "track", "push") && nameHas(s.Name, "tmp", "temp", "tmpfile", "tmpfiles", "tempfile", "cleanup")
	return listed || s.Name == "eval" && strings.Contains(s.Source(s.Cmd), "=")
}

// onFailure reports whether a removal is on a branch that a failure takes.
func onFailure(removal *shell.Stmt) bool {
	for s := removal; s != nil && s != removal.Func; s = s.Parent {
		if s.Role == shell.Right && s.Parent.Op() == syntax.OrStmt {
			return true
		}
	}
	if removal.Parent == nil {
		return false
	}
	_, inIf := removal.Parent.Cmd.(*syntax.IfClause)
	return inIf && removal.Name != "mv"
}

func removedBefore(exit *shell.Stmt, removals []*shell.Stmt) bool {
	return slices.ContainsFunc(removals, func(r *shell.Stmt) bool {
		for r.Role == shell.Left || r.Role == shell.Right {
			r = r.Parent
		}
		return r.Index < exit.Index && (r.Parent == nil || r.Parent.Contains(exit))
	})
}
