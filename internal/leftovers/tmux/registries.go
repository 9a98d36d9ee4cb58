package tmux

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/leftovers/tmux/registry"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/tmuxctl"
	"github.com/janitor/janitor/report"
)

// The statuses of multi-agent-mux. Any other keeps a session as "running" does.
const (
	running    = "running"
	stopped    = "stopped"
	terminated = "terminated"
	archived   = "archived"
)

// over reports whether a status says that the session was ended, and so should not be there.
func over(status string) bool { return status == stopped || status == terminated }

// listing is what the registries say of one session.
type listing struct {
	// listed says that a registry of the user's or of a selected repository has it,
	// and known that another repository's has.
	listed, known bool
	// status is [over] only if every row about it says so.
	file, status  string
	goneWorkspace string
	// distrust or trustErr is why it cannot be killed on a registry's word.
	distrust string
	trustErr error

	hasRegistry bool
	// registryErr is from a registry that may have a row about it.
	registryErr error
}

// claim is a row and where it stands.
type claim struct {
	registry.Row
	from *source
}

// registries is every registry, beside what the servers have. Its maps are by [key].
type registries struct {
	sources []*source
	claims  map[string][]claim
	// servers has the names of those that have a session.
	servers map[string][]string
	// silent is the names of the servers that gave no answer.
	silent []string
	// othersErr says that a repository that is not selected may have a row that was not read.
	othersErr error
}

// key is the same for a name as it was asked for and as tmux shows it, with
// "." and ":" replaced, and "$" and "\" escaped.
func key(name string) string {
	return strings.Map(func(r rune) rune {
		switch r {
		case '.', ':':
			return '_'
		case '\\':
			return -1
		}
		return r
	}, name)
}

func readRegistries(ctx context.Context, env *kind.Env, answers []tmuxctl.Answer) *registries {
	r := &registries{claims: map[string][]claim{}, servers: map[string][]string{}}
	for _, a := range answers {
		if a.Err != nil {
			r.silent = append(r.silent, a.Server.Name())
		}
		for i := range a.Sessions {
			name := key(a.Sessions[i].Name)
			r.servers[name] = append(r.servers[name], a.Server.Name())
		}
	}
	if filepath.IsAbs(section.In(env.Config).Registry.Path) {
		r.sources = readSource(ctx, env, "", false)
	} else if r.sources = sourcesIn(ctx, env, env.Repos); len(r.servers) > 0 {
		var others []*kind.Repo
		others, r.othersErr = env.Others()
		r.sources = append(r.sources, sourcesIn(ctx, env, others)...)
	}
	for _, src := range r.sources {
		if src.witness {
			r.othersErr = cmp.Or(r.othersErr, src.err)
		}
		for _, row := range src.Rows {
			r.claims[key(row.Name)] = append(r.claims[key(row.Name)], claim{row, src})
		}
	}
	return r
}

// about reports whether a row is about the session of its name on this server.
// In doubt, a row that keeps a session is about it, and one that condemns is not.
func (r *registries) about(c claim, server string) bool {
	have := r.servers[key(c.Name)]
	switch {
	case !over(c.Status):
		return c.Server == server || !slices.Contains(have, c.Server)
	case c.Server == "":
		return server == "default" || len(have) == 1 && len(r.silent) == 0
	}
	return c.Server == server
}

func (r *registries) of(s *tmuxctl.Session, named bool) listing {
	var l listing
	for _, src := range r.sources {
		if !src.witness {
			l.hasRegistry, l.registryErr = true, cmp.Or(l.registryErr, src.err)
		}
	}
	trusted := false
	for _, c := range r.claims[key(s.Name)] {
		if !r.about(c, s.Server.Name()) {
			continue
		}
		if l.file == "" || over(l.status) || c.Status == running {
			l.file, l.status = c.from.File, c.Status
		}
		if c.from.witness {
			l.known = true
			continue
		}
		l.listed, l.goneWorkspace = true, cmp.Or(l.goneWorkspace, c.goneWorkspace())
		// A session that a pattern names needs the registry's word only to be over.
		if !trusted && (!named || over(c.Status)) {
			l.distrust, l.trustErr = c.from.distrust(s, named)
			trusted = l.distrust == "" && l.trustErr == nil
		}
	}
	if !l.listed {
		l.status = ""
	} else if over(l.status) {
		l.registryErr = cmp.Or(l.registryErr, r.othersErr)
	}
	return l
}

// goneWorkspace is the workspace of a running row, if that does not exist.
func (c claim) goneWorkspace() string {
	dir := c.Workspace
	if c.Status != running || dir == "" {
		return ""
	}
	if home, err := fsx.Home(); err == nil && strings.HasPrefix(dir+"/", "~/") {
		dir = home + dir[1:]
	} else if !filepath.IsAbs(dir) {
		dir = filepath.Join(cmp.Or(c.from.dir, filepath.Dir(filepath.Dir(c.from.File))), dir)
	}
	if _, err := fsx.Stat(dir); fsx.Missing(err) {
		return dir
	}
	return ""
}

func (r *registries) errs() (errs []error) {
	for _, src := range r.sources {
		if src.err != nil && !src.witness {
			errs = append(errs, src.err)
		}
	}
	return errs
}

// items is the registries that cannot be read or understood, and the running rows that have no session.
func (r *registries) items() (items []kind.Item) {
	seen := map[string]bool{}
	for _, src := range r.sources {
		if src.witness {
			continue
		}
		if src.err != nil {
			it := kind.Item{Rule: "registry", Target: src.File}
			it.Fix = kind.Advice("mend that file; until then nothing is killed on its word")
			it.Judged(report.Unknown, src.err.Error())
			items = append(items, it)
		}
		items = append(items, strangeStatuses(src)...)
		for _, row := range src.Rows {
			target := cmp.Or(row.Server, "default") + ":" + row.Name
			if row.Status == running && len(r.servers[key(row.Name)]) == 0 && !seen[target] {
				items, seen[target] = append(items, r.missing(claim{row, src}, target)), true
			}
		}
	}
	return items
}

// strangeStatuses tells of the rows whose sessions would otherwise be kept in silence, for ever.
func strangeStatuses(src *source) []kind.Item {
	rows := slices.DeleteFunc(slices.Clone(src.Rows), func(row registry.Row) bool {
		return row.Status == running || row.Status == archived || over(row.Status)
	})
	if len(rows) == 0 {
		return nil
	}
	it := kind.Item{Rule: "registry-status", Target: src.File, Details: map[string]string{"status": rows[0].Status}}
	it.Reason = fmt.Sprintf("janitor does not know the status of %s, and takes it for running: %.80q has %.40q",
		human.Count(len(rows), "row"), rows[0].Name, rows[0].Status)
	it.Fix = kind.Advice("write running, stopped or terminated, or if the status is in another field, set tmux.fields.status")
	return []kind.Item{it}
}

func (r *registries) missing(c claim, target string) kind.Item {
	it := kind.Item{Rule: "registry-row", Target: target, Details: map[string]string{"registry": c.from.File, "status": c.Status}}
	if len(r.silent) > 0 && (c.Server == "" || slices.Contains(r.silent, c.Server)) {
		it.Judged(report.Unknown, "registered as running, but the server "+cmp.Or(c.Server, r.silent[0])+" cannot be asked")
		return it
	}
	it.Details["drift"] = driftMissing
	it.Reason, it.Fix = "registered, but not running", kind.Advice("start it again, or mark it terminated in "+c.from.File)
	if dir := c.goneWorkspace(); dir != "" {
		it.Reason += "; its workspace " + dir + " is gone"
	}
	return it
}
