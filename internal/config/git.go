package config

// Git is the settings of debris in git dirs.
type Git struct {
	Reap bool `toml:"reap" repo:"stricter"`
}

func defaultGit() Git { return Git{} }
