package cursorwait

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/janitor/janitor/internal/sys/child"
)

const (
	// maxReply is how much of the output is kept to find the cursor in.
	maxReply = 64 << 20
	// maxObjects bounds the lines that start with "{", each of which is tried as the reply.
	maxObjects = 500_000
	// linger is how long to wait for more output once the command has ended.
	// A process that it left in the background may hold the pipe for ever.
	linger = time.Second
)

// polled is one run of the command.
type polled struct {
	child.Result
	// output has all been delivered.
	output []byte
}

// poll runs the command once. With an error, its output may not have been delivered.
func (w *waiter) poll(ctx context.Context) (polled, error) {
	// The pipe is our own, because exec.Cmd can only stop waiting for one by
	// dropping what a slow reader has not yet taken.
	from, to, err := os.Pipe()
	if err != nil {
		return polled{}, err
	}
	var output []byte
	delivered := make(chan error, 1)
	go func() {
		defer from.Close() // So a command whose output has nowhere to go is told.
		var err error
		output, err = relay(w.Stdout, from)
		delivered <- err
	}()
	args := w.arguments()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = w.Stdin, to, w.Stderr
	result, err := child.Run(cmd)
	if err = errors.Join(err, to.Close()); err != nil {
		return polled{Result: result}, err
	}
	_ = from.SetReadDeadline(time.Now()) // The relay may have finished, and closed it.
	select {
	case err = <-delivered:
	case <-ctx.Done():
		select {
		case err = <-delivered:
		case <-time.After(2 * linger):
			return polled{Result: result}, errors.New("interrupted before the output was delivered, so the cursor has not moved")
		}
	}
	if err != nil {
		return polled{}, fmt.Errorf("cannot deliver the output, so the cursor has not moved: %w", err)
	}
	if len(output) > maxReply || bytes.Count(output, []byte("\n{")) > maxObjects {
		w.warn("the output is over 64 MiB or 500,000 lines of JSON, too much to find the cursor in: have the command return fewer messages")
		output = nil
	}
	return polled{result, output}, nil
}

// relay copies the pipe to dst and returns the start of what it copied. The
// pipe's first expired deadline is the sign that the command has ended.
func relay(dst io.Writer, pipe *os.File) (output []byte, _ error) {
	buf := make([]byte, 64<<10)
	for ended := false; ; {
		if ended {
			_ = pipe.SetReadDeadline(time.Now().Add(linger)) // It has worked once.
		}
		n, err := pipe.Read(buf)
		switch expired := errors.Is(err, os.ErrDeadlineExceeded); {
		case expired && !ended:
			ended = true
			continue
		case expired || errors.Is(err, io.EOF):
			return output, nil
		case err != nil:
			return nil, err
		}
		if _, err := dst.Write(buf[:n]); err != nil {
			return nil, err
		}
		if len(output) <= maxReply {
			output = append(output, buf[:n]...)
		}
	}
}
