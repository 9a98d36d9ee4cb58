package processes

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/sys/proc"
)

// signs returns, by pid, the processes that have some sign of an agent.
func (s *survey) signs(ctx context.Context) map[int]sign {
	signs := map[int]sign{}
	var unmarked []proc.Process
	for _, p := range s.all {
		if marks := agents.Signature(p.Env); p.Homeless {
			continue
		} else if marks != "" {
			signs[p.PID] = sign{marks: marks}
		} else {
			unmarked = append(unmarked, p.Process)
		}
	}
	weak := s.weakSigns(ctx, unmarked)
	for i, p := range unmarked {
		if weak[i] != (sign{}) {
			signs[p.PID] = weak[i]
		}
	}
	return signs
}

// weakSigns looks at processes that have no marks.
func (s *survey) weakSigns(ctx context.Context, unmarked []proc.Process) []sign {
	signs := make([]sign, len(unmarked))
	parallel.Batches(len(signs), func(i int) {
		args, _ := unmarked[i].Args() // It may just have ended.
		signs[i].configured, signs[i].named = s.servers.Of(args), namedAsServer(args)
	})
	var likely []proc.Process
	var theirs []*sign
	for i, dir := range proc.Dirs(ctx, unmarked) {
		if signs[i] != (sign{}) {
			likely, theirs = append(likely, unmarked[i]), append(theirs, &signs[i])
		}
		if dir.Deleted {
			signs[i].worktree = agents.OfDeletedWorktree(dir.Path, s.env.Config.Temps())
		}
	}
	// The same command, run by hand or as a service, is nobody's server.
	for i, in := range proc.Inspect(ctx, likely) {
		if in.Unreadable == nil && in.In.Channel == "" {
			theirs[i].configured = nil
		}
		theirs[i].named = theirs[i].named && in.In.Lost
	}
	return signs
}

// namedAsServer goes by the program, or for a runner by what it runs.
func namedAsServer(args []string) bool {
	words := wordsOf(args)
	if len(words) == 0 {
		return false
	}
	runners := []string{"node", "bun", "bunx", "deno", "npm", "npx", "pnpm", "python", "uv", "uvx", "pipx", "ruby", "java", "sh", "bash"}
	name := words[0]
	if slices.Contains(runners, strings.TrimRight(strings.ToLower(filepath.Base(name)), "0123456789.")) {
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
