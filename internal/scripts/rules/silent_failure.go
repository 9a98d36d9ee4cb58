package rules

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func silentFailure() *Rule {
	return &Rule{
		Name: "silent-failure", Area: robustness, Severity: report.Info, Effort: report.Trivial,
		Finds: "`|| true` with the output discarded on a command that changes state, and a long `set +e`",
		Notes: "A command that only reads may fail quietly. `set +e` is long if it covers more than 10 commands. " +
			"A function that is there to publish or notify must not end in `|| true`, even with its output kept.",
		Impact: "A step fails and leaves no trace, so the leak or the stale state shows up far from its cause.",
		Fix:    "Test for the one failure that is expected, and let the others be seen.",
		Fires: []string{
			`git worktree remove "$dir" 2>/dev/null || true`,
			`mv a b >/dev/null 2>&1 || :`,
			`tmux kill-session -t =a &>/dev/null || true`,
			`./publish.sh "$job" >/dev/null 2>&1 || true`,
			`notify_done() { "$python" "$sender" "$1" || true; }`,
			`set -e
set +e
step 1
step 2
step 3
step 4
step 5
step 6
step 7
step 8
step 9
step 10
step 11
step 12
set -e`,
		},
		Quiet: []string{
			`git worktree remove "$dir" || echo "cannot remove $dir" >&2`,
			`grep -q x f 2>/dev/null || true`,
			`git rev-parse HEAD 2>/dev/null || true`,
			`rm x || true`,
			"set +e\ncat >f <<EOF\n" + strings.Repeat("text\n", 12) + "EOF\nset -e",
			`kill -0 "$pid" 2>/dev/null || true`,
			`set +e
run
rc=$?
set -e`,
			`base=$(git merge-base HEAD main 2>/dev/null || true)`,
		},
		script: checkSilentFailure,
	}
}

// longLapse is the number of commands past which "set +e" covers more than the command that it was meant for.
const longLapse = 10

func checkSilentFailure(p *Pass, s *shell.Script) {
	for _, st := range s.Stmts {
		if !excuses(st) {
			continue
		}
		tried := s.Stmts[st.Index+1]
		tree := head(tried.Tree())
		if i := slices.IndexFunc(tree, changesState); i >= 0 && (discards(tree[i]) || discards(tried)) {
			p.report(siteOf(st), "a failure of %s is neither shown nor acted on", brief(tree[i].Name))
		} else if name := st.Func.Declares(); st.Next == nil && name != "" && st.Parent.Parent == st.Func && nameHas(name, "publish", "notify", "emit") {
			p.report(siteOf(st), "%s reports success when it has delivered nothing", brief(name)).Fix = "Keep going, but say so: `|| echo ... >&2`."
		}
	}
	sets := s.Calls("set")
	for i, set := range sets {
		if (shell.Options{Errexit: true}).After(set).Errexit {
			continue
		}
		last := s.Stmts[len(s.Stmts)-1]
		if set.Func != nil {
			last = s.Stmts[set.Func.Last]
		}
		for _, next := range head(sets[i+1:]) {
			if next.Func == set.Func && (shell.Options{}).After(next).Errexit {
				last = s.Stmts[next.Index-1]
				break
			}
		}
		covered := slices.Clone(head(s.Stmts[set.Index : max(set.Index, last.Index)+1]))
		if len(slices.DeleteFunc(covered, func(st *shell.Stmt) bool { return !acts(st) })) > longLapse {
			p.report(siteOf(set), "set +e hides failures for the next %d lines", last.EndLine()-set.Line).
				Fix = "Keep set -e, and write `command || status=$?` where a failure is expected."
		}
	}
}

// excuses reports whether the statement is "... || true".
func excuses(s *shell.Stmt) bool {
	if s.Op() != syntax.OrStmt {
		return false
	}
	_, right := sides(s)
	return right.Is("true", ":")
}

func discards(s *shell.Stmt) bool {
	return slices.ContainsFunc(s.Redirs, func(r *syntax.Redirect) bool {
		return r.Op != syntax.RdrIn && shell.NewWord(r.Word).Text == "/dev/null"
	})
}

func changesState(s *shell.Stmt) bool {
	verb, _ := git(s)
	if call, ok := tmux(s); ok {
		verb = call.command
	}
	operands := s.Operands()
	switch {
	case s.Is("kill", "pkill", "killall"):
		return !s.Has("-0")
	case s.Is("sed"):
		return s.Flag("i")
	case s.Is("rm", "rmdir", "mv", "cp", "ln", "mkdir", "touch", "chmod", "chown", "chgrp", "install", "rsync", "mount", "umount", "tee", "dd", "truncate"):
		return true
	case oneOf(verb, "branch", "tag"):
		return s.Flag("dDfm")
	case verb == "worktree":
		return !s.Has("list")
	case verb != "":
		return changingVerb(verb) && !oneOf(verb, "merge-base", "merge-tree")
	case s.Name == "find":
		return s.Has("-delete")
	case s.Is("docker", "podman", "kubectl", "systemctl", "service", "ip", "gh", "npm", "pip", "apt-get", "python", "python3", "bash", "sh"):
		return slices.ContainsFunc(operands[:min(2, len(operands))], func(w shell.Word) bool { return changingVerb(path.Base(w.Text)) })
	}
	return !s.Is("set", "unset") && !prints(s) && changingVerb(s.Name)
}

func changingVerb(name string) bool {
	return nameHas(name, "add", "apply", "checkout", "clean", "commit", "create", "del", "delete", "disable", "enable", "fetch", "install", "kill",
		"merge", "new", "prune", "publish", "pull", "push", "rebase", "register", "remove", "rename", "reset", "restart", "rm", "rmi",
		"save", "send", "set", "start", "stop", "update", "write")
}
