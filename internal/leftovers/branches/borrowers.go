package branches

import (
	"context"
	"fmt"
	"slices"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/internal/sys/git/merged"
)

// readBorrowers finds a clone that has no objects of its own. A trunk has the changes of a squashed
// branch and not its commits, so gc would take those from under the clone, which it knows nothing of.
func (s *scanner) readBorrowers(ctx context.Context) error {
	branches := s.where(func(b *branch) bool { return b.ours && b.proof.How != "" && b.proof.How != merged.Ancestor })
	if len(branches) == 0 {
		return nil
	}
	repos, err := s.env.EveryRepo(ctx)
	if err != nil {
		return err
	}
	objects := fsx.Resolve(s.repo.Git.CommonDir + "/objects")
	type key struct{ commonDir string }
	for _, other := range repos {
		lenders, err := kind.Once(s.env, key{other.Git.CommonDir}, other.Git.Lenders)
		if err != nil {
			return fmt.Errorf("cannot tell who borrows its objects: %w", err)
		}
		if slices.ContainsFunc(lenders, func(dir string) bool { return fsx.Same(dir, objects) }) {
			for _, b := range branches {
				b.borrower = git.MainDir(other.Git.CommonDir)
			}
			break
		}
	}
	return nil
}
