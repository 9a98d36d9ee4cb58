package facts

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file reads tmux's command line.

// TmuxCall is a call of tmux, or of a function or variable that stands for it.
type TmuxCall struct {
	// Command is the full name, also where the script has an alias.
	Command string
	Args    []shell.Word
	// Selects is set if it names a server, and opaque if a variable may hold such an option.
	Selects, Opaque bool
}

func (c TmuxCall) Is(commands ...string) bool { return OneOf(c.Command, commands...) }

// Arranges reports whether the command changes names, layout or settings.
func (c TmuxCall) Arranges() bool {
	verb, _, _ := strings.Cut(c.Command, "-")
	return OneOf(verb, "rename", "split", "join", "move", "swap", "link", "unlink", "break", "select", "resize", "rotate", "set", "clear", "pipe",
		"detach", "attach", "switch", "run") && !c.Is("set-buffer") || c.Is("new-window", "send-prefix", "copy-mode")
}

// Tmux reads a statement as a call of tmux, if it is one.
func Tmux(s *shell.Stmt) (call TmuxCall, ok bool) {
	s = s.Does()
	// A wrapper of any name is known by the commands that only tmux has.
	wraps := len(s.Args) > 0 && OneOf(s.Args[0].Text, "new-session", "new-window", "split-window", "kill-session", "kill-window", "kill-pane",
		"send-keys", "paste-buffer", "respawn-pane", "has-session", "capture-pane", "list-sessions")
	if !strings.Contains(s.Name, "tmux") && !strings.Contains(s.Name, "TMUX") && (!wraps || Prints(s)) {
		return call, false
	}
	for i := 0; i < len(s.Args); i++ {
		switch t := s.Args[i].Text; {
		case strings.HasPrefix(t, "$"):
			call.Opaque = true
		case !strings.HasPrefix(t, "-"):
			call.Command, call.Args = FullName(t), s.Args[i+1:]
			return call, true
		default:
			if at := strings.IndexAny(t, "LSfcT"); at > 0 {
				call.Selects = call.Selects || t[at] == 'L' || t[at] == 'S'
				if at == len(t)-1 {
					i++
				}
			}
		}
	}
	return call, true
}

// TmuxCalls yields each of the commands that `\;` joins in one call.
func TmuxCalls(s *shell.Stmt) func(func(TmuxCall) bool) {
	return func(yield func(TmuxCall) bool) {
		for call, ok := Tmux(s); ok && yield(call); {
			end := slices.IndexFunc(call.Args, func(w shell.Word) bool { return OneOf(w.Text, `\;`, ";") })
			if ok = end >= 0 && end+1 < len(call.Args); ok {
				call.Command, call.Args = FullName(call.Args[end+1].Text), call.Args[end+2:]
			}
		}
	}
}

// Value returns the word that holds an option's value, and how many of its bytes are the option itself, as in -tname.
func (c TmuxCall) Value(option string) (w shell.Word, joined int, ok bool) {
	for i, arg := range c.Args {
		switch t := arg.Text; {
		case OneOf(t, `\;`, ";", "--"):
			return w, 0, false
		case len(t) > 2 && strings.HasPrefix(t, option):
			return arg, len(option), true
		case len(t) <= 4 && strings.HasPrefix(t, "-") && strings.HasSuffix(t, option[1:]) && i+1 < len(c.Args):
			return c.Args[i+1], 0, true
		}
	}
	return w, 0, false
}

// FullName expands an alias, or the start of a command's name, as tmux does.
func FullName(command string) string {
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
