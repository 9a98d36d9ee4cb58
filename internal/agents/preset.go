package agents

// Preset is shapes that ship with janitor, in the grammar of the shapes setting.
type Preset struct {
	// Name is the preset's in the presets.reap setting.
	Name string
	// Files are relative to a temp dir.
	Refs, Files []string
}
