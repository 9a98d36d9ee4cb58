package config

import "github.com/janitor/janitor/internal/base/human"

// Git is the settings of debris in git dirs.
type Git struct {
	Reap bool `toml:"reap" repo:"stricter"`
	// TempGrace outlasts the slowest fetch or repack that may be writing a temp file.
	TempGrace Duration `toml:"temp_grace" repo:"stricter"`
	// LockGrace outlasts a commit whose editor was left open overnight, on a
	// host whose processes cannot be seen from here.
	LockGrace Duration `toml:"lock_grace" repo:"stricter"`
	// RefDirGrace spares a directory that git has made for a ref that it is about to write.
	RefDirGrace Duration `toml:"ref_dir_grace" repo:"stricter"`
}

func defaultGit() Git {
	day := Duration{human.Day}
	return Git{TempGrace: day, LockGrace: day, RefDirGrace: day}
}
