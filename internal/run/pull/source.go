// Package pull finds a pull request on a remote, fetches it and writes its
// diff. It imports only git and helpers.
package pull

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/sys/git"
)

// Source is where a pull request and its base are fetched from.
type Source struct {
	// Remote is a remote's name or a URL.
	Remote string
	// Head and Base are full ref names on the remote.
	Head, Base string
	// guessed says that Base is only the default branch.
	guessed bool
	// merge is the host's trial merge, if the base was guessed and there is one.
	merge advertised
}

type advertised struct{ name, oid string }

// listing is what a remote says of its refs.
type listing struct {
	oids          map[string]string
	defaultBranch string
}

func list(ctx context.Context, repo *git.Repo, remote string, patterns ...string) (listing, error) {
	out, err := repo.Output(ctx, append([]string{"ls-remote", "--symref", "--", remote}, patterns...)...)
	if err != nil {
		return listing{}, fmt.Errorf("cannot reach %s: %w", shown(remote), err)
	}
	l := listing{oids: map[string]string{}}
	for line := range strings.Lines(out) {
		value, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if target, symbolic := strings.CutPrefix(value, "ref: "); !symbolic {
			l.oids[name] = value
		} else if name == "HEAD" {
			l.defaultBranch = target
		}
	}
	return l, nil
}

// shown keeps a token in a URL out of messages.
func shown(remote string) string {
	if u, err := url.Parse(remote); err == nil && u.User != nil {
		u.User = nil
		return u.String()
	}
	return remote
}

// Find works out the source of a pull request. remote and base may be empty;
// where the answer is not plain, the error says which to give.
func Find(ctx context.Context, repo *git.Repo, pr int, remote, base string) (Source, error) {
	remotes, err := candidates(ctx, repo, remote)
	if err != nil {
		return Source{}, err
	}
	// GitHub's layout, then GitLab's.
	dirs := []string{fmt.Sprintf("refs/pull/%d/", pr), fmt.Sprintf("refs/merge-requests/%d/", pr)}
	patterns := []string{"HEAD", dirs[0] + "head", dirs[0] + "merge", dirs[1] + "head", dirs[1] + "merge"}
	if base != "" {
		if !strings.HasPrefix(base, "refs/") {
			base = "refs/heads/" + base
		}
		patterns = append(patterns, base)
	}
	listings, errs := make([]listing, len(remotes)), make([]error, len(remotes))
	parallel.Each(len(remotes), func(i int) { listings[i], errs[i] = list(ctx, repo, remotes[i], patterns...) })

	var (
		s      Source
		from   listing
		having []string
	)
	for i, l := range listings {
		if errs[i] != nil && len(remotes) > 1 && ctx.Err() == nil {
			return Source{}, fault.Usage("cannot tell which remote has pull request %d: pass --remote. %w", pr, errs[i])
		} else if errs[i] != nil {
			return Source{}, errs[i]
		}
		if at := slices.IndexFunc(dirs, func(dir string) bool { return l.oids[dir+"head"] != "" }); at >= 0 {
			merge := dirs[at] + "merge"
			s, from = Source{remotes[i], dirs[at] + "head", base, base == "", advertised{merge, l.oids[merge]}}, l
			having = append(having, remotes[i])
		}
	}
	switch {
	case len(having) == 0:
		return Source{}, fmt.Errorf("pull request %d is not on %s, which has neither %shead nor %shead. Check --pr, or pass --remote",
			pr, shown(strings.Join(remotes, " or ")), dirs[0], dirs[1])
	case len(having) > 1:
		return Source{}, fault.Usage("%s each have a pull request %d: pass --remote", strings.Join(having, " and "), pr)
	case base == "":
		s.Base, err = defaultBranch(ctx, repo, s.Remote, from)
		return s, err
	case from.oids[base] == "":
		return Source{}, fault.Usage("%s has no %s: give --base the name that the branch has there", shown(s.Remote), base)
	}
	s.merge = advertised{}
	return s, nil
}

// candidates returns the remotes to ask: the given one, the one that `gh repo
// set-default` chose, or all.
func candidates(ctx context.Context, repo *git.Repo, given string) ([]string, error) {
	if given != "" {
		return []string{given}, nil
	}
	out, err := repo.Output(ctx, "config", "--null", "--get-regexp", `^remote\..*\.(url|gh-resolved)$`)
	if git.ExitedWith(err, 1) {
		return nil, fault.Usage("this repository has no remote: pass --remote URL")
	}
	var all, chosen []string
	for entry := range strings.SplitSeq(out, "\x00") {
		key, value, _ := strings.Cut(strings.TrimPrefix(entry, "remote."), "\n")
		if name, ok := strings.CutSuffix(key, ".url"); ok && !slices.Contains(all, name) {
			all = append(all, name)
		} else if name, ok := strings.CutSuffix(key, ".gh-resolved"); ok && value == "base" {
			chosen = append(chosen, name)
		}
	}
	if len(chosen) == 1 {
		return chosen, err
	}
	return all, err
}

func defaultBranch(ctx context.Context, repo *git.Repo, remote string, l listing) (string, error) {
	if l.defaultBranch != "" && l.oids["HEAD"] != "" {
		return l.defaultBranch, nil
	}
	branches, err := list(ctx, repo, remote, "refs/heads/*")
	if err != nil {
		return "", err
	}
	if names := slices.Collect(maps.Keys(branches.oids)); len(names) == 1 {
		return names[0], nil
	}
	return "", fault.Usage("%s does not say which is its default branch: pass --base BRANCH", shown(remote))
}
