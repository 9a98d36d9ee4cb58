package inuse

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sys/engine"
)

// Containers is this look's one list of the engines and their containers. With an error, there may be more.
func Containers(ctx context.Context, env *kind.Env) ([]engine.Listing, error) {
	return kind.Once(env, "the containers", func() ([]engine.Listing, error) { return engine.List(ctx) })
}

// addMounts asks the engines: one in a virtual machine has no process here that would show a mount.
func (l *Look) addMounts(ctx context.Context, list func(context.Context) ([]engine.Listing, error)) error {
	listings, err := list(ctx)
	for i := 0; i < len(listings) && err == nil; i++ {
		err = l.addMountsOf(ctx, listings[i])
	}
	if err != nil {
		return fmt.Errorf("cannot tell what containers mount: %w", err)
	}
	return nil
}

func (l *Look) addMountsOf(ctx context.Context, listing engine.Listing) error {
	byVolume := map[string][]*User{}
	for _, c := range listing.Containers {
		if !c.Up() {
			continue
		}
		user := &User{Name: c.Name, How: Mounts, Container: c.ID}
		add(l.byPath, user, l.resolver.both(c.Binds()))
		add(byVolume, user, c.Volumes())
	}
	volumes, err := listing.Engine.Volumes(ctx, slices.Collect(maps.Keys(byVolume)))
	for _, v := range volumes {
		for _, user := range byVolume[v.Name] {
			add(l.byPath, user, l.resolver.both(absolute("", []string{v.Bind()})))
		}
	}
	return err
}
