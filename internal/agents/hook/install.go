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

// SkillName is the skill's name, and so its directory's.
const SkillName = "janitor-review"

// Skill is the text of the skill.
//
//go:embed SKILL.md
var Skill string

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
