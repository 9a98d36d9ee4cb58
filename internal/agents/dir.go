package agents

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// Dir is a directory in the user's home that a variable can move.
type Dir struct {
	// Default is relative to the home directory.
	Default string
	// Variable, if it is set, moves the directory to Below in the one that it names.
	Variable, Below string
}

// Path is where the agent would have the directory, if this process started it.
func (d Dir) Path() (string, error) {
	if dir := os.Getenv(d.Variable); dir != "" {
		return filepath.Join(dir, d.Below), nil
	}
	home, err := fsx.Home()
	return filepath.Join(home, d.Default), err
}

// Paths is everywhere that the agent may have left something: it need not always have run with the variable.
func (d Dir) Paths() (paths []string) {
	if home, err := fsx.Home(); err == nil && d.Default != "" {
		paths = append(paths, filepath.Join(home, d.Default))
	}
	if dir := os.Getenv(d.Variable); filepath.IsAbs(dir) {
		paths = append(paths, filepath.Join(dir, d.Below))
	}
	return paths
}

// ConfigPaths returns where its Configs may be: with its settings, or for an agent that has no Dir, in the home directory.
func (a *Agent) ConfigPaths() (paths []string) {
	for _, dir := range cmp.Or(a.Hook.Dir, a.Dir, Dir{Default: "."}).Paths() {
		for _, name := range a.Configs {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// DirVariables names the variables that move agents' directories.
func DirVariables() []string {
	return collect(func(a *Agent) []string { return strings.Fields(a.Dir.Variable) })
}

// TempDirs returns the agents' own directories in /tmp, whether or not they exist yet.
func TempDirs() []string {
	return collect(func(a *Agent) []string {
		if a.TempDir == "" {
			return nil
		}
		// Anyone can plant a name in /tmp, so it counts only as a real directory of ours.
		dir := "/tmp/" + strings.ReplaceAll(a.TempDir, "{uid}", strconv.Itoa(os.Geteuid()))
		if info, err := fsx.Lstat(dir); fsx.Missing(err) || info.IsDir() && info.Mine() {
			return []string{dir}
		}
		return nil
	})
}
