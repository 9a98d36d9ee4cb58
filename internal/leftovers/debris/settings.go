package debris

import (
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/config"
)

var section = &config.Section[settings]{Key: "git", Default: defaults}

type settings struct {
	Reap bool `toml:"reap" repo:"stricter"`
	// TempGrace outlasts the slowest fetch or repack that may be writing a temp file.
	TempGrace config.Duration `toml:"temp_grace" repo:"stricter"`
	// LockGrace outlasts a commit whose editor was left open overnight, on a
	// host whose processes cannot be seen from here.
	LockGrace config.Duration `toml:"lock_grace" repo:"stricter"`
	// RefDirGrace spares a directory that git has made for a ref that it is about to write.
	RefDirGrace config.Duration `toml:"ref_dir_grace" repo:"stricter"`
}

func defaults() settings {
	day := config.Duration{Duration: human.Day}
	return settings{TempGrace: day, LockGrace: day, RefDirGrace: day}
}
