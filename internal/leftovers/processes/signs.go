package processes

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/internal/sys/proc"
)

// sign is why a process is looked at.
type sign struct {
	// marks is the same for processes whose environments name the same owners.
	marks string
	// task is the session whose task file it writes to, though it shows no marks.
	task string
	// abandoned is the interactive agent that it is, if its terminal has hung up.
	abandoned *agents.Agent
	// noted says that a hook has seen an agent start it, though it shows no marks.
	noted bool
	// childOf is the agent that is its parent.
	childOf *agents.Agent
	// configured is the agent whose config lists its command, and named says that it is called like an MCP server.
	configured *agents.Agent
	named      bool
	// worktree is the agent in whose deleted worktree it works.
	worktree *agents.Agent
	// unread says that nobody reads its output, and that it is an automation browser or has written over its marks.
	unread bool
}

// readSigns gives each process its sign of an agent, if it has one.
func (s *survey) readSigns(ctx context.Context, look *proc.Snapshot) {
	own := slices.DeleteFunc(slices.Clone(s.ordered), func(p *process) bool { return p.Outside })
	parallel.Batches(len(own), func(i int) {
		p := own[i]
		p.args = look.Args(p.Process)
		p.agent = owner.RunningWith(p.Process, p.args)
		if !p.Homeless {
			p.marks = agents.Signature(p.Env)
		}
	})
	s.readTaskFiles(ctx, own)
	s.markWrappers(own)
	s.readWeakSigns(ctx, slices.DeleteFunc(slices.Clone(own), func(p *process) bool { return p.marks != "" || p.task != "" }))
	readHangups(ctx, own)
}

// isLoose reports whether a process has lost the parent that started it, or has left its process session.
func (s *survey) isLoose(p *process) bool {
	parent := s.byPID[p.Parent]
	return parent == nil || parent.PID == 1 || parent.Session != p.Session
}

// readTaskFiles takes output on a session's task file for a mark.
func (s *survey) readTaskFiles(ctx context.Context, own []*process) {
	likely := slices.DeleteFunc(slices.Clone(own), func(p *process) bool { return p.marks != "" || !p.Homeless && !s.isLoose(p) })
	for i, path := range proc.Outputs(ctx, bare(likely)) {
		for _, a := range agents.All() {
			if session := a.Marks.SessionOf(path); session != "" && s.isOurs(path) {
				likely[i].task, likely[i].Env = session, map[string]string{a.Marks.Session: session}
			}
		}
	}
}

// markWrappers gives a wrapper whose environment cannot be read the marks of what it runs. Children come first, so that they rise through several.
func (s *survey) markWrappers(own []*process) {
	for _, p := range slices.Backward(own) {
		parent := s.byPID[p.Parent]
		if p.marks == "" || parent == nil || parent.marks != "" || parent.PID == 1 || parent.agent != nil {
			continue
		}
		if parent.Blank && parent.isShell() && !parent.Terminal || parent.task != "" && slices.Contains(slices.Collect(maps.Values(p.Env)), parent.task) {
			parent.marks, parent.Env = p.marks, p.Env
		}
	}
}

// isOurs stands in for the HOME of a process that shows none: it has a path in our home, a temp dir or a repository.
func (s *survey) isOurs(path string) bool {
	return path != "" && slices.ContainsFunc(s.places, func(dir string) bool { return fsx.Inside(path, dir) })
}

func (s *survey) readPlaces() {
	s.places = slices.Clone(s.env.Config.Temps())
	if home, err := fsx.Home(); err == nil {
		s.places = append(s.places, home)
	}
	for _, r := range s.env.Repos {
		s.places = append(s.places, git.MainDir(r.Git.CommonDir))
	}
	for _, dir := range s.places {
		if resolved, err := filepath.EvalSymlinks(dir); err == nil && resolved != dir {
			s.places = append(s.places, resolved)
		}
	}
}

// readWeakSigns looks at processes that have no marks.
func (s *survey) readWeakSigns(ctx context.Context, unmarked []*process) {
	// One that still has the parent that started it is not left over because of where it works.
	placed := slices.DeleteFunc(slices.Clone(unmarked), func(p *process) bool { return !p.Blank && !s.isLoose(p) })
	dirs := map[*process]proc.Dir{}
	for i, dir := range proc.Dirs(ctx, bare(placed)) {
		dirs[placed[i]] = dir
	}
	var likely []*process
	for _, p := range unmarked {
		dir := dirs[p]
		if parent := s.byPID[p.Parent]; parent != nil && !parent.Homeless && p.agent == nil {
			p.childOf = parent.agent
		}
		p.noted = p.agent == nil && s.owners.Noted(p.Process)
		if p.Homeless && (!p.Blank || !s.isOurs(dir.Path) && !s.isOurs(profileOf(p.args))) {
			continue
		}
		if dir.Deleted {
			p.worktree = agents.OfDeletedWorktree(dir.Path, s.env.Config.Temps())
		}
		p.configured, p.named = s.servers.Of(p.args), namedAsServer(p.args)
		p.unread = s.isLoose(p) && (p.Blank || isAutomationBrowser(p.args))
		if p.configured != nil || p.named || p.unread {
			likely = append(likely, p)
		}
	}
	// The same command, run by hand or as a service, is nobody's server.
	for i, in := range proc.Inspect(ctx, bare(likely)) {
		p := likely[i]
		if in.Unreadable == nil && in.In.Channel == "" {
			p.configured = nil
		}
		p.named, p.unread = p.named && in.In.Lost, p.unread && in.Out.Lost
	}
}

// readHangups finds the interactive agents that have lost their terminal.
func readHangups(ctx context.Context, own []*process) {
	headless := func(word string) bool {
		return slices.Contains([]string{"-p", "--print", "--prompt", "exec", "run", "serve"}, word)
	}
	clients := slices.DeleteFunc(slices.Clone(own), func(p *process) bool {
		return p.agent == nil || p.Homeless || p.Terminal || slices.ContainsFunc(wordsOf(p.args), headless)
	})
	for i, in := range proc.Inspect(ctx, bare(clients)) {
		if a, daemon := owner.RunningAs(clients[i].Process); in.In.HungUp && in.Out.HungUp && !daemon {
			clients[i].abandoned = a
		}
	}
}

// isAutomationBrowser goes by the flags with which Playwright, Puppeteer and WebDriver start a browser's first process.
func isAutomationBrowser(args []string) bool {
	driven := func(word string) bool {
		return slices.Contains([]string{"--remote-debugging-pipe", "--enable-automation", "-juggler-pipe", "--inspector-pipe"}, word)
	}
	return !hasFlag(args, "--type=") && (slices.ContainsFunc(wordsOf(args), driven) || isHeadless(args) && hasFlag(args, "--remote-debugging-port"))
}

func isHeadless(args []string) bool { return hasFlag(args, "--headless") || hasFlag(args, "-headless") }

func hasFlag(args []string, prefix string) bool {
	return slices.ContainsFunc(wordsOf(args), func(word string) bool { return strings.HasPrefix(word, prefix) })
}

// profileOf is a browser's profile directory, or "".
func profileOf(args []string) string {
	for _, word := range wordsOf(args) {
		if dir, ok := strings.CutPrefix(word, "--user-data-dir="); ok {
			return dir
		}
	}
	return ""
}

// serverOf returns the agent whose MCP server a process is, or nil.
func serverOf(p *process) *agents.Agent {
	if p.configured != nil || p.task != "" {
		return p.configured
	}
	a := markedServer(p.Env)
	if a != nil && len(a.Marks.NoServer) == 0 && !p.open.In.Socket {
		return nil // Its commands have the same marks, and only its servers a socket.
	}
	return a
}

// markedServer is [agents.ServerOf], also for a server that has inherited the pid of an outer client.
// A client gives its commands its own pid, so there the two marks agree.
func markedServer(env map[string]string) *agents.Agent {
	for _, a := range agents.All() {
		if len(a.Marks.PIDs(env)) > 1 {
			return a
		}
	}
	return agents.ServerOf(env)
}

func programOf(args []string) string {
	if words := wordsOf(args); len(words) > 0 {
		return filepath.Base(words[0])
	}
	return ""
}

// namedAsServer goes by the program, or for a runner by what it runs.
func namedAsServer(args []string) bool {
	words := wordsOf(args)
	if len(words) == 0 {
		return false
	}
	runners := []string{"node", "bun", "bunx", "deno", "npm", "npx", "pnpm", "python", "uv", "uvx", "pipx", "ruby", "java", "sh", "bash"}
	name := words[0]
	if slices.Contains(runners, runnerOf(words)) {
		if i := slices.IndexFunc(words[1:], func(word string) bool {
			return !strings.HasPrefix(word, "-") && !slices.Contains([]string{"exec", "run", "tool", "uvx", "dlx"}, word)
		}); i >= 0 {
			name = words[1+i]
		}
	}
	parts := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.Contains(parts, "mcp") || slices.Contains(parts, "modelcontextprotocol")
}

// wordsOf splits a title that a program has set in place of its arguments.
func wordsOf(args []string) []string {
	if len(args) == 1 {
		return strings.Fields(args[0])
	}
	return args
}
