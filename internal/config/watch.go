package config

import (
	"time"

	"github.com/janitor/janitor/internal/config/cronspec"
)

// Watch is the settings of unattended sweeps.
type Watch struct {
	Schedule string `toml:"schedule"`
	// Settle is how long runs get to beat after the machine has slept, before anything is reaped.
	Settle Duration `toml:"settle"`
	// Metrics is a file for node_exporter's textfile collector, rewritten after each sweep.
	Metrics Path `toml:"metrics"`
}

func defaultWatch() Watch { return Watch{Schedule: "@every 15m", Settle: Duration{10 * time.Minute}} }

func (w Watch) check() []Problem {
	if _, err := cronspec.Parse(w.Schedule); err != nil {
		return []Problem{{"watch.schedule", err}}
	}
	return nil
}

// JobVariables names the variables that hold settings, which a scheduled job must be given.
func (c *Config) JobVariables() []string {
	var names []string
	for _, s := range c.settings() {
		names = append(names, variable(s.key))
	}
	return names
}
