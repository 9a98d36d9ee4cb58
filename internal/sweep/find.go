package sweep

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/plan"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/report"
)

// target is what the user typed to name an item: a finding's target or ID, or a run's key.
type target struct {
	typed string
	// forms is the spellings under which a scan may report it.
	forms []string
	// file is nil if there is none of that name.
	file os.FileInfo
	// port and pid are 0 unless it is port:N or pid:N.
	port, pid int
}

func parseTarget(typed string) (target, error) {
	if typed == "" {
		return target{}, fault.Usage("the target is empty: give one from janitor audit --all")
	}
	t := target{typed: typed, forms: []string{typed}}
	if what, digits, _ := strings.Cut(typed, ":"); what == "port" || what == "pid" {
		// A tmux server may have such a name too, so any other text is no error.
		if n, _ := strconv.Atoi(digits); what == "port" {
			t.port = n
		} else {
			t.pid = n
		}
	}
	if abs, err := filepath.Abs(typed); err == nil {
		t.forms = append(t.forms, abs, fsx.ResolveParents(abs))
	}
	t.file, _ = os.Lstat(typed)
	if dir, err := filepath.EvalSymlinks(t.forms[len(t.forms)-1]); err == nil && strings.HasSuffix(typed, "/") {
		t.forms = append(t.forms, dir)
	}
	return t, nil
}

// spells reports whether the text, or the file that it leads to, is an item's target.
func (t target) spells(itemTarget string) bool {
	if slices.Contains(t.forms, itemTarget) {
		return true
	}
	// The directory may have been reached by another name.
	if t.file == nil || fsx.Fold(filepath.Base(itemTarget)) != fsx.Fold(t.file.Name()) {
		return false
	}
	listed, err := os.Lstat(itemTarget)
	return err == nil && os.SameFile(t.file, listed)
}

func (t target) names(it *kind.Item) bool {
	if t.port > 0 && slices.Contains(it.Ports, t.port) {
		return true
	}
	if t.pid > 0 && strings.HasPrefix(it.Target, "pid:") && slices.Contains(it.Provides, kind.Process(t.pid)) {
		return true
	}
	return t.spells(it.Target) || slices.Contains(it.Names, t.typed) || it.Owner.Run == t.typed || len(t.typed) == idLength && identified(keyOf(it)).ID == t.typed
}

const idLength = 16

// isWord reports whether the text is more likely a mistyped word of ours than a target.
func (t target) isWord() bool {
	return t.file == nil && len(t.typed) != idLength && !strings.ContainsAny(t.typed, "/:.0123456789")
}

// identified gives a finding the ID that a report would.
func identified(f report.Finding) report.Finding {
	r := report.Report{Findings: []report.Finding{f}}
	r.Prioritize()
	return r.Findings[0]
}

// Find returns a plan of only the items that typed names: a finding's target or ID, a run's
// key, port:N, pid:N or session:ID. Give typed to [Open] too, so that a path finds its repository.
func Find(ctx context.Context, env *kind.Env, typed string) (*Plan, error) {
	if IsSession(typed) {
		s, err := FindSession(ctx, env, typed)
		if err != nil {
			return nil, err
		}
		return s.look.only(s.Nodes), nil
	}
	t, err := parseTarget(typed)
	if err != nil {
		return nil, err
	}
	return find(ctx, env, []target{t}, nothingNamed)
}

func nothingNamed(t target) error {
	if t.port > 0 {
		return fault.Negative("nothing that an agent has started listens on port %d. See what does: lsof -i :%[1]d", t.port)
	}
	return fault.Negative("janitor knows nothing named %s, and so will not reap it. See what it knows: janitor audit --all", human.Word(t.typed))
}

// find scans the quick kinds first, and no more than it must.
func find(ctx context.Context, env *kind.Env, targets []target, unknown func(target) error) (*Plan, error) {
	found := &Plan{env: env, partial: true, policy: plan.Policy{Named: map[kind.Key]bool{}}}
	errs := slices.Clone(env.Broken)
	for _, group := range together(env.Kinds) {
		view := *env
		view.Only = onlyOf(targets)
		matched := map[string]bool{}
		for _, s := range scanFor(ctx, &view, plan.Policy{Kinds: group, Idle: env.Idle}).scans {
			errs = append(errs, s.err)
			found.addNamed(s, targets, matched)
		}
		if len(matched) > 0 {
			found.kinds = append(found.kinds, group...)
		}
		targets = slices.DeleteFunc(slices.Clone(targets), func(t target) bool { return matched[t.typed] })
		if len(targets) == 0 {
			found.resolve()
			return found, nil
		}
	}
	if err := errors.Join(errs...); err != nil && fault.Status(unknown(targets[0])) != fault.StatusUsage {
		return nil, errors.Join(errors.New("could not find "+targets[0].typed+", but could not look everywhere:"), err)
	}
	return nil, unknown(targets[0])
}

// addNamed adds a scan if targets name any of its items, and notes which do.
func (p *Plan) addNamed(s *scan, targets []target, matched map[string]bool) {
	s.only = map[string]bool{}
	for i := range s.items {
		for _, t := range targets {
			if it := &s.items[i]; t.names(it) {
				matched[t.typed], s.only[it.Target], p.policy.Named[it.Key()] = true, true, true
			}
		}
	}
	if len(s.only) > 0 {
		p.scans = append(p.scans, s)
	}
}

// onlyOf lets a kind skip the other items, where the text alone says which are meant.
func onlyOf(targets []target) func(string) bool {
	if slices.ContainsFunc(targets, func(t target) bool {
		return len(t.typed) == idLength || t.file == nil && !strings.Contains(t.typed, "/")
	}) {
		return nil
	}
	return func(itemTarget string) bool {
		return slices.ContainsFunc(targets, func(t target) bool { return t.spells(itemTarget) })
	}
}

// together groups the kinds that must be looked at together, as one name may stand for items of each.
func together(all kind.List) (groups []kind.List) {
	for _, k := range all {
		i := slices.IndexFunc(groups, func(g kind.List) bool { return k.About.Group != "" && g[0].About.Group == k.About.Group })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], k)
	}
	return groups
}
