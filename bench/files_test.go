package bench

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/testenv"
)

// tempFiles lays out old diffs among other files, which are fresh, so that
// the cleaners that go by age alone need no list of exceptions.
type tempFiles struct {
	*testenv.Repo
	dead, others int
}

func newTempFiles(b *testing.B, dead, others int) tempFiles {
	f := tempFiles{testenv.New(b).Repo("repo"), dead, others}
	for i := range others {
		f.Must(os.WriteFile(fmt.Sprintf("%s/other-%d.tmp", f.Tmp, i), nil, 0o600))
	}
	return f
}

func (f tempFiles) prepare() {
	f.Janitor("trash", "empty").Exits(0)
	for i := range f.dead {
		diff := fmt.Sprintf("%s/cross-review-pr%d.ABC123", f.Tmp, i)
		f.Must(os.WriteFile(diff, []byte("diff --git a/file b/file\n"), 0o600))
		f.Age(30*time.Hour, diff)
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

func (f tempFiles) rivals(b *testing.B) []contender {
	need(b, "systemd-tmpfiles")
	need(b, "tmpreaper")
	rules := f.Write("../tmpfiles.conf", fmt.Sprintf("e %s - - - m:24h\n", f.Tmp))
	return []contender{
		rival(f.Sandbox, "find", "find", f.Tmp, "-maxdepth", "1", "-type", "f", "-name", "cross-review-pr*.??????", "-mmin", "+1440", "-delete"),
		rival(f.Sandbox, "tmpfiles", "systemd-tmpfiles", "--clean", rules),
		rival(f.Sandbox, "tmpreaper", "tmpreaper", "--mtime", "--runtime=0", "24h", f.Tmp),
	}
}

func BenchmarkManyDiffs(b *testing.B) {
	f := newTempFiles(b, 50000, 50000)
	ours := []contender{f.janitor("no-trash", "--no-trash"), f.janitor("trash")}
	race(b, 3, given(f.prepare, f.check, append(ours, f.rivals(b)...)...)...)
}

func BenchmarkFewDiffsAmongMany(b *testing.B) {
	f := newTempFiles(b, 10, 200000)
	race(b, 5, given(f.prepare, f.check, append([]contender{f.janitor("janitor")}, f.rivals(b)...)...)...)
}
