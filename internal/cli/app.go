package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sweep"
)

// app is what every command shares: the streams and the global flags.
// Results go to stdout, and all else to stderr.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer

	dirs       []string
	configFile string
	allRepos   bool

	mu              sync.Mutex
	showingProgress bool
}

// checkFlags refuses an empty value, which is an unset shell variable and must
// not quietly come to mean the default.
func (a *app) checkFlags(cmd *cobra.Command) error {
	if slices.Contains(a.dirs, "") {
		return errors.New("-C is empty: give it a directory")
	}
	if cmd.Flags().Changed("config") && a.configFile == "" {
		return errors.New("--config is empty: give it a file")
	}
	return nil
}

func (a *app) sweepOptions() sweep.Options {
	return sweep.Options{Dirs: a.dirs, AllRepos: a.allRepos, ConfigFile: a.configFile, Warn: a.warn, Progress: a.progress}
}

// open is for a command that works on any number of repositories.
// A target that is a path adds its own.
func (a *app) open(ctx context.Context, targets ...string) (*kind.Env, error) {
	opts := a.sweepOptions()
	opts.Targets = targets
	return sweep.Open(ctx, opts)
}

// oneDir is the -C of a command that works in one place, or "" for the current directory.
func (a *app) oneDir() (string, error) { return a.sweepOptions().OneDir() }

// warn tells the user something on the side.
func (a *app) warn(message string) {
	a.progress("")
	fmt.Fprintln(a.stderr, "janitor:", human.Escape(message))
}

// say prints a line of a result. Names from outside may be among the arguments.
func (a *app) say(format string, args ...any) {
	fmt.Fprintln(a.stdout, human.Escape(fmt.Sprintf(format, args...)))
}

// terminal returns the width of w if it is a terminal that takes escape codes.
func terminal(w io.Writer) (width int, ok bool) {
	f, isFile := w.(*os.File)
	if !isFile {
		return 0, false
	}
	width, _, err := term.GetSize(int(f.Fd()))
	return width, err == nil && os.Getenv("TERM") != "dumb"
}

// tableWidth is the width for a table on stdout; 0 means any.
func (a *app) tableWidth() int {
	if columns, err := strconv.Atoi(os.Getenv("COLUMNS")); err == nil && columns > 0 {
		return columns
	}
	width, _ := terminal(a.stdout)
	return width
}
