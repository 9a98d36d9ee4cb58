package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"
)

// interactive reports whether a person can be shown a screen and asked.
func (a *app) interactive() bool {
	in, isFile := a.stdin.(*os.File)
	_, shown := terminal(a.stdout)
	return shown && isFile && term.IsTerminal(int(in.Fd()))
}

// confirm asks a question to which anything but yes means no. Ctrl-C does not wait for a line.
func (a *app) confirm(ctx context.Context, question string) (bool, error) {
	fmt.Fprint(a.stdout, question, " [y/N] ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.stdin).ReadString('\n') // The end of the input is a no.
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case line := <-answer:
		return line == "y" || line == "yes", nil
	case <-ctx.Done():
		fmt.Fprintln(a.stdout)
		return false, context.Cause(ctx)
	}
}
