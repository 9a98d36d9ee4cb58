package glob

import "testing"

func TestDialect(t *testing.T) {
	for _, c := range []struct {
		pattern, name string
		want          bool
	}{
		{"bot/*", "bot/x/y", true}, {"bot/*", "robot/x", false}, {"a?c", "a/c", true}, {"a?c", "ac", false},
		{"[!a]x", "bx", true}, {"[!a]x", "ax", false}, {"[^a]x", "ax", false}, {`\[!a]`, "[!a]", true}, {`a\*`, "ab", false},
	} {
		if got := Match(c.pattern, c.name); got != c.want || Check(c.pattern) != nil {
			t.Errorf("%q on %q: %t, %v", c.pattern, c.name, got, Check(c.pattern))
		}
	}
	for _, bad := range []string{"", "a[", `a\`, "[]"} {
		if Check(bad) == nil {
			t.Errorf("%q passes for a glob", bad)
		}
	}
}
