package agents

import "os"

// Sandboxing returns the agent in whose sandbox this process runs, and the variable that says so; or nil.
func Sandboxing() (_ *Agent, variable string) {
	for _, a := range All() {
		for _, name := range a.Sandbox {
			// Anyone may use so plain a name, so it counts only beside the agent's own mark.
			if os.Getenv(name) != "" && (name != "SANDBOX" || os.Getenv(a.Marks.Flag) != "") {
				return a, name
			}
		}
	}
	return nil, ""
}
