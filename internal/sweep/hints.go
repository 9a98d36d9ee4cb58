package sweep

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/plan"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/report"
)

// Command is how a hint must start to work on the same repositories as these options.
func (o Options) Command() string {
	command := o.program()
	if o.Machine {
		return command
	}
	for _, dir := range o.Dirs {
		command += " -C " + human.Word(dir)
	}
	if o.AllRepos {
		command += " --all-repos"
	}
	return command
}

func (o Options) program() string {
	if o.ConfigFile != "" {
		return "janitor --config " + human.Word(o.ConfigFile)
	}
	return "janitor"
}

// ReapCommand takes what is dead of some kinds, or on the whole machine of all.
func ReapCommand(env *kind.Env, kinds ...string) string {
	command := env.Reach.Command + " reap"
	switch {
	case env.Reach.Machine:
		command = env.Reach.Command + " clean"
	case len(kinds) > 1 || !env.Kinds.Named(kinds[0]).EnabledBy(env.Config):
		command += " " + strings.Join(kinds, " ")
	}
	if env.Idle > 0 {
		command += " --idle " + env.Idle.String()
	}
	return command
}

// fixOf is the advice on an item. For a dead one it is the command that reaps it, and no more than the user asked about.
func (r reporter) fixOf(n *plan.Node, usual string) string {
	line := func(command []string) string { return r.aimed(n.Item, command) }
	switch {
	case n.With != nil:
		return r.fixOf(n.With, usual)
	case n.Fix != nil:
		return n.Fix.Format(line)
	case n.Verdict != report.Dead:
		return usual
	case r.policy.Forced[n.Key()]:
		return kind.ByForce("", n.Target).Format(line)
	case len(n.Needs)+len(n.Follows) > 0:
		return ReapCommand(r.env, kindsFor(n)...)
	case !r.policy.WantsAll(n.Kind, n.In) && r.policy.Purpose != plan.Look && r.env.Idle == 0:
		return line([]string{"janitor", "reap", n.Target})
	}
	return r.reapKind[n.Kind]
}

// aimed makes a command of ours work from where the user stands.
func (r reporter) aimed(it *kind.Item, command []string) string {
	if command[0] != "janitor" {
		return human.CommandLine(command)
	}
	args := command[1:]
	findsItself := strings.HasPrefix(it.Target, "/") && slices.Contains(args, it.Target)
	if it.Home != nil && it.Home != r.env.Reach.AtHand && !findsItself && args[0] != "clean" {
		args = append([]string{"-C", git.MainDir(it.Repo())}, args...)
	}
	return r.env.Reach.Program + " " + human.CommandLine(args)
}

// kindsFor names the kinds that a sweep must take for the item to go.
func kindsFor(n *plan.Node) (names []string) {
	seen := map[*plan.Node]bool{}
	for todo := []*plan.Node{n}; len(todo) > 0; todo = todo[1:] {
		if next := todo[0]; !seen[next] {
			seen[next] = true
			names, todo = append(names, next.Kind.Name), slices.Concat(todo, next.Needs, next.Follows)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// coverage says what the plan has looked at.
func (p *Plan) coverage() *report.Coverage {
	c := &report.Coverage{Repos: []string{}, Gaps: p.env.Reach.Gaps, Command: p.env.Reach.Command, Machine: p.env.Reach.Machine}
	for _, repo := range p.env.Repos {
		c.Repos = append(c.Repos, git.MainDir(repo.Git.CommonDir))
	}
	c.OtherKinds = p.env.Kinds.Where(func(k *kind.Kind) bool { return k.Reapable() && p.kinds.Named(k.Name) == nil }).Names()
	for _, s := range p.scans {
		c.Some = c.Some || s.only != nil
	}
	return c
}
