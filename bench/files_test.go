package bench

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/fsx"
	"github.com/janitor/janitor/internal/testenv"
)

// tempFiles lays out old diffs among other files, which are as old.
type tempFiles struct {
	*testenv.Repo
	dead, others int
}

func newTempFiles(b *testing.B, dead, others int) tempFiles {
	f := tempFiles{testenv.New(b).Repo("repo"), dead, others}
	for i := range others {
		f.create(fmt.Sprintf("other-%d.tmp", i), nil)
	}
	return f
}

func (f tempFiles) create(name string, content []byte) {
	f.Must(os.WriteFile(f.Tmp+"/"+name, content, 0o600))
	f.Age(30*time.Hour, f.Tmp+"/"+name)
}

func (f tempFiles) prepare() {
	f.Janitor("trash", "empty").Exits(0)
	for i := range f.dead {
		f.create(fmt.Sprintf("cross-review-pr%d.ABC123", i), []byte("diff --git a/file b/file\n"))
	}
}

func (f tempFiles) check() {
	l, err := fsx.List(f.Tmp)
	f.Must(err)
	if diffs, others := len(l.WithPrefix("cross-")), len(l.WithPrefix("other-")); diffs != 0 || others != f.others {
		f.T.Errorf("%d diffs and %d of %d other files are left", diffs, others, f.others)
	}
}

func (f tempFiles) janitor(name string, flags ...string) contender {
	return janitor(f.Sandbox, name, fmt.Sprintf("%d reaped", f.dead), append([]string{"reap"}, flags...)...)
}

// rivals each delete by name and mtime. The two cleaners take all that they are
// not told to leave, so they are told to leave the other files.
func (f tempFiles) rivals(b *testing.B) []contender {
	need(b, "systemd-tmpfiles")
	need(b, "tmpreaper")
	rules := f.Write("../tmpfiles.conf", fmt.Sprintf("e %s - - - m:24h\nx %[1]s/other-*\n", f.Tmp))
	return []contender{
		rival(f.Sandbox, "find", "find", f.Tmp, "-maxdepth", "1", "-type", "f", "-name", "cross-review-pr*.??????", "-mmin", "+1440", "-delete"),
		rival(f.Sandbox, "tmpfiles", "systemd-tmpfiles", "--clean", rules),
		rival(f.Sandbox, "tmpreaper", "tmpreaper", "--mtime", "--runtime=0", "--protect", "other-*", "24h", f.Tmp),
	}
}

func BenchmarkManyDiffs(b *testing.B) {
	f := newTempFiles(b, 50000, 50000)
	ours := []contender{f.janitor("no-trash", "--no-trash"), f.janitor("trash")}
	race(b, 5, given(f.prepare, f.check, append(ours, f.rivals(b)...)...)...)
}

func BenchmarkFewDiffsAmongMany(b *testing.B) {
	f := newTempFiles(b, 10, 200000)
	race(b, 5, given(f.prepare, f.check, append([]contender{f.janitor("janitor")}, f.rivals(b)...)...)...)
}
