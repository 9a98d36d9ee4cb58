package shape

import (
	"strings"
	"testing"
	"time"
)

func TestWidePatternsAreRefused(t *testing.T) {
	for _, text := range []string{
		"refs/heads/agent-{int}", "refs/Tags/v{int}", "refs/remotes/x/{int}", "refs/{word}/{word}", "refs/h{word}/{int}", "refs/stash",
		"refs/cr/{word}", "refs/janitor/trash/{word}", "refs/janitor-trash-{word}", "heads/x/{int}", "refs/x/*", "refs/x/../heads/{int}", "refs/x/{nope}", "refs/x/{int", "",
	} {
		if _, err := ParseRef(text); err == nil {
			t.Errorf("the ref pattern %q was accepted", text)
		}
	}
	for _, text := range []string{
		"*", "{word}", "{word}.log", "tmp.{alnum:10}", ".{word}", "a{word}", "/tmp/tool-{int}", "~/tool-{int}", "tool/../{word}",
		"tool-{hex:0}", "tool-{uuid:4}", "tool-}", "tool-{int}/", "tool-\n", "",
	} {
		if _, err := ParseFile(text); err == nil {
			t.Errorf("the file pattern %q was accepted", text)
		}
	}
}

func TestMatch(t *testing.T) {
	p, err := ParseRef("refs/tool/a.b/{hex:4}-{int}/{epoch_s}/{epoch_ms}")
	if err != nil || p.Namespace() != "refs/tool/a.b/" {
		t.Fatalf("%q, %v", p.Namespace(), err)
	}
	const good = "refs/tool/a.b/00ff-12/1800000000/1700000000123"
	if stamp, ok := p.Match(good); !ok || !stamp.Equal(time.Unix(1800000000, 0)) {
		t.Errorf("got %v, %v", stamp, ok)
	}
	for _, bad := range []string{
		good + "4", good + "\n", good + "/x", "x/" + good,
		strings.Replace(good, "a.b", "aXb", 1), strings.Replace(good, "00ff", "00FF", 1), strings.Replace(good, "-12", "-", 1),
	} {
		if _, ok := p.Match(bad); ok {
			t.Errorf("%q matches", bad)
		}
	}
}

func FuzzPattern(f *testing.F) {
	f.Add("refs/tool/{word}", "refs/tool/x")
	f.Add("tool-{int}/{uuid}(.log", "tool-1/x")
	f.Add("refs/{word}/{word}", "refs/heads/main")
	f.Fuzz(func(t *testing.T, text, name string) {
		if p, err := ParseRef(text); err == nil {
			if _, ok := p.Match(name); ok && (!strings.HasPrefix(name, p.Namespace()) || strings.HasPrefix(name, "refs/heads/")) {
				t.Errorf("%q matches %q", text, name)
			}
		}
		if p, err := ParseFile(text); err == nil {
			if _, ok := p.Match(name); ok && (strings.HasPrefix(name, "/") || strings.Contains("/"+name+"/", "/../")) {
				t.Errorf("%q leaves the temp dir with %q", text, name)
			}
		}
	})
}
