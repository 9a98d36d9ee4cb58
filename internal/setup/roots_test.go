package setup

import (
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/sys/fsx"
)

func TestTheChoiceOfRoots(t *testing.T) {
	for _, c := range []struct {
		name, repos, want string
		mac               bool
	}{
		{name: "the folders in home", repos: "/h/src/a /h/src/x/y/b /h/work/c", want: `["~/src", "~/work"]`},
		{name: "deeper than a root reaches", repos: "/h/go/src/host/owner/group/a", want: `["~/go/src"]`},
		{name: "home covers the rest", repos: "/h/a /h/src/b /h/go/w/x/y/c", want: `["~", "~/go"]`},
		{name: "dotfiles", repos: "/h /h/src/a", want: `["~/src"]`},
		{name: "inside another", repos: "/srv/a /srv/a/vendor/deep/x/y/b", want: `["/srv"]`},
		{name: "tools' clones and passing places", repos: "/h/.cache/a /h/src/.x/b /tmp/x/c /scratch/d /mnt/usb/e /f", want: `[]`},
		{name: "no text", repos: "/h/a\xffb/c", want: `[]`},
		{name: "quotes", repos: `/h/a"\b/c`, want: `["~/a\"\\b"]`},
		{name: "guarded", repos: "/h/Documents/a /h/b /h/src/c", want: `["~/src"]`, mac: true},
		{name: "the fullest", repos: "/h/1/a /h/2/a /h/3/a /h/4/a /h/5/a /h/6/a /h/7/a /h/8/a /h/9/a /h/9/b",
			want: `["~/1", "~/2", "~/3", "~/4", "~/5", "~/6", "~/7", "~/9"]`},
	} {
		m := machine{"/h", []string{"/scratch"}, func(dir string) bool { return c.mac && fsx.Within(dir, "/h/Documents") }}
		if got := asList(m.roots(strings.Fields(c.repos)), m.home); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}
