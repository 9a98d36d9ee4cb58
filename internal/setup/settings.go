package setup

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// setting is a key, its value as TOML, and what that does.
type setting struct{ key, value, why string }

func (s setting) String() string { return s.key + " = " + s.value }

func defaultSettings() []setting {
	return []setting{
		{"worktrees.reap", "true", "agents' idle worktrees with no unsaved work"},
		{"builds.reap", "true", "idle build directories in worktrees; no undo for installs"},
		{"state.reap", "true", "agents' old logs, snapshots and temp directories"},
		{"branches.reap", "true", "agents' finished branches"},
		{"git.reap", "true", "what a killed git leaves in a git dir"},
		{"disk.min_free", `"5%"`, "below it, idle builds and old trash go early"},
		{"trash.max_size", `"10GB"`, "above it, old sweeps leave the trash early"},
	}
}

// endingSettings end what is running, so they take a yes of their own.
func endingSettings() []setting {
	return []setting{{key: "processes.reap", value: "true"}, {key: "tmux.reap", value: "true"}}
}

// configRecord is what was added to one config file.
type configRecord struct {
	File    store.Text `json:"file"`
	Created bool       `json:"created,omitempty"`
	Keys    []addedKey `json:"keys"`
}

type addedKey struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	// Heading says that the table's heading came with it.
	Heading bool `json:"heading,omitempty"`
}

// additions is the settings that a file lacks.
type additions struct {
	step     *Step
	file     string
	settings []setting
}

func (p *Plan) planSettings(ctx context.Context, opts Options) (*Step, error) {
	file, _ := config.Locate(opts.ConfigFile)
	file, err := filepath.Abs(file)
	if err != nil {
		return nil, err
	}
	d, err := openDraft(file)
	if err != nil {
		return nil, err
	}
	step := &Step{Title: "Settings in " + file}
	p.settings = &additions{step: step, file: file}
	roots, notes := planRoots(ctx, opts, !step.keeps(d, "roots"))
	for _, s := range append(roots, defaultSettings()...) {
		if !step.keeps(d, s.key) {
			p.settings.add(s)
		}
	}
	p.ending = slices.DeleteFunc(endingSettings(), func(s setting) bool { return step.keeps(d, s.key) })
	for _, note := range notes {
		step.row(Note, note, "")
	}
	return step, nil
}

// keeps reports whether a key is set already, and if so adds the row that says so.
func (s *Step) keeps(d *draft, key string) bool {
	if override := config.Override(key); override != "" {
		s.row(Keep, override, "")
	} else if value := d.Value(key); value != "" {
		s.row(Keep, key+" = "+oneLine(value), "")
	} else {
		return false
	}
	return true
}

// Ending returns the settings that would have sweeps end processes and tmux
// sessions, as far as the user has not decided on them.
func (p *Plan) Ending() (keys []string) {
	for _, s := range p.ending {
		keys = append(keys, s.key)
	}
	return keys
}

// AllowEnding adds the settings of [Plan.Ending] to the plan.
func (p *Plan) AllowEnding() {
	for _, s := range p.ending {
		p.settings.add(s)
	}
	p.ending = nil
}

func (a *additions) add(s setting) {
	a.settings, a.step.apply = append(a.settings, s), a.apply
	a.step.row(Add, s.String(), s.why)
}

func (a *additions) apply(_ context.Context, r *record) error {
	d, err := openDraft(a.file)
	if err != nil {
		return err
	}
	c := r.config(a.file)
	was := *c
	c.Created, c.Keys = c.Created || !fsx.Exists(a.file), slices.Clone(c.Keys)
	for _, s := range a.settings {
		if d.Value(s.key) != "" {
			continue
		}
		heading, addErr := d.Add(s.key, s.value)
		if addErr != nil {
			err = addErr
			break
		}
		c.note(addedKey{s.key, s.value, heading})
	}
	if err == nil {
		err = r.willWrite(a.file)
	}
	if err == nil {
		err = d.save()
	}
	if err != nil {
		*c = was // Or it would claim what the user now writes by hand.
	}
	r.Configs = slices.DeleteFunc(r.Configs, func(c *configRecord) bool { return len(c.Keys) == 0 })
	return err
}

func (r *record) config(file string) *configRecord {
	if i := slices.IndexFunc(r.Configs, func(c *configRecord) bool { return string(c.File) == file }); i >= 0 {
		return r.Configs[i]
	}
	r.Configs = append(r.Configs, &configRecord{File: store.Text(file)})
	return r.Configs[len(r.Configs)-1]
}

// note records a key, which may have been added before and deleted by the user.
func (c *configRecord) note(k addedKey) {
	if i := slices.IndexFunc(c.Keys, func(old addedKey) bool { return old.Key == k.Key }); i >= 0 {
		k.Heading = k.Heading || c.Keys[i].Heading
		c.Keys = slices.Delete(c.Keys, i, i+1)
	}
	c.Keys = append(c.Keys, k)
}

func planSettingsRemoval(r *record) (steps []*Step) {
	for _, c := range r.Configs {
		file := string(c.File)
		step := &Step{Title: "Settings in " + file}
		steps = append(steps, step)
		d, err := openDraft(file)
		if step.Err = err; err != nil {
			continue
		}
		for _, k := range c.Keys {
			if value := d.Value(k.Key); value == k.Value {
				step.row(Remove, k.Key+" = "+value, "")
			} else if value != "" {
				step.row(Keep, k.Key+" = "+oneLine(value), "you have changed it")
			}
		}
		step.apply = func(_ context.Context, r *record) error {
			c := r.config(file)
			if err := c.remove(); err != nil {
				return err
			}
			r.Configs = slices.DeleteFunc(r.Configs, func(other *configRecord) bool { return other == c })
			return nil
		}
	}
	return steps
}

func (c *configRecord) remove() error {
	d, err := openDraft(string(c.File))
	if err != nil {
		return err
	}
	for _, k := range slices.Backward(c.Keys) {
		if value := d.Value(k.Key); value == k.Value || value == "" {
			if err := d.Remove(k.Key, k.Heading); err != nil {
				return err
			}
		}
	}
	if info, err := fsx.Lstat(d.file); err == nil && info.IsRegular() && c.Created && len(d.Bytes()) == 0 {
		return fsx.Unlink(d.file)
	}
	return d.save()
}
