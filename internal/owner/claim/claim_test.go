package claim

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/owner/marker"
	"github.com/janitor/janitor/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Library(m) }

func TestWhatACommandSaysItMakes(t *testing.T) {
	t.Setenv("HOME", "/h")
	t.Setenv("TMPDIR", "/t")
	for command, want := range map[string]string{
		`git worktree add ../typo`:                                   "worktree /h/typo",
		`git fetch && git -C /r worktree add -b fix --lock "a b" x`:  "worktree /r/a b",
		`cd ~/src; W=../w; git worktree add --detach $W 2>&1 | tail`: "worktree /h/w",
		`for n in a b; do git worktree add ../app-$n; done`:          "worktree /h/app-a, worktree /h/app-b",
		`(cd /t && git clone --depth 1 https://x/y/z.git); mkdir m`:  "clone /t/z, plain /h/app/m",
		`gh repo clone o/r ${TMPDIR:-/tmp}/r -- --depth 1`:           "clone /t/r",
		`mkdir -p -m 700 /t/a '/t/b' || exit; cp -r . /t/c`:          "plain /t/a, plain /t/b, plain /t/c",
		`d=$(mktemp -d); git worktree add "$d/w"`:                    "plain /t/tmp.??????????, worktree /t/tmp.??????????/w",
		`mktemp -d -t x.XXX; mktemp -d /v/yXXX; mktemp; mktemp -du`:  "plain /t/x.???, plain /v/y???",

		`d=$(mktemp -d); ls /t; rm -r $d`:                    "",
		`echo git worktree add ../x # mkdir /t/x`:            "",
		"cat <<EOF\nmkdir /t/x\nEOF":                         "",
		`test -d ../x || git worktree add ../x`:              "",
		`if false; then mkdir /t/x; fi; f() { mkdir /t/y; }`: "",
		`exit; mkdir /t/x`:                                   "",
		`mkdir /t/x &`:                                       "",
		`mkdir /t/$UNKNOWN /t/$(date) /t/* /t/{a,b} ~other`:  "",
		`if true; then cd /t; fi; mkdir x`:                   "",
		`d=/t/a; true || d=/t/b; mkdir $d`:                   "",
		`ssh host mkdir /t/x; git worktree list; mkdir "`:    "",
	} {
		var got []string
		for _, m := range madeBy(command, "/h/app") {
			got = append(got, fmt.Sprint(m.by, " ", strings.ReplaceAll(m.path, random, "?")))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s makes %q, want %q", command, got, want)
		}
	}
}

func FuzzMadeBy(f *testing.F) {
	f.Add(`d=$(mktemp -d -p); for x in ~ ${A:-}; do git -C $d clone -b; gh repo clone; done`)
	f.Fuzz(func(t *testing.T, command string) {
		for _, m := range madeBy(command, "/") {
			if !filepath.IsAbs(m.path) {
				t.Errorf("%q makes %q", command, m.path)
			}
		}
	})
}

func TestAClaimNeedsProof(t *testing.T) {
	const add, added = "git worktree add ../w", "Preparing worktree (new branch 'w')\nHEAD is now at 1 x"
	for name, c := range map[string]struct {
		before, command string
		// does is what happens in place of the command, if something else does.
		does    string
		outcome Outcome
		late    bool
		claims  int
	}{
		"a worktree":             {command: add, claims: 1},
		"a clone":                {command: "git clone . $TMPDIR/c", claims: 1},
		"made anew":              {before: "mkdir $TMPDIR/d", command: "rm -r $TMPDIR/d; mkdir $TMPDIR/d", claims: 1},
		"late, but git said so":  {command: add, late: true, outcome: Outcome{Output: added, Failed: true}, claims: 1},
		"a printed mktemp":       {command: "mktemp -d $TMPDIR/xXXX", does: "mkdir $TMPDIR/xabc", outcome: Outcome{Output: "/tmp/xabc"}, claims: 1},
		"there before":           {before: add, command: add, does: "true"},
		"an old one moved there": {before: "mkdir $TMPDIR/old; sleep 0.1", command: "mkdir -p $TMPDIR/d", does: "mv $TMPDIR/old $TMPDIR/d"},
		"another was first":      {command: add, outcome: Outcome{Output: "fatal: '../w' already exists"}},
		"it failed":              {command: add, outcome: Outcome{Failed: true}},
		"late":                   {command: add, late: true},
		"before it had leave":    {command: add, outcome: Outcome{Began: time.Now().Add(time.Hour)}},
		"no worktree":            {command: add, does: "mkdir ../w"},
		"no clone":               {command: "git clone . $TMPDIR/c", does: "mkdir $TMPDIR/c"},
		"a link":                 {command: "mkdir $TMPDIR/d", does: "mkdir $TMPDIR/e; ln -s e $TMPDIR/d"},
		"part of a project":      {command: "mkdir -p $TMPDIR/p/src", does: "git init $TMPDIR/p; mkdir $TMPDIR/p/src"},
		"an unseen mktemp":       {command: "mktemp -d"},
		"one of two mktemps":     {command: "mktemp -d $TMPDIR/xXXX", does: "mkdir $TMPDIR/xabc $TMPDIR/xdef", outcome: Outcome{Output: "/xabc /xdef"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := testenv.New(t).Repo("app")
			r.Enter()
			if _, ok := marker.Identify(r.Dir); !ok {
				t.Skip("this file system records no births")
			}
			r.Run("sh", "-c", c.before).Exits(0)
			intents := Intents("call", c.command, r.Dir, time.Now())
			r.Run("sh", "-c", slices.DeleteFunc([]string{c.does, c.command}, func(s string) bool { return s == "" })[0]).Exits(0)
			if c.late {
				intents[0].After -= int64(time.Minute)
			}
			if got := Settle(intents, c.outcome); len(got) != c.claims || len(intents) != 1 {
				t.Errorf("%+v came to %+v", intents, got)
			}
		})
	}
}

func TestALaterThingIsNotTheClaimedOne(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "d")
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	c, ok := marker.Identify(dir)
	if !ok {
		t.Skip("this file system records no births")
	}
	earlier := c
	earlier.Born--
	if !c.Holds() || c.Vanished() || earlier.Holds() || !earlier.Vanished() {
		t.Error("want only the one with that birth to hold")
	}
}
