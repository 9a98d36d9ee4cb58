package rules

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func fixedTempName() *Rule {
	return &Rule{
		Name: "fixed-temp-name", Area: robustness, Severity: report.Low, Effort: report.Trivial,
		Finds: "scratch data under a fixed name in a shared temp directory",
		Notes: "Scratch data is written and then read back in the same function. A name with a variable in it, other than the user's, is left alone, and so " +
			"is one that runs are meant to share: a lock, a socket, a pid file, a cache, a file written under `flock`, or one that is read before it is written.",
		Lesser: "it is a log, is not read back there, is the same for every run, or is in a skill",
		Impact: "Two runs at once read each other's data, and another user's file of that name stops the script.",
		Fix:    "If nothing else looks for it under that name, take the name from `mktemp`, and remove it at the end.",
		Fires: []string{
			`git diff >/tmp/review.diff
review </tmp/review.diff`,
			`out="${TMPDIR:-/tmp}/answer.json"
curl -o "$out" "$url"
jq . "$out"`,
			`list | tee /var/tmp/names
wc -l /var/tmp/names`,
			`f() { jq . a >/tmp/a.new && mv /tmp/a.new a; }`,
			`dir=/tmp/unpack
cp a.tar "$dir/a.tar"
tar xf "$dir/a.tar"`,
			`mkdir -p /tmp/work
make -C /tmp/work
rm -r /tmp/work`,
			`git worktree add /tmp/review HEAD
make -C /tmp/review`,
			`git diff >"/tmp/$USER.diff"
review "/tmp/$USER.diff"`,
			`for f in *; do size "$f" >>/tmp/sizes; done
sort /tmp/sizes
rm /tmp/sizes`,
			`tar xf a.tar -C /tmp/unpack
make -C /tmp/unpack`,
			`unzip a.zip -d /tmp/unpack
make -C /tmp/unpack`,
		},
		Mild: []string{
			`serve >/tmp/serve.log 2>&1`,
			"cat >/tmp/list <<EOF\na\nEOF\nuse /tmp/list",
			"-- SKILL.md --\n~~~sh\nask >/tmp/a\n~~~\n~~~sh\nuse /tmp/a\n~~~",
			`make 2>/tmp/make.log || tail /tmp/make.log`,
		},
		Quiet: []string{
			`diff=$(mktemp)
trap 'rm -f "$diff"' EXIT
git diff >"$diff"
review <"$diff"`,
			`count >/tmp/count.$$
cat /tmp/count.$$`,
			`exec 9>/tmp/job.lock`,
			`[ -f /tmp/seen ] && exit
date >/tmp/seen
cat /tmp/seen`,
			`cat /tmp/theirs`,
			`flock 9
sort a >/tmp/a
mv /tmp/a a`,
			`sort a >"$tmp/out"
cat "$tmp/out"`,
			`mkdir /tmp/only-one || exit
work
rm -r /tmp/only-one`,
			`date >>/tmp/starts
wc -l /tmp/starts`,
			`tar cf a.tar -C /tmp/theirs .
ls /tmp/theirs`,
			`echo "$1" >>/tmp/queue
if idle; then send </tmp/queue; rm /tmp/queue; fi`,
		},
		script: checkFixedTempName,
	}
}

// mention is a use of a fixed path in a shared directory.
type mention struct {
	*shell.Stmt
	writes bool
}

func checkFixedTempName(p *Pass, s *shell.Script) {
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
			nameHas(at, "lock", "pid", "sock", "socket", "fifo", "cache", "state", "last", "flag", "marker", "heartbeat") {
			continue
		}
		write := all[first]
		if earlier(write.Stmt, lookBack/2, func(s *shell.Stmt) bool { return s.Name == "flock" }) {
			continue
		}
		readBack := slices.ContainsFunc(head(all[first+1:]), func(m mention) bool {
			return reads(m) && !m.IsTest() && m.Func == write.Func && leadsTo(write.Stmt, m.Stmt)
		})
		p.report(siteOf(write.Stmt), "every run writes to the same %s", brief(at)).
			noiseIf(s.File.Skill || sameEachTime(write.Stmt) || !readBack || nameHas(path.Base(at), "log", "err", "stderr"))
	}
}

// removedAfter reports whether a run goes on to remove a directory that it makes, and with it whatever another run has there.
func removedAfter(mkdir mention, all []mention) bool {
	return slices.ContainsFunc(head(all), func(m mention) bool { return m.Name == "rm" && m.Func == mkdir.Func && m.Index > mkdir.Index })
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
		if at = strings.TrimPrefix(at, "@"); inSharedDir(at) {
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
			for _, w := range examined(st) {
				note(st, w, false)
			}
		}
		if prints(st) {
			continue
		}
		writesAll := st.Name == "tee" && !st.Flag("a") || gitRuns(st, "worktree") && st.Has("add")
		writesLast := st.Is("cp", "mv") || gitRuns(st, "clone")
		for i, w := range st.Args {
			note(st, w, writesAll || writesLast && i == len(st.Args)-1 || i > 0 && namesOutput(st, st.Args[i-1].Text))
		}
	}
	return paths, mentions
}

// buildsList knows a file that one run fills in a loop and then drops. Runs share any other that they append to.
func buildsList(write *shell.Stmt, file shell.Word) bool {
	return write.Loop() != nil && slices.ContainsFunc(shell.Between(write.Script.Calls("rm"), write.Index, write.Index+lookBack), func(rm *shell.Stmt) bool {
		return rm.Func == write.Func && rm.Has(file.Text)
	})
}

// namesOutput reports whether an option's value is what a command writes: a file, or the directory that it unpacks into.
func namesOutput(st *shell.Stmt, option string) bool {
	return oneOf(option, "-o", "-O", "-Lo", "--output") || st.Name == "unzip" && option == "-d" ||
		st.Name == "tar" && oneOf(option, "-C", "--directory") && (st.Flag("x") || st.Has("--extract") || strings.HasPrefix(st.Args[0].Text, "x"))
}

var withoutUser = strings.NewReplacer("${USER}", "", "${UID}", "")

// inSharedDir reports whether a path lies under a shared temp directory, and is the same for every run of one user.
func inSharedDir(at string) bool {
	for i := 1; i < min(len(at)-1, len("/private/tmp/")); i++ {
		if at[i] == '/' && sharedDir(at[:i]) {
			return !containsAny(withoutUser.Replace(at[i:]), "$", "XXX", "*", " ")
		}
	}
	return false
}
