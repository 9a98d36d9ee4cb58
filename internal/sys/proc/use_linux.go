package proc

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/sys/fsx"
)

func (procfs) uses(ctx context.Context, detail Detail, only []int) ([]Use, error) {
	pids, err := listPIDs()
	if err != nil {
		return nil, err
	}
	pids = slices.DeleteFunc(pids, func(pid int) bool { return only != nil && !slices.Contains(only, pid) })
	uses := make([]Use, len(pids))
	for i, pid := range pids {
		uses[i].PID = pid
	}
	mounts, _ := os.Readlink("/proc/self/ns/mnt") // Without namespaces, every process shares our mounts.
	errs := make([]error, len(uses))
	var views sync.Map
	parallel.Batches(len(uses), func(i int) {
		u := &uses[i]
		switch err := u.read(detail, mounts, &views); {
		case err == nil:
		case fsx.Missing(err) || errors.Is(err, unix.ESRCH) || isEnding(u.PID):
			u.PID = 0
		case errors.Is(err, fs.ErrPermission):
			u.Hidden, u.Mine = true, runsAsMe(u.PID)
		default:
			errs[i] = err
		}
	})
	if err := errors.Join(append(errs, context.Cause(ctx))...); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(uses, func(u Use) bool { return u.PID == 0 }), nil
}

func (u *Use) read(detail Detail, ourMounts string, views *sync.Map) error {
	dir := "/proc/" + strconv.Itoa(u.PID)
	name, fields, err := statFields(u.PID)
	if err != nil {
		return err
	}
	u.Name = name
	u.Parent, _ = strconv.Atoi(fields[statParent])
	if u.Dir, err = os.Readlink(dir + "/cwd"); fsx.Missing(err) {
		// The first thread may have ended while others run on.
		threads, _ := fsx.Names(dir + "/task")
		for _, thread := range threads {
			if u.Dir, err = os.Readlink(dir + "/task/" + thread + "/cwd"); err == nil {
				dir += "/task/" + thread
				break
			}
		}
	}
	if err != nil && !errors.Is(err, unix.ENAMETOOLONG) {
		return err
	}
	mounts, _ := os.Readlink(dir + "/ns/mnt")
	if mounts != ourMounts || u.Dir == "" {
		u.DirInode, _ = fsx.Stat(dir + "/cwd")
	}
	if mounts != ourMounts {
		u.view = newView(dir+"/root", mounts, views)
	}
	if detail == DirsOnly {
		return nil
	}
	return cmp.Or(u.readFiles(dir), u.readMapped(dir))
}

func (u *Use) readFiles(dir string) error {
	links, err := fsx.Names(dir + "/fd")
	for _, link := range append(links, "../exe") {
		// A descriptor may close meanwhile, and a pipe or a socket has no path.
		if path, err := os.Readlink(dir + "/fd/" + link); err == nil && strings.HasPrefix(path, "/") {
			u.Files = append(u.Files, path)
			if link == "0" || link == "1" || link == "2" || link == "../exe" {
				u.Given = append(u.Given, path)
			}
		}
	}
	return err
}

func (u *Use) readMapped(dir string) error {
	maps, err := os.ReadFile(dir + "/maps")
	for line := range bytes.Lines(maps) {
		// No field before the path has a slash, and the parts of one file follow one another.
		at := bytes.IndexByte(line, '/')
		if at < 0 {
			continue
		}
		if path := bytes.TrimSuffix(line[at:], []byte("\n")); len(u.Mapped) == 0 || u.Mapped[len(u.Mapped)-1] != string(path) {
			u.Mapped = append(u.Mapped, strings.ReplaceAll(string(path), `\012`, "\n"))
		}
	}
	return err
}

// isEnding reports whether a process has ended or begun to. From then on its
// files are closed to a plain user, as those of a hidden one are.
func isEnding(pid int) bool {
	const flagsAt, exiting = 6, 0x4 // PF_EXITING
	_, fields, err := statFields(pid)
	if err != nil {
		return fsx.Missing(err) || errors.Is(err, unix.ESRCH)
	}
	flags, _ := strconv.ParseUint(fields[flagsAt], 10, 64)
	return flags&exiting != 0
}

// runsAsMe reads the status file, because the files of a hidden process all belong to root.
func runsAsMe(pid int) bool {
	status, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/status")
	_, rest, _ := strings.Cut(string(status), "\nUid:")
	line, _, _ := strings.Cut(rest, "\n")
	return slices.Contains(strings.Fields(line), strconv.Itoa(os.Geteuid()))
}

func (procfs) words(pid int) ([]byte, error) {
	args, argsErr := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline")
	env, envErr := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	if (argsErr != nil || envErr != nil) && isEnding(pid) {
		return nil, nil
	}
	return slices.Concat(args, []byte{0}, env), errors.Join(argsErr, envErr)
}
