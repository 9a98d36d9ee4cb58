package cursorfile

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// A waiter shows itself with a shared record lock on one byte of the cursor's
// directory. The cursor's own inode would not do: each write replaces it, and
// before the first there is none. A lock file would have to be reaped in turn.
// The kernel ends the lock with the process, and asking about it takes no lock.
//
// From the top, the byte's offset is a set bit, a hash of the pipeline, a hash
// of the rest of the name, and a random seat. Waiters of different versions must
// agree on this; another layout would need another first bit. Two equal hashes
// can only keep a cursor for longer.
const (
	seatBits     = 12
	cursorBits   = 17
	pipelineBits = 32
	firstByte    = 1 << (pipelineBits + cursorBits + seatBits)
)

func hashBits(text string, bits int) int64 {
	sum := sha256.Sum256([]byte(text))
	return int64(binary.BigEndian.Uint64(sum[:]) >> (64 - bits))
}

func (n Name) pipelineKey() int64 { return 1<<pipelineBits | hashBits(n.Pipeline, pipelineBits) }

func (n Name) cursorKey() int64 {
	return n.pipelineKey()<<cursorBits | hashBits(n.Role+"-"+n.Hash, cursorBits)
}

// Claim is this process's sign that it waits on a cursor. As with any record
// lock, it ends if the process closes any descriptor of the directory.
type Claim struct {
	// Shared says that another process was waiting on the cursor already.
	Shared bool
	// Rival is the pid of that process, if it has one in our namespace.
	Rival int

	dir *os.File
}

// Announce claims the cursor at path, which need not exist yet.
func Announce(path string) (*Claim, error) {
	name, ok := ParseName(filepath.Base(path))
	if !ok {
		return nil, fmt.Errorf("the name of %s cannot be split into a pipeline and a role", path)
	}
	if err := makeDir(filepath.Dir(path)); err != nil {
		return nil, err
	}
	dir, err := openDir(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	// Locking comes before looking, so of two that start at once at least one sees the other.
	seats := name.cursorKey() << seatBits
	_, err = lock(dir, unix.F_SETLK, unix.F_RDLCK, seats+rand.Int64N(1<<seatBits), 1)
	var other unix.Flock_t
	if err == nil {
		other, err = lock(dir, unix.F_GETLK, unix.F_WRLCK, seats, 1<<seatBits)
	}
	if err != nil {
		return nil, errors.Join(err, dir.Close())
	}
	return &Claim{Shared: other.Type != unix.F_UNLCK && other.Len == 1, Rival: max(int(other.Pid), 0), dir: dir}, nil
}

// Close ends the claim.
func (c *Claim) Close() error { return c.dir.Close() }

func openDir(dir string) (*os.File, error) { return os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY, 0) }

func lock(dir *os.File, command int, lockType int16, start, length int64) (unix.Flock_t, error) {
	l := unix.Flock_t{Type: lockType, Whence: io.SeekStart, Start: start, Len: length}
	if err := unix.FcntlFlock(dir.Fd(), command, &l); err != nil {
		return l, &fs.PathError{Op: "lock", Path: dir.Name(), Err: err}
	}
	return l, nil
}

// Waiters is the claims of other processes in one directory. The zero value has none.
type Waiters struct {
	cursors   map[int64]int
	pipelines map[int64]bool
}

// ReadWaiters finds every claim in dir. With none, that takes one question to the kernel.
func ReadWaiters(dir string) (Waiters, error) {
	f, err := openDir(dir)
	if err != nil {
		return Waiters{}, err
	}
	defer f.Close()
	w := Waiters{map[int64]int{}, map[int64]bool{}}
	err = w.collect(f, firstByte, 2*firstByte)
	if errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return Waiters{}, nil // The file system has no such locks, so no one holds any.
	}
	return w, err
}

// collect looks on both sides of each lock, because the kernel names only one at a time.
func (w Waiters) collect(dir *os.File, from, to int64) error {
	if from == to {
		return nil
	}
	found, err := lock(dir, unix.F_GETLK, unix.F_WRLCK, from, to-from)
	switch {
	case err != nil || found.Type == unix.F_UNLCK:
		return err
	case found.Len != 1:
		return fmt.Errorf("another program has locked %s, which hides any waiter: try again when it has ended", dir.Name())
	}
	w.cursors[found.Start>>seatBits]++
	w.pipelines[found.Start>>(seatBits+cursorBits)] = true
	if err := w.collect(dir, from, found.Start); err != nil {
		return err
	}
	return w.collect(dir, found.Start+1, to)
}

// On counts the processes that wait on a cursor.
func (w Waiters) On(n Name) int {
	if len(w.cursors) == 0 {
		return 0
	}
	return w.cursors[n.cursorKey()]
}

// InPipeline reports whether a process waits on any cursor of n's pipeline.
func (w Waiters) InPipeline(n Name) bool { return len(w.pipelines) > 0 && w.pipelines[n.pipelineKey()] }
