package engine

import (
	"maps"
	"testing"
)

func TestParseStats(t *testing.T) {
	got := parseStats("db 1.5MiB / 7.6GiB 1.04kB / 0B\nweb 2.1GB / 8GB 12MB / 345B\nstopped -- / -- -- / --\n\n")
	want := map[string]Stats{"db": {3 << 19, 1040, 0}, "web": {2_100_000_000, 12_000_000, 345}, "stopped": {}}
	if !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestOnlyMissing(t *testing.T) {
	for said, want := range map[string]bool{
		"Error: No such container: a\nError: No such container: b":            true,
		"Error: inspecting object: no such volume a":                          true,
		"Error: No such container: a\nError response from daemon: it is busy": false,
		"Error: dial unix /run/podman.sock: no such file or directory":        false,
		"": false,
	} {
		if onlyMissing(said) != want {
			t.Errorf("%q: want %t", said, want)
		}
	}
}

func TestHostPath(t *testing.T) {
	if got := (Mount{Source: "/host_mnt/Users/me/app/"}).HostPath(); got != "/Users/me/app" {
		t.Errorf("got %s", got)
	}
}
