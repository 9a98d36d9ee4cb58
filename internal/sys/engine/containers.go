package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/base/parallel"
)

// Container is what both engines say of one. Its command and its environment may hold secrets.
type Container struct {
	Engine  Engine `json:"-"`
	ID      string
	Name    string
	Created time.Time
	// SizeRw is its own files. Only [Engine.Sizes] fills it in.
	SizeRw int64
	State  struct {
		Running, Paused bool
		// Pid is that on the engine's machine, which may be a virtual one.
		Pid       int
		StartedAt time.Time
	}
	Config struct {
		Image, WorkingDir    string
		Cmd, Env             []string
		Labels               map[string]string
		OpenStdin, StdinOnce bool
		// CreateCommand is set if Podman's own command line has made it.
		CreateCommand []string
	}
	HostConfig struct {
		AutoRemove  bool
		NetworkMode string
	}
	Mounts  []Mount
	Network struct {
		Ports    map[string][]struct{ HostPort string }
		Networks map[string]struct{ IPAddress, GlobalIPv6Address string }
	} `json:"NetworkSettings"`
}

// Mount is a bind mount or a volume.
type Mount struct{ Type, Name, Source, Destination string }

// Up reports whether its processes are there. Podman does not call a paused one running.
func (c *Container) Up() bool { return c.State.Running || c.State.Paused }

// Binds returns the paths on this machine that it mounts.
func (c *Container) Binds() (paths []string) {
	for _, m := range c.Mounts {
		if m.Type == "bind" && filepath.IsAbs(m.Source) {
			paths = append(paths, m.HostPath())
		}
	}
	return paths
}

// HostPath is the source, without the prefix under which Docker Desktop's machine has it.
func (m Mount) HostPath() string {
	if below, found := strings.CutPrefix(m.Source, "/host_mnt/"); found {
		return filepath.Clean("/" + below)
	}
	return filepath.Clean(m.Source)
}

// Volumes returns the names of those that it mounts.
func (c *Container) Volumes() (names []string) {
	for _, m := range c.Mounts {
		if m.Type == "volume" {
			names = append(names, m.Name)
		}
	}
	return names
}

// Ports returns the TCP ports that it publishes while it runs.
func (c *Container) Ports() (ports []int) {
	for inner, bindings := range c.Network.Ports {
		for _, b := range bindings {
			if port, _ := strconv.Atoi(b.HostPort); port > 0 && c.Up() && strings.HasSuffix(inner, "/tcp") {
				ports = append(ports, port)
			}
		}
	}
	return ports
}

// Listing is an engine with all its containers. One that is not local has none.
type Listing struct {
	Engine     Engine
	Containers []*Container
}

// List asks each engine that [Find] gives. With an error, there may be more.
func List(ctx context.Context) ([]Listing, error) {
	engines, failed := Find(ctx)
	found, errs := make([][]*Container, len(engines)), make([]error, len(engines))
	parallel.Each(len(engines), func(i int) {
		if engines[i].Local() {
			found[i], errs[i] = engines[i].containers(ctx)
		}
	})
	var all []Listing
	seen := map[string]bool{}
	for i, e := range engines {
		twice := len(found[i]) > 0 && seen[found[i][0].ID] // Two ways may lead to one engine.
		for _, c := range found[i] {
			seen[c.ID] = true
		}
		if errs[i] == nil && !twice {
			all = append(all, Listing{e, found[i]})
		}
	}
	return all, cmp.Or(failed, cmp.Or(errs...))
}

func (e Engine) containers(ctx context.Context) ([]*Container, error) {
	if e.Program == Docker {
		// After any other failure the plain commands may work, or will say what is wrong.
		if found, err := e.containersByAPI(ctx); err == nil || errors.Is(err, errSilent) {
			return found, cmp.Or(context.Cause(ctx), err)
		}
	}
	out, err := e.run(ctx, lookPatience, "ps", "--all", "--quiet", "--no-trunc")
	if err != nil {
		return nil, err
	}
	return e.Inspect(ctx, strings.Fields(string(out)))
}

// Inspect returns, by name, those of the containers that exist.
func (e Engine) Inspect(ctx context.Context, ids []string) ([]*Container, error) {
	found, err := inspect[Container](ctx, e, ids, "container", "inspect")
	return e.named(found), err
}

func (e Engine) named(found []*Container) []*Container {
	for _, c := range found {
		c.Engine, c.Name = e, strings.TrimPrefix(c.Name, "/")
	}
	slices.SortFunc(found, func(a, b *Container) int { return cmp.Compare(a.Name, b.Name) })
	return found
}

// inspect shares a long list among a few calls, since each asks the engine about one thing after another.
func inspect[T any](ctx context.Context, e Engine, names []string, command ...string) ([]*T, error) {
	const fewest, mostCalls = 50, 4
	chunks := slices.Collect(slices.Chunk(names, max(fewest, (len(names)+mostCalls-1)/mostCalls)))
	found, errs := make([][]*T, len(chunks)), make([]error, len(chunks))
	parallel.Each(len(chunks), func(i int) {
		out, err := e.run(ctx, lookPatience, slices.Concat(command, []string{"--"}, chunks[i])...)
		switch {
		case err != nil && !errors.Is(err, errMissing):
			errs[i] = err
		case json.Unmarshal(out, &found[i]) != nil || slices.Contains(found[i], nil):
			found[i], errs[i] = nil, fmt.Errorf("%s gave an answer that janitor cannot read", e)
		}
	})
	return slices.Concat(found...), cmp.Or(errs...)
}

// Stop ends containers as their own settings say. One that is gone is no error.
func (e Engine) Stop(ctx context.Context, ids []string) error { return e.act(ctx, ids, "stop") }

// Start starts containers, in their order.
func (e Engine) Start(ctx context.Context, ids []string) error { return e.act(ctx, ids, "start") }

// Remove deletes containers. The engine refuses one that runs, and keeps their volumes.
func (e Engine) Remove(ctx context.Context, ids []string) error { return e.act(ctx, ids, "rm") }

// RemoveNetworks deletes those that have a label, unless a container has it too: a stopped one could not start again.
func (e Engine) RemoveNetworks(ctx context.Context, label, value string) error {
	filter := "--filter=label=" + label + "=" + value
	out, err := e.run(ctx, lookPatience, "ps", "--all", "--quiet", filter)
	if err != nil || len(out) > 0 {
		return err
	}
	out, err = e.run(ctx, lookPatience, "network", "ls", "--quiet", filter)
	return cmp.Or(err, e.act(ctx, strings.Fields(string(out)), "network", "rm"))
}

func (e Engine) act(ctx context.Context, names []string, command ...string) error {
	if len(names) == 0 {
		return nil
	}
	_, err := e.run(ctx, actPatience, slices.Concat(command, []string{"--"}, names)...)
	if errors.Is(err, errMissing) {
		return nil
	}
	return err
}
