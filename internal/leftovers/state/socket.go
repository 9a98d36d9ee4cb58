package state

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/remove"
)

// sockets removes the names of sockets that nobody listens on. Such a name has
// no content and cannot be copied, so undo makes it anew.
var sockets = &kind.Remover{
	Name: "socket", Stage: kind.StageFiles,
	Remove: func(ctx context.Context, job *kind.Job, items []*kind.Item) {
		forGood := *job
		forGood.TrashDir = ""
		remove.Files(ctx, &forGood, items)
	},
	Restore: func(_ context.Context, _ *kind.Job, items []*kind.Item) {
		for _, it := range items {
			if err := makeSocket(it.Target); errors.Is(err, unix.EADDRINUSE) {
				it.Spare("something has its name already")
			} else {
				it.Finish(kind.Restored, err)
			}
		}
	},
}

func makeSocket(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err == nil {
		err = errors.Join(unix.Bind(fd, &unix.SockaddrUnix{Name: path}), unix.Close(fd))
	}
	if err != nil {
		return fmt.Errorf("cannot make the socket: %w", err)
	}
	return nil
}
