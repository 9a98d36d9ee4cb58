package notice

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/report"
)

const (
	title = "janitor needs you"
	// maxShown and maxWidth keep to what a bubble has room for.
	maxShown, maxWidth = 3, 240
	// patience bounds the wait for a desktop that does not answer.
	patience = 5 * time.Second
)

// Show puts one notification on the desktop. A machine without the program for that is no error.
func Show(ctx context.Context, news []report.Notice) error {
	if len(news) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	home, _ := fsx.Home()
	argv := command(runtime.GOOS, body(news, home))
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = "/", append(os.Environ(), sessionOf("/run/user/"+strconv.Itoa(os.Getuid()))...)
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrNotFound) {
		return fmt.Errorf("cannot notify the desktop: %s: %w. If there is none, set notify.desktop = false", argv[0], err)
	}
	return nil
}

func body(news []report.Notice, home string) string {
	var lines []string
	for _, n := range news[:min(len(news), maxShown)] {
		lines = append(lines, human.CutLeft(human.Show(n.Text, home), maxWidth)+". See: "+human.Escape(n.Fix))
	}
	if more := len(news) - maxShown; more > 0 {
		lines = append(lines, fmt.Sprintf("And %d more. See: janitor status", more))
	}
	return strings.Join(lines, "\n")
}

// command passes the text as an argument, which is neither an option, a script nor markup.
func command(system, text string) []string {
	if system == "darwin" {
		return []string{"osascript", "-e", "on run argv", "-e", "display notification (item 2 of argv) with title (item 1 of argv)", "-e", "end run", title, text}
	}
	// notify-send expands backslashes, and the desktop reads markup.
	plain := strings.NewReplacer(`\`, `\\`, "&", "&amp;", "<", "&lt;", ">", "&gt;")
	return []string{"notify-send", "--app-name=janitor", "--", title, plain.Replace(text)}
}

// sessionOf returns the variable that leads a job of cron's, which has none, to the user's desktop.
func sessionOf(runtimeDir string) []string {
	if os.Getenv("DBUS_SESSION_BUS_ADDRESS") != "" || os.Getenv("XDG_RUNTIME_DIR") != "" {
		return nil
	}
	if info, err := fsx.Lstat(runtimeDir); err != nil || !info.IsDir() || !info.Mine() {
		return nil
	}
	return []string{"XDG_RUNTIME_DIR=" + runtimeDir}
}
