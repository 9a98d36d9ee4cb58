package agents

import (
	"os"
	"strconv"
)

// Marks name the variables that an agent gives to its commands and hooks.
type Marks struct {
	// Session has the id of its session, and PID that of its process.
	Session, PID string
}

// Session is the id of the agent session that this process works for, if any.
func Session() string {
	for _, a := range All() {
		if id := os.Getenv(a.Marks.Session); id != "" {
			return id
		}
	}
	return ""
}

// PID is the process of the agent that this one works for, if that agent says which it is.
func PID() (int, bool) {
	for _, a := range All() {
		if pid, err := strconv.Atoi(os.Getenv(a.Marks.PID)); err == nil {
			return pid, true
		}
	}
	return 0, false
}
