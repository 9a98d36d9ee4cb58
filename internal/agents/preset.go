package agents

// Preset is shapes that ship with janitor, in the grammar of the shapes setting.
type Preset struct {
	// Name is the preset's in the presets.reap setting.
	Name string
	// Files are relative to a temp dir.
	Refs, Files []string
}

// Presets returns those of all agents that have one.
func Presets() []Preset {
	return collect(func(a *Agent) []Preset {
		if a.Preset.Name == "" {
			return nil
		}
		return []Preset{a.Preset}
	})
}
