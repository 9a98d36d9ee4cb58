package leaks

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// leakedResource finds a temporary path from `mktemp` or named with `$$`, a pinned ref or a worktree with no clean-up on
// failure.
//
// A trap that names it is clean-up, unless it is set late or for signals alone, and so is a removal on the failing branch. What
// the script hands on is no leak: a path that it prints, records, exports or gives to a background job, a worktree that it
// never removes, and a ref that it neither fetches nor deletes. No trap is advised for a path that may hold the only copy of
// something: commits, a backup, or what was moved there.
//
// It is milder if it is a worktree or a temporary path, or is left only by a signal or by a quick command that fails.
func leakedResource() *rule.Rule {
	return &rule.Rule{
		Name: "leaked-resource", Area: rule.Robustness, Severity: report.Medium, Milder: report.Low, Effort: report.Small,
		Impact: "Each run that fails or is interrupted leaves one behind, and nothing ever collects them.",
		Fix:    "Remove it in the script's EXIT trap. Add to the trap if there is one, since a second replaces the first.",
		Script: checkLeakedResource,
	}
}

func checkLeakedResource(p *rule.Pass, s *shell.Script) {
	checkTempPaths(p, s)
	for _, call := range s.Calls("git") {
		sub, args := facts.Git(call)
		if ref := pinnedRef(call, sub, args); ref != "" && !p.Traps(s).Runs("update-ref") {
			deletes := undoing(call, "update-ref", "-d")
			if g := exposure(call, deletes); g.mishap > none || sub == "fetch" && len(deletes) == 0 {
				p.Report(rule.SiteOf(call), "no trap deletes the ref %s if the script fails", rule.Brief(ref)).MildIf(len(deletes) > 0 && g.mishap < fails).
					Fix = trapFix("Delete it in the script's EXIT trap, or let `janitor run exec` pin the refs.", call, deletes)
			}
		}
		if sub == "worktree" && len(args) > 0 && args[0].Text == "add" {
			removals := undoing(call, "worktree", "remove")
			if len(removals) == 0 {
				continue
			}
			if g := exposed(p, call, removals, func(c *facts.Cleanup) bool { return c.Runs("worktree") || c.RemovesAny(call) }); g.mishap > none {
				p.Report(rule.SiteOf(call), "the worktree is left behind %s", g).Mild().
					Fix = trapFix("Remove it in the script's EXIT trap, without --force, so that one with work in it stays.", call, removals)
			}
		}
	}
}

// undoing returns the git commands with these words that follow a call in its function. It returns
// none unless one of them runs when all goes well: otherwise the thing is the script's product.
func undoing(call *shell.Stmt, sub, word string) []*shell.Stmt {
	found := slices.DeleteFunc(slices.Clone(shell.Between(call.Script.Calls("git"), call.Index+1, call.Index+facts.Window)), func(s *shell.Stmt) bool {
		return s.Func != call.Func || !s.Has(sub) || !s.Has(word)
	})
	if !slices.ContainsFunc(found, func(s *shell.Stmt) bool { return facts.Whole(s).Parent == nil || facts.Whole(s).Parent.Contains(call) }) {
		return nil
	}
	return found
}

func pinnedRef(call *shell.Stmt, sub string, args []shell.Word) string {
	if !facts.OneOf(sub, "update-ref", "fetch") || call.Has("-d", "--stdin") {
		return ""
	}
	for _, w := range args {
		ref := call.Resolve(w)
		if sub == "fetch" {
			_, ref, _ = strings.Cut(ref, ":")
		}
		space, _, _ := strings.Cut(strings.TrimPrefix(ref, "refs/"), "/")
		if strings.HasPrefix(ref, "refs/") && !strings.HasPrefix(space, "$") && !strings.Contains(ref, "*") &&
			!facts.OneOf(space, "heads", "tags", "remotes", "notes", "replace", "stash") {
			return ref
		}
		if sub == "update-ref" && !strings.HasPrefix(ref, "-") {
			break
		}
	}
	return ""
}
