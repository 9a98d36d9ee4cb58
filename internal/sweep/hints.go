package sweep

import (
	"strings"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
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
		command += " -C " + human.Quote(dir)
	}
	if o.AllRepos {
		command += " --all-repos"
	}
	return command
}

func (o Options) program() string {
	if o.ConfigFile != "" {
		return "janitor --config " + human.Quote(o.ConfigFile)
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

// fixOf is the command that reaps a dead item of this scan, and no more than the user asked about.
func (s *scan) fixOf(env *kind.Env, it *kind.Item, ofKind string) string {
	switch {
	case s.forced[it.Target]:
		return aimed(env, it, "janitor reap --force "+human.Quote(it.Target))
	case len(it.Needs) > 0:
		return ReapCommand(env, kindsFor(it)...)
	case s.onlyNamed && env.Idle == 0:
		return aimed(env, it, "janitor reap "+human.Quote(it.Target))
	}
	return ofKind
}

// aimed makes the commands in a kind's hint work from where the user stands.
func aimed(env *kind.Env, it *kind.Item, hint string) string {
	if !strings.Contains(hint, "janitor ") {
		return hint
	}
	program := env.Reach.Program
	findsItself := strings.HasPrefix(it.Target, "/") && strings.Contains(hint, human.Quote(it.Target))
	if it.Home != nil && it.Home != env.Reach.AtHand && !findsItself {
		program += " -C " + human.Quote(git.MainDir(it.Home.Git.CommonDir))
	}
	// From the first quote on, the text may be a name from outside.
	ours, _, _ := strings.Cut(hint, "'")
	rest := hint[len(ours):]
	for _, command := range strings.Fields("reap audit keep undo trash scope run") {
		ours = strings.ReplaceAll(" "+ours, " janitor "+command, " "+program+" "+command)[1:]
	}
	return ours + rest
}

// coverage says what the plan has looked at.
func (p *Plan) coverage() *report.Coverage {
	c := &report.Coverage{Repos: []string{}, Gaps: p.env.Reach.Gaps, Command: p.env.Reach.Command, Machine: p.env.Reach.Machine}
	for _, repo := range p.env.Repos {
		c.Repos = append(c.Repos, git.MainDir(repo.Git.CommonDir))
	}
	c.OtherKinds = p.env.Kinds.Where(func(k *kind.Kind) bool { return k.Reapable() && p.kinds.Named(k.Name) == nil }).Names()
	for _, s := range p.scans {
		c.Some = c.Some || s.onlyNamed
	}
	return c
}
