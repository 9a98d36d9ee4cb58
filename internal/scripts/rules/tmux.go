package rules

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file reads tmux's command line.

// tmuxCall is a call of tmux, or of a function or variable that stands for it.
type tmuxCall struct {
	// command is the full name, also where the script has an alias.
	command string
	args    []shell.Word
	// selects is set if it names a server, and opaque if a variable may hold such an option.
	selects, opaque bool
}

func (c tmuxCall) is(commands ...string) bool { return oneOf(c.command, commands...) }

// arranges reports whether the command changes names, layout or settings.
func (c tmuxCall) arranges() bool {
	verb, _, _ := strings.Cut(c.command, "-")
	return oneOf(verb, "rename", "split", "join", "move", "swap", "link", "unlink", "break", "select", "resize", "rotate", "set", "clear", "pipe",
		"detach", "attach", "switch", "run") && !c.is("set-buffer") || c.is("new-window", "send-prefix", "copy-mode")
}

func tmux(s *shell.Stmt) (call tmuxCall, ok bool) {
	s = s.Does()
	// A wrapper of any name is known by the commands that only tmux has.
	wraps := len(s.Args) > 0 && oneOf(s.Args[0].Text, "new-session", "new-window", "split-window", "kill-session", "kill-window", "kill-pane",
		"send-keys", "paste-buffer", "respawn-pane", "has-session", "capture-pane", "list-sessions")
	if !strings.Contains(s.Name, "tmux") && !strings.Contains(s.Name, "TMUX") && (!wraps || prints(s)) {
		return call, false
	}
	for i := 0; i < len(s.Args); i++ {
		switch t := s.Args[i].Text; {
		case strings.HasPrefix(t, "$"):
			call.opaque = true
		case !strings.HasPrefix(t, "-"):
			call.command, call.args = fullName(t), s.Args[i+1:]
			return call, true
		default:
			if at := strings.IndexAny(t, "LSfcT"); at > 0 {
				call.selects = call.selects || t[at] == 'L' || t[at] == 'S'
				if at == len(t)-1 {
					i++
				}
			}
		}
	}
	return call, true
}

// tmuxCalls yields each of the commands that `\;` joins in one call.
func tmuxCalls(s *shell.Stmt) func(func(tmuxCall) bool) {
	return func(yield func(tmuxCall) bool) {
		for call, ok := tmux(s); ok && yield(call); {
			end := slices.IndexFunc(call.args, func(w shell.Word) bool { return oneOf(w.Text, `\;`, ";") })
			if ok = end >= 0 && end+1 < len(call.args); ok {
				call.command, call.args = fullName(call.args[end+1].Text), call.args[end+2:]
			}
		}
	}
}

// value returns the word that holds an option's value, and how many of its bytes are the option itself, as in -tname.
func (c tmuxCall) value(option string) (w shell.Word, joined int, ok bool) {
	for i, arg := range c.args {
		switch t := arg.Text; {
		case oneOf(t, `\;`, ";", "--"):
			return w, 0, false
		case len(t) > 2 && strings.HasPrefix(t, option):
			return arg, len(option), true
		case len(t) <= 4 && strings.HasPrefix(t, "-") && strings.HasSuffix(t, option[1:]) && i+1 < len(c.args):
			return c.args[i+1], 0, true
		}
	}
	return w, 0, false
}

func fullName(command string) string {
	const aliases = " send=send-keys pasteb=paste-buffer new=new-session neww=new-window splitw=split-window killw=kill-window killp=kill-pane" +
		" respawnp=respawn-pane respawnw=respawn-window has=has-session ls=list-sessions lsw=list-windows lsp=list-panes display=display-message" +
		" capturep=capture-pane rename=rename-session renamew=rename-window joinp=join-pane movep=move-pane movew=move-window swapp=swap-pane" +
		" swapw=swap-window linkw=link-window unlinkw=unlink-window breakp=break-pane selectp=select-pane selectw=select-window" +
		" selectl=select-layout resizep=resize-pane resizew=resize-window setw=set-window-option setenv=set-environment pipep=pipe-pane" +
		" clearhist=clear-history detach=detach-client switchc=switch-client a=attach-session "
	if _, rest, ok := strings.Cut(aliases, " "+command+"="); ok {
		command, _, _ = strings.Cut(rest, " ")
	}
	// Any start of a name will do, if no other command has it.
	names := slices.DeleteFunc([]string{"send-keys", "send-prefix", "paste-buffer", "respawn-pane", "respawn-window",
		"kill-session", "kill-server", "kill-window", "kill-pane", "has-session", "new-session", "new-window"},
		func(name string) bool { return !strings.HasPrefix(name, command) })
	if len(names) == 1 && strings.Contains(command, "-") {
		return names[0]
	}
	return command
}
