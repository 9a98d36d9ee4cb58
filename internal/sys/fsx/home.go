package fsx

import (
	"errors"
	"os"
	"os/user"
	"path/filepath"
)

// Home is the user's home directory, also in a job that has no $HOME.
func Home() (string, error) {
	if home := os.Getenv("HOME"); filepath.IsAbs(home) {
		return home, nil
	}
	if u, err := user.Current(); err == nil && filepath.IsAbs(u.HomeDir) {
		return u.HomeDir, nil
	}
	return "", errors.New("this user has no home directory: set HOME")
}

// ConfigHome is $XDG_CONFIG_HOME or its default.
func ConfigHome() (string, error) { return xdg("XDG_CONFIG_HOME", ".config") }

// StateDir is janitor's directory under $XDG_STATE_HOME or its default.
func StateDir() (string, error) {
	dir, err := xdg("XDG_STATE_HOME", ".local/state")
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, "janitor"), nil
}

func xdg(variable, underHome string) (string, error) {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return dir, nil
	}
	home, err := Home()
	if err != nil {
		return "", err
	}
	return filepath.Join(home, underHome), nil
}
