package hook

// Listens reports whether an [Answer] reaches the context of the agent that runs the hook. A plugin drops it.
func Listens() bool {
	a, _ := sender()
	return a == nil || a.Hook.Plugin == ""
}
