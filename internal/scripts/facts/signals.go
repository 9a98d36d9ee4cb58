package facts

import (
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file reads the signal of a kill.

// Kills reports whether the statement ends processes whose ids it is given.
func Kills(s *shell.Stmt) bool {
	return s.Does().Name == "kill" && Ends(s.Does())
}

// Ends is false for a signal that only probes, reloads, pauses or resumes.
func Ends(s *shell.Stmt) bool {
	options := Head(s.Args)
	if s.Name == "kill" {
		// It takes its signal first, and a later -1 means every process. The others take theirs anywhere.
		options = options[:min(len(options), 1)]
	}
	for i := range options {
		if OneOf(strings.TrimPrefix(signalAt(s, i), "SIG"), "0", "l", "1", "HUP", "USR1", "USR2", "STOP", "TSTP", "CONT", "WINCH") {
			return false
		}
	}
	return true
}

// signalAt reads argument i as an option that gives a signal. It is "" for an operand.
func signalAt(s *shell.Stmt, i int) string {
	switch arg := s.Args[i].Text; {
	case strings.HasPrefix(arg, "--signal="):
		return arg[len("--signal="):]
	case i+1 < len(s.Args) && (arg == "--signal" || arg == "-s" && s.Name != "pkill" || arg == "-n" && s.Name == "kill"):
		return s.Args[i+1].Text
	case s.Name == "killall" && strings.HasPrefix(arg, "-s"):
		return arg[len("-s"):]
	case strings.HasPrefix(arg, "-"):
		return arg[1:]
	}
	return ""
}

// Outright reports whether a kill sends SIGKILL.
func Outright(kill *shell.Stmt) bool { return kill.Has("-9", "-KILL", "-SIGKILL", "KILL") }
