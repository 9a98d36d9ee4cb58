package hook

import (
	_ "embed" // for the skill
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/sys/fsx"
)

//go:embed skills/janitor-review/SKILL.md
var reviewSkill string

//go:embed skills/janitor-cleanup/SKILL.md
var cleanupSkill string

// Skill is a page of instructions for an agent. Its directory has its name.
type Skill struct{ Name, Text string }

// Skills lists them.
func Skills() []Skill {
	return []Skill{{"janitor-review", reviewSkill}, {"janitor-cleanup", cleanupSkill}}
}

// PortableHook is the hook's command line where janitor is on PATH.
const PortableHook = "janitor hook"

// Hook is the hook's command line for this machine.
func Hook() string {
	self, err := os.Executable()
	if _, pathErr := exec.LookPath("janitor"); pathErr == nil || err != nil {
		return PortableHook
	}
	return human.Quote(self) + " hook"
}

// Save writes one of the user's files, and makes its directory.
func Save(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return fsx.Output(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}
