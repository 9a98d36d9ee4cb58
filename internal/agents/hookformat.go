package agents

import "slices"

// Hook is how an agent is made to run `janitor hook`. All that it then sends has the shape of Claude Code's events.
type Hook struct {
	// File is relative to the agent's ProjectDir, and for the user to Dir, or without that to the agent's own.
	File string
	Dir  Dir

	// Events are the entries under "hooks", if File is settings in JSON.
	Events []HookEvent
	// Shell is its tool that runs a command.
	Shell string
	// Leader is a regular expression for what it tells the model after a command. Its group is the pid that led that command's process session.
	Leader string
	// Comments says that the agent allows them there.
	Comments bool
	// Off is the setting there that keeps every hook from running.
	Off Setting
	// Trust is the file, in the agent's Dir, that has "FILE:event_name:GROUP:HANDLER" for each hook that the user has let run.
	Trust string
	// Plugin is the whole of File, if that is a JavaScript module. The constant `command` is put before it.
	Plugin string

	// OwnSession says that only hooks get the session's id. Runs then belong
	// to the agent's process, which a hook and a command both find above them.
	OwnSession bool
	// AnswersJSON says that the agent takes no plain text from a hook.
	AnswersJSON bool
	// Notice is what the user must know after installing it.
	Notice string
}

// HookEvent is one event that the hook is installed for.
type HookEvent struct {
	Name, Matcher string
	// Timeout is in the agent's own unit.
	Timeout int
}

// Setting is a value, in JSON, at a JSON pointer.
type Setting struct{ Pointer, Value string }

// Hookable lists the agents that can run the hook.
func Hookable() []*Agent {
	return slices.DeleteFunc(All(), func(a *Agent) bool { return a.Hook.File == "" })
}

// HidesChildren reports whether some of what the agent starts has no mark that names the session.
func (a *Agent) HidesChildren() bool { return a.Hook.OwnSession || a.Roles.ServerList != "" }
