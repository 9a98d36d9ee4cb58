package scripts

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path"
	"strings"
	"syscall"

	"github.com/janitor/janitor/internal/scripts/shell"
)

var errNoScript = errors.New("not a script")

// candidate is a file that may be a script.
type candidate struct {
	path string
	// name is the path as the report gives it.
	name string
	// named is set if the user asked for this very file.
	named bool
	// depth counts the directories between the one that was asked for and the file.
	depth    int
	standing standing
}

// judgedByText is false for a file that its path sets aside, and for one that the user has asked for though it is a test.
func (c candidate) judgedByText() bool {
	return c.standing == own && !c.named && standingOf(c.name) != aside
}

func scriptName(name string) bool {
	ext := strings.ToLower(path.Ext(name))
	return ext == ".sh" || ext == ".bash" || ext == ".zsh" || shell.IsSkill(name)
}

// mayBeScript also lets through the names that leave it to the "#!" line.
func mayBeScript(name string) bool {
	return scriptName(name) || !strings.Contains(path.Base(name)[1:], ".")
}

// read returns up to one byte more than a script may have. It follows no
// link, whose target is audited under its own name, and never blocks on a FIFO.
func (c candidate) read() ([]byte, error) {
	f, err := os.OpenFile(c.path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		if info, statErr := os.Lstat(c.path); statErr == nil && !info.Mode().IsRegular() || errors.Is(err, syscall.ENOTDIR) {
			return nil, errNoScript
		}
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errNoScript
	}
	var data bytes.Buffer
	if !c.named && !scriptName(c.name) {
		if _, err := data.ReadFrom(io.LimitReader(f, 256)); err != nil {
			return nil, err
		}
		if name, _ := shell.Interpreter(data.String()); !shell.IsShell(name) {
			return nil, errNoScript
		}
	}
	data.Grow(int(min(info.Size(), shell.MaxBytes)) + bytes.MinRead)
	_, err = data.ReadFrom(io.LimitReader(f, int64(shell.MaxBytes+1-data.Len())))
	return data.Bytes(), err
}
