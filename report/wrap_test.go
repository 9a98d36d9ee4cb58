package report

import (
	"strings"
	"testing"
)

func TestWrapBreaksNoCommand(t *testing.T) {
	const git, ours = "git -C '/my src/app' status --ignored", "janitor reap --force '/my src/app'"
	const text = "commit or delete them: " + git + "; or move it all to the trash: " + ours
	for width := 10; width < len(text); width++ {
		got := wrap(text, width)
		if !strings.Contains(got, git) || !strings.Contains(got, ours) || !strings.Contains(got, "\n") || strings.ReplaceAll(got, "\n", " ") != text {
			t.Errorf("at %d columns:\n%s", width, got)
		}
	}
}
