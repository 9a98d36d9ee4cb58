package child

import (
	"errors"
	"io"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// maxPipe is the most that a pipe holds.
const maxPipe = 1 << 20

// Output returns a file for a child to write to, and copies from it to dst.
// Call finish once the child has ended. It delivers all that the child wrote,
// and does not wait for a process that was left behind with the pipe open.
func Output(dst io.Writer) (_ *os.File, finish func() error, _ error) {
	from, to, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	copied := make(chan error, 1)
	go func() {
		defer from.Close() // So a child whose output has nowhere to go is told.
		_, err := io.Copy(dst, from)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			var raw syscall.RawConn
			if raw, err = from.SyscallConn(); err == nil {
				_, err = io.Copy(dst, io.LimitReader(remainder{raw}, maxPipe))
			}
		}
		copied <- err
	}()
	return to, func() error {
		err := to.Close()
		_ = from.SetReadDeadline(time.Now()) // The copy may have finished, and closed it.
		return errors.Join(err, <-copied)
	}, nil
}

// remainder reads a pipe that does not block, and ends when that is empty.
type remainder struct{ pipe syscall.RawConn }

func (r remainder) Read(p []byte) (n int, err error) {
	if err := r.pipe.Control(func(fd uintptr) { n, err = unix.Read(int(fd), p) }); err != nil {
		return 0, err
	}
	if n == 0 || errors.Is(err, unix.EAGAIN) {
		return 0, io.EOF
	}
	return max(n, 0), err
}
