package inuse

import (
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

func TestMain(m *testing.M) { testenv.Library(m) }

// ready starts a command, and waits for its first output.
func ready(s *testenv.Sandbox, name string, args ...string) *testenv.Process {
	p := s.Start(s.Command(name, args...))
	s.Eventually(name+" is ready", func() bool { return p.Stdout.String() != "" })
	return p
}

func users(s *testenv.Sandbox, path string, formerly ...string) Users {
	s.T.Helper()
	look, err := Afresh(s.T.Context())
	s.Must(err)
	info, err := fsx.Lstat(path)
	s.Must(err)
	if !info.IsDir() {
		return look.File(path, info)
	}
	_, found, err := look.Survey(s.T.Context(), path, nil, formerly...)
	s.Must(err)
	return found
}

// waits is a shell command that has no child, which would be a user too.
const waits = `echo ready; kill -STOP $$`

func TestEachWayToUse(t *testing.T) {
	const bind = `mount --bind tree there && `
	for name, c := range map[string]struct {
		command []string
		how     How
	}{
		"directory":          {[]string{"sh", "-c", "cd tree && cd sub; " + waits}, WorksIn},
		"open":               {[]string{"sh", "-c", `exec 7<"$FILE"; ` + waits}, HasOpen},
		"relative argument":  {[]string{"sh", "-c", waits, "tree/sub/a file"}, Names},
		"climbing argument":  {[]string{"sh", "-c", waits, "there/../tree/sub/a file"}, Names},
		"flag":               {[]string{"sh", "-c", waits, "--config=tree/sub/a file"}, Names},
		"through a link":     {[]string{"sh", "-c", waits, "link/a file"}, Names},
		"in a command line":  {[]string{"sh", "-c", `: 'tree/sub/a file'; ` + waits}, Names},
		"open elsewhere":     {[]string{"unshare", "--mount", "sh", "-c", bind + `exec 7<"$THERE"; ` + waits}, HasOpen},
		"argument elsewhere": {[]string{"unshare", "--mount", "sh", "-c", bind + `exec sh -c '` + waits + `' "$THERE"`}, Names},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := testenv.New(t)
			if c.command[0] == "unshare" && s.Command("unshare", "--mount", "true").Run() != nil {
				t.Skip("this test needs the right to make a mount namespace")
			}
			file, near := s.Write("tree/sub/a file", ""), s.Write("tree-2/sub/a file", "")
			s.Write("there/x", "")
			s.Must(os.Symlink("tree/sub", s.Path("link")))
			p := ready(s.With("FILE="+file, "THERE="+s.Path("there/sub/a file")), c.command[0], c.command[1:]...)
			want := Users{{PID: p.Cmd.Process.Pid, Name: "sh", How: c.how}}
			if got := users(s, s.Path("tree")); !slices.Equal(got, want) {
				t.Errorf("the tree has the users %v, want %v", got, want)
			}
			if got := users(s, file); c.how != WorksIn && !slices.Equal(got, want) {
				t.Errorf("the file has the users %v, want %v", got, want)
			}
			if got := slices.Concat(users(s, s.Path("tree-2")), users(s, near)); len(got) > 0 {
				t.Errorf("its neighbour has the users %v", got)
			}
			s.Must(os.Rename(s.Path("tree"), s.Path("aside")))
			if got := users(s, s.Path("aside"), s.Path("tree")); name != "through a link" && !slices.Equal(got, want) {
				t.Errorf("once renamed it has the users %v, want %v", got, want)
			}
		})
	}
}

func TestAMappedFileIsUsedAndOneThatWeOnlyReadIsNot(t *testing.T) {
	s := testenv.New(t)
	path := s.Write("lib.so", "x")
	f, err := os.Open(path)
	s.Must(err)
	defer f.Close()
	if got := users(s, path); len(got) > 0 {
		t.Errorf("it has the users %v", got)
	}
	memory, err := unix.Mmap(int(f.Fd()), 0, 1, unix.PROT_READ, unix.MAP_SHARED)
	s.Must(err)
	if got := users(s, path); len(got) != 1 || got[0].PID != os.Getpid() {
		t.Errorf("once mapped it has the users %v", got)
	}
	s.Must(unix.Munmap(memory))
}

func TestServices(t *testing.T) {
	const unit, agent = ".config/systemd/user/a.service", "Library/LaunchAgents/a.plist"
	for _, c := range []struct {
		file, content string
		used          bool
	}{
		{unit, "[Service]\r\nExecStart=-%h/tree/run --x\r\n", true},
		{unit, "[Service]\nExecStart=/usr/bin/node \\\n  \"%h/tree/a b.js\"\n", true},
		{unit, "[Service]\nWorkingDirectory=%h/other\nExecStart=/usr/bin/node ../tree/a.js\n", true},
		{unit + ".d/more.conf", "[Service]\nEnvironment=PATH=/bin:%h/tree/bin\n", true},
		{".local/share/systemd/user/a.service", "[Service]\nWorkingDirectory=~/tree\n", true},
		{agent, "<plist><dict><key>Program</key><string>HOME/tree/a &amp; b</string></dict></plist>", true},
		{unit, "[Service]\n# ExecStart=%h/tree/run\nExecStart=%h/tree-2/run\n", false},
		{unit + ".bak", "[Service]\nExecStart=%h/tree/run\n", false},
	} {
		s := testenv.New(t)
		s.Enter()
		tree := filepath.Dir(s.Write(s.Home+"/tree/run", ""))
		path := s.Write(s.Home+"/"+c.file, strings.ReplaceAll(c.content, "HOME", s.Home))
		s.Must(os.Symlink(os.DevNull, filepath.Dir(path)+"/masked.service"))
		if got := users(s, tree); slices.Equal(got.Uses(), []kind.Use{{Reason: "the service " + path + " names it"}}) != c.used {
			t.Errorf("with %q it has the users %v", c.content, got)
		}
	}
}

func TestAServiceThatCannotBeReadIsAnError(t *testing.T) {
	s := testenv.New(t)
	s.Enter()
	path := s.Write(s.Home+"/.config/systemd/user/a.service", strings.Repeat("x", maxServiceSize+1))
	if _, err := Afresh(t.Context()); err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("got %v", err)
	}
}

// binaryPlist was written by Python's plistlib.
const binaryPlist = "62706c6973743030d201020304554c6162656c5f101050726f6772616d417267756d656e74735178a205065f10172f7372762f61206c6f6e67206e616d652f72756e2e73686b002f007300720076002f006400e9006a00e0002f0078080d1326282b45000000000000010100000000000000070000000000000000000000000000005c"

func TestBinaryPlist(t *testing.T) {
	content, _ := hex.DecodeString(binaryPlist)
	if words, _ := plistWords(content); !slices.Equal(words, []string{"Label", "ProgramArguments", "x", "/srv/a long name/run.sh", "/srv/déjà/x"}) {
		t.Errorf("got %q", words)
	}
	for i := range content {
		damaged := slices.Clone(content)
		damaged[i] = 0xff
		words, _ := binaryPlistWords(damaged)
		if short, _ := binaryPlistWords(content[:i]); len(words)+len(short) > 2*maxPath {
			t.Errorf("damage at byte %d gives %d words", i, len(words))
		}
	}
}

func TestOnlyTheDeadAreGivenTheirUsers(t *testing.T) {
	s := testenv.New(t)
	dead, live := &kind.Item{Target: s.Write("dead", "")}, &kind.Item{Target: s.Write("live", "")}
	user := ready(s, "sh", "-c", waits, "dead", "live")
	dead.Verdict, live.Verdict = report.Dead, report.Live
	Note(t.Context(), new(kind.Env).Fresh(), dead, live)
	want := []kind.Use{{By: kind.Process(user.Cmd.Process.Pid), Reason: "process " + user.PID() + " (sh) names it"}}
	if !slices.Equal(dead.UsedBy, want) || dead.Verdict != report.Dead || live.UsedBy != nil {
		t.Errorf("the users are %+v and %+v", dead.UsedBy, live.UsedBy)
	}
}

func TestBinaryPlistHasAWorkingDirectory(t *testing.T) {
	// Python's plistlib wrote this one too. It has a variable of the same name.
	content, _ := hex.DecodeString("62706c6973743030d4010203040507080a5f1014456e7669726f6e6d656e745661726961626c6573554c6162656c5f101050726f6772616d417267756d656e74735f1010576f726b696e674469726563746f7279d10406532f6e6f5178a109582e2f72756e2e7368582f7372762f6170700811282e4154575b5d5f680000000000000101000000000000000b00000000000000000000000000000071")
	if words, dir := plistWords(content); !slices.Contains(absolute(dir, words), "/srv/app/./run.sh") {
		t.Errorf("got %q in %q", words, dir)
	}
}
