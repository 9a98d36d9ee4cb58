package config

// Watch is the settings of unattended sweeps.
type Watch struct {
	Schedule string `toml:"schedule"`
}

func defaultWatch() Watch { return Watch{Schedule: "@every 15m"} }

func (w Watch) check() []problem { return nil }
