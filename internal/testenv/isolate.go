package testenv

import (
	"flag"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

const isolated = "TESTENV_ISOLATED"

// unshare is the command that runs another in a pid namespace of its own, or nil.
// A shell stays as process 1, to collect orphans.
var unshare = sync.OnceValue(func() []string {
	line := []string{"unshare", "--pid", "--fork", "--mount-proc", "--kill-child", "sh", "-c", `"$@"; exit`, "sh"}
	if os.Geteuid() != 0 {
		line = slices.Insert(line, 1, "--map-root-user")
	}
	if exec.Command(line[0], append(line[1:], "true")...).Run() != nil {
		return nil
	}
	return line
})

// InNamespace reports whether [Isolated] has started this process, for one test alone.
func InNamespace() bool { return os.Getenv(isolated) != "" }

// Isolated runs a test's body in a pid namespace of its own: it sees only its own
// processes, and all of them end with it. Where the system allows none, the body
// runs in place, and only its sandbox's HOME sets its processes apart.
func Isolated(t *testing.T, body func(*Sandbox)) {
	t.Helper()
	t.Parallel()
	if InNamespace() || unshare() == nil {
		s := New(t)
		if Imitating() {
			s.Respell()
		}
		body(s)
		return
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	only := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	line := slices.Concat(unshare(), []string{self, "-test.v", "-test.run=" + only, "-test.timeout=" + flag.Lookup("test.timeout").Value.String()})
	cmd := exec.CommandContext(t.Context(), line[0], line[1:]...)
	cmd.Env = append(os.Environ(), isolated+"=1")
	switch out, err := cmd.CombinedOutput(); {
	case strings.Contains(string(out), "--- SKIP: "+t.Name()+" "):
		t.Skipf("%s", out)
	case err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()+" "):
		t.Fatalf("in its pid namespace: %v\n%s", err, out)
	}
}
