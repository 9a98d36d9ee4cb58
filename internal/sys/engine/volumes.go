package engine

import (
	"context"
	"path/filepath"
	"strings"
	"time"
)

// Volume is a named or an anonymous one.
type Volume struct {
	Name      string
	CreatedAt time.Time
	Labels    map[string]string
	Options   map[string]string
}

// Bind is the path on this machine that the volume stands for, or "".
func (v *Volume) Bind() string {
	if device := v.Options["device"]; filepath.IsAbs(device) && strings.Contains(v.Options["o"], "bind") {
		return Mount{Source: device}.HostPath()
	}
	return ""
}

// Volumes returns those of the named that exist.
func (e Engine) Volumes(ctx context.Context, names []string) ([]*Volume, error) {
	return inspect[Volume](ctx, e, names, "volume", "inspect")
}

// RemoveVolumes deletes volumes. The engine refuses one that any container has.
func (e Engine) RemoveVolumes(ctx context.Context, names []string) error {
	return e.act(ctx, names, "volume", "rm")
}
