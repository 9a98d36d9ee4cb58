package proc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// Probe is a child that holds a file and a socket, to try our own eyes on. It writes nothing, so
// it works on a full disk. It ends when its socket closes, so also if we are killed.
type Probe struct {
	Process
	cmd    *exec.Cmd
	socket *os.File
	file   string
}

// Plant starts a probe. Close it.
func Plant() (*Probe, error) {
	file, err := anyFile()
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	ours, its, err := socketPair()
	if err != nil {
		return nil, err
	}
	p := &Probe{cmd: exec.Command("/bin/sh", "-c", "echo >&0; read _"), socket: ours, file: file.Name()}
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdin, p.cmd.ExtraFiles = "/", []string{"HOME=/"}, its, []*os.File{file}
	err = p.cmd.Start()
	_ = its.Close()
	if err != nil {
		_ = ours.Close()
		return nil, err
	}
	// On macOS sh first runs another shell in its place. Its line says that it has settled.
	if _, err = ours.Read(make([]byte, 1)); err == nil {
		p.Process, err = Find(p.cmd.Process.Pid)
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func anyFile() (*os.File, error) {
	if file, err := os.Open("/etc/passwd"); err == nil {
		return file, nil
	}
	self, _ := os.Executable() // Without it, the error is that of Open.
	return os.Open(self)
}

func socketPair() (ours, its *os.File, _ error) {
	syscall.ForkLock.RLock() // macOS cannot make one that is closed on exec from the start.
	defer syscall.ForkLock.RUnlock()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	unix.CloseOnExec(pair[0])
	unix.CloseOnExec(pair[1])
	return os.NewFile(uintptr(pair[0]), "probe"), os.NewFile(uintptr(pair[1]), "probe"), nil
}

// Close ends the child.
func (p *Probe) Close() {
	_, _, _ = p.socket.Close(), p.cmd.Process.Kill(), p.cmd.Wait()
}

// SeesFile returns an error unless the child's directory and its file show.
func (p *Probe) SeesFile(ctx context.Context) error {
	u, err := useOf(ctx, p.PID)
	switch {
	case err != nil:
		return err
	case u.Dir != p.cmd.Dir:
		return errors.New("the directory of a child that janitor has started does not show")
	case !fsx.Among(p.file, u.Files):
		return errors.New("a file that janitor's own child has open does not show")
	}
	return nil
}

// SeesSocket returns an error unless the child's socket shows, with its other end.
func (p *Probe) SeesSocket(ctx context.Context) error {
	in := Inspect(ctx, []Process{p.Process})[0]
	if in.Unreadable == nil && (!in.In.Socket || in.In.Lost || in.In.Peer == "") {
		return errors.New("a socket that janitor's own child has open does not show")
	}
	return in.Unreadable
}

// SeesParent returns an error if a sandbox closes our parent to us. One that is
// outside our pid namespace, or closed to us anywhere, says nothing of a sandbox.
func SeesParent(ctx context.Context) error {
	pid := os.Getppid()
	if pid == 0 {
		return nil
	}
	u, err := useOf(ctx, pid)
	seen := u.PID != 0 && (!u.Hidden || u.Dir != "")
	if _, gone := started(pid); err != nil || seen || errors.Is(gone, ErrGone) || system.private(pid) {
		return err
	}
	return errors.New("janitor cannot see into the process that has started it, as in a sandbox")
}

// useOf is the zero value for a process that is not listed.
func useOf(ctx context.Context, pid int) (Use, error) {
	uses, err := system.uses(ctx, WithFiles, []int{pid})
	if err != nil {
		return Use{}, fmt.Errorf("cannot read processes: %w", err)
	}
	if i := slices.IndexFunc(uses, func(u Use) bool { return u.PID == pid }); i >= 0 {
		return uses[i], nil
	}
	return Use{}, nil
}
