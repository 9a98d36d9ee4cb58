package fsx

import "testing"

func TestOnlyMacOSGuardsFolders(t *testing.T) {
	for path, want := range map[string]bool{"/h/Documents": true, "/h/Library/x": true, "/Volumes/disk": true, "/h": false, "/h/Documents2": false, "/h/src/Documents": false} {
		if guardedOn("darwin", "/h", path) != want || guardedOn("linux", "/h", path) {
			t.Errorf("%s: want %v on macOS, and false on Linux", path, want)
		}
	}
}
