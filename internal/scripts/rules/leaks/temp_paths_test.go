package leaks

import (
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/scripts/rule/ruletest"
	"github.com/janitor/janitor/internal/scripts/shell"
)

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
			found := ruletest.Faults(t, "set -e\nd=$(mktemp -d)\n"+work+"\n"+end, leakedResource())
			if len(found) != 1 || strings.Contains(found[0].Fix, "trap") == precious {
				t.Errorf("%s; %s: got %+v", work, end, found)
			}
		}
	}
}

func TestAPathNamedForABackupHoldsTheOnlyCopy(t *testing.T) {
	for name, want := range map[string]bool{"backup": true, "conf_bak": true, "stage": false} {
		f, _ := shell.Parse("a.sh", []byte(name+`=$(mktemp -d); cp -a conf "$`+name+`/conf"; upgrade`))
		if got := holdsOnlyCopy(f.Scripts[0].Assigns(name)[0]); got != want {
			t.Errorf("$%s: got %t", name, got)
		}
	}
}
