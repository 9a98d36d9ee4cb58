package tmuxctl

import (
	"strings"
	"testing"
)

const listing = "7-100-$0-101 0 102 103 %0 8 0 |a b|/x|/x\n/y|\n" +
	"7-100-$0-101 0 102 109 %1  1 |a b|/x||\n" +
	"7-100-$1-101 2 102 103 %0 8 0 2-102/103+%0.8.0|view|/x|/x\n/y|\n"

func TestParse(t *testing.T) {
	sessions, err := Server{"/s/one"}.parse(listing, "|")
	if err != nil || len(sessions) != 2 {
		t.Fatalf("got %+v (%v)", sessions, err)
	}
	a, view := sessions[0], sessions[1]
	if a.Target() != "one:a b" || a.Active.Unix() != 109 || a.Attached || !view.Attached || a.ServerPID != 7 || view.State != "2-102/103+%0.8.0" {
		t.Errorf("got %+v", sessions)
	}
	if len(a.Panes) != 2 || a.Panes[0] != (Pane{ID: "%0", PID: 8, Shared: true, Dir: "/x\n/y"}) || a.Panes[1] != (Pane{ID: "%1", Dead: true}) {
		t.Errorf("got %+v", a.Panes)
	}
	// A fact that is missing must not read as zero, which would mean "idle since 1970".
	for _, bad := range []string{listing[:len(listing)-1], strings.Replace(listing, "103", "", 1), strings.Replace(listing, "$0", "0", 1)} {
		if sessions, err := (Server{}).parse(bad, "|"); err == nil {
			t.Errorf("%q reads as %+v", bad, sessions)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(listing)
	f.Add("7-100-$0-101 0 102 103 %0 8 0 |'#{pid},} \\|||\n")
	f.Fuzz(func(t *testing.T, out string) {
		sessions, _ := Server{}.parse(out, "|")
		for _, s := range sessions {
			if command := s.only("x"); strings.Count(command, "'") != 4 || strings.Contains(command, "\n") {
				t.Errorf("something has broken out of its quotes: %s", command)
			}
		}
	})
}

func TestOnlyOptions(t *testing.T) {
	for args, want := range map[string]bool{
		"": true, "-l": true, "--norc --noprofile -i": true, "--rcfile x -i": true, "-o vi": true,
		"agent.sh": false, "-c read": false, "-lc read": false, "-i -- x": false, "--command=read": false,
	} {
		if onlyOptions(strings.Fields(args)) != want {
			t.Errorf("%q: want %t", args, want)
		}
	}
}
