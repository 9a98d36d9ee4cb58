package leaks

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// fixedTempName finds scratch data under a fixed name in a shared temp directory.
//
// Scratch data is written and then read back in the same function. A name with a variable in it, other than the user's, is left
// alone, and so is one that runs are meant to share: a lock, a socket, a pid file, a cache, a file written under `flock`, or
// one that is read before it is written.
//
// It is milder if it is a log, is not read back there, is the same for every run, or is in a skill.
func fixedTempName() *rule.Rule {
	return &rule.Rule{
		Name: "fixed-temp-name", Area: rule.Robustness, Severity: report.Low, Milder: report.Info, Effort: report.Trivial,
		Impact: "Two runs at once read each other's data, and another user's file of that name stops the script.",
		Fix:    "If nothing else looks for it under that name, take the name from `mktemp`, and remove it at the end.",
		Script: checkFixedTempName,
	}
}

// mention is a use of a fixed path in a shared directory.
type mention struct {
	*shell.Stmt
	writes bool
}

func checkFixedTempName(p *rule.Pass, s *shell.Script) {
	if !s.File.Mentions("/tmp", "TMPDIR", "/dev/shm") {
		return
	}
	paths, mentions := fixedPaths(s)
	for _, at := range paths {
		all := mentions[at]
		first := slices.IndexFunc(all, func(m mention) bool {
			return m.writes || m.Name == "mkdir" && (m.Flag("p") || !m.Checked()) && removedAfter(m, all)
		})
		if first < 0 || slices.ContainsFunc(all[:first], reads) ||
			facts.NameHas(at, "lock", "pid", "sock", "socket", "fifo", "cache", "state", "last", "flag", "marker", "heartbeat") {
			continue
		}
		write := all[first]
		if facts.Earlier(write.Stmt, facts.LookBack/2, func(s *shell.Stmt) bool { return s.Name == "flock" }) {
			continue
		}
		readBack := slices.ContainsFunc(facts.Head(all[first+1:]), func(m mention) bool {
			return reads(m) && !m.IsTest() && m.Func == write.Func && facts.LeadsTo(write.Stmt, m.Stmt)
		})
		p.Report(rule.SiteOf(write.Stmt), "every run writes to the same %s", rule.Brief(at)).
			MildIf(s.File.Skill || sameEachTime(write.Stmt) || !readBack || facts.NameHas(path.Base(at), "log", "err", "stderr"))
	}
}

// removedAfter reports whether a run goes on to remove a directory that it makes, and with it whatever another run has there.
func removedAfter(mkdir mention, all []mention) bool {
	return slices.ContainsFunc(facts.Head(all), func(m mention) bool { return m.Name == "rm" && m.Func == mkdir.Func && m.Index > mkdir.Index })
}

// sameEachTime knows a heredoc with nothing filled in, which two runs can share.
func sameEachTime(write *shell.Stmt) bool {
	return write.Name == "cat" && len(write.Args)+len(write.Reads) == 0 && len(write.Inside()) == 0 && write.Pipeline() == write
}

func reads(m mention) bool { return !m.writes && !m.Is("rm", "mkdir", "chmod", "touch") }

// fixedPaths returns the paths in order of first use, and the uses of each.
func fixedPaths(s *shell.Script) (paths []string, mentions map[string][]mention) {
	mentions = map[string][]mention{}
	note := func(st *shell.Stmt, w shell.Word, writes bool) {
		if !strings.ContainsAny(w.Text, "$/") {
			return
		}
		at := st.Resolve(w)
		if at = strings.TrimPrefix(at, "@"); inSharedDir(s, at) {
			if mentions[at] == nil {
				paths = append(paths, at)
			}
			mentions[at] = append(mentions[at], mention{st, writes})
		}
	}
	for _, st := range s.Stmts {
		for _, r := range st.Redirs {
			if r.Op == syntax.AppOut && buildsList(st, shell.NewWord(r.Word)) || r.Op == syntax.RdrOut || r.Op == syntax.RdrAll || r.Op == syntax.RdrClob || r.Op == syntax.RdrIn {
				note(st, shell.NewWord(r.Word), r.Op != syntax.RdrIn)
			}
		}
		if st.Name == "[[" {
			for _, w := range facts.Examined(st) {
				note(st, w, false)
			}
		}
		if facts.Prints(st) {
			continue
		}
		writesAll := st.Name == "tee" && !st.Flag("a") || facts.GitRuns(st, "worktree") && st.Has("add")
		writesLast := st.Is("cp", "mv") || facts.GitRuns(st, "clone")
		for i, w := range st.Args {
			note(st, w, writesAll || writesLast && i == len(st.Args)-1 || i > 0 && namesOutput(st, st.Args[i-1].Text))
		}
	}
	return paths, mentions
}

// buildsList knows a file that one run fills in a loop and then drops. Runs share any other that they append to.
func buildsList(write *shell.Stmt, file shell.Word) bool {
	return write.Loop() != nil && slices.ContainsFunc(shell.Between(write.Script.Calls("rm"), write.Index, write.Index+facts.LookBack), func(rm *shell.Stmt) bool {
		return rm.Func == write.Func && rm.Has(file.Text)
	})
}

// namesOutput reports whether an option's value is what a command writes: a file, or the directory that it unpacks into.
func namesOutput(st *shell.Stmt, option string) bool {
	return facts.OneOf(option, "-o", "-O", "-Lo", "--output") || st.Name == "unzip" && option == "-d" ||
		st.Name == "tar" && facts.OneOf(option, "-C", "--directory") && (st.Flag("x") || st.Has("--extract") || strings.HasPrefix(st.Args[0].Text, "x"))
}

var withoutUser = strings.NewReplacer("${USER}", "", "${UID}", "")

// inSharedDir reports whether a path lies under a shared temp directory, and is the same for every run of one user.
func inSharedDir(s *shell.Script, at string) bool {
	for i := 1; i < min(len(at)-1, len("/private/tmp/")); i++ {
		if at[i] == '/' && facts.SharedDir(s, at[:i]) {
			return !facts.ContainsAny(withoutUser.Replace(at[i:]), "$", "XXX", "*", " ")
		}
	}
	return false
}
