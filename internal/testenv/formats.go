package testenv

import (
	"os"
	"path/filepath"
	"testing"
)

// WithReftable returns a view whose git can make reftable repositories, or skips the test.
func (s *Sandbox) WithReftable() *Sandbox {
	s.T.Helper()
	if git := os.Getenv("REFTABLE_GIT"); git != "" {
		return s.With("PATH=" + filepath.Dir(git) + ":" + s.Getenv("PATH"))
	}
	if s.Run("git", "init", "--quiet", "--ref-format=reftable", "probe").Status != 0 {
		s.T.Skip("reftable needs git 2.45 or later: put one on PATH, or name it in REFTABLE_GIT")
	}
	return s
}

// EachFormat runs a parallel test in an ordinary repository, a SHA-256 one and a reftable one.
func EachFormat(t *testing.T, test func(*testing.T, *Repo)) {
	t.Parallel()
	for name, flags := range map[string][]string{"files": nil, "sha256": {"--object-format=sha256"}, "reftable": {"--ref-format=reftable"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := New(t)
			if name == "reftable" {
				s = s.WithReftable()
			}
			test(t, s.Repo("app", flags...))
		})
	}
}
