package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/janitor/janitor/internal/testenv"
)

// taskPages show commands with their output. Each page starts from a fresh demo machine.
var taskPages = []string{
	"README.md", "docs/disk-full.md", "docs/port-taken.md", "docs/agent-crashed.md", "docs/keep-it-clean.md", "docs/get-it-back.md",
}

var consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")

func TestTheManualShowsRealOutput(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the manual shows the output on Linux")
	}
	t.Parallel()
	for _, page := range taskPages {
		t.Run(filepath.Base(page), func(t *testing.T) {
			testenv.Isolated(t, func(s *testenv.Sandbox) {
				shown, err := os.ReadFile("../" + page)
				s.Must(err)
				printed := replay(s, string(shown))
				if os.Getenv("REWRITE_MANUAL") != "" {
					s.Must(os.WriteFile("../"+page, []byte(printed), 0o644))
				} else if !slices.Equal(strings.Fields(steady(string(shown))), strings.Fields(steady(printed))) {
					t.Errorf("run make manual, and read what it has written:\n%s", diff.Diff(page, []byte(steady(string(shown))), "printed", []byte(steady(printed))))
				}
			})
		})
	}
}

// replay runs the commands of a page's console blocks on the demo machine, and returns the page with what they printed.
func replay(s *testenv.Sandbox, page string) string {
	// The demo's server takes a later port if this one is in use.
	const port, end = "5173", "end of block\n"
	script := "set -e; exec 2>&1; port=$(cat .port); echo \"$HOME\"; echo $port\n"
	blocks := consoleBlock.FindAllStringSubmatch(page, -1)
	if len(blocks) == 0 {
		s.T.Fatal("the page shows no command")
	}
	for _, block := range blocks {
		for line := range strings.Lines(block[1]) {
			if command, ok := strings.CutPrefix(line, "$ "); ok {
				if !strings.Contains(command, "setup") { // The real disk may be nearly full.
					command = "JANITOR_DISK_MIN_FREE=1MB " + command
				}
				script += fmt.Sprintf("cat <<'END'\n%sEND\n%s", line, strings.ReplaceAll(command, port, "$port"))
			}
		}
		script += "echo " + end
	}
	demo, err := filepath.Abs("../packaging/demo/demo.sh")
	s.Must(err)
	out := s.With("COLUMNS=100").Run(demo, "janitor", "sh", s.Write("page.sh", script)).Exits(0).Stdout
	lines := strings.SplitN(out, "\n", 3)
	out = strings.ReplaceAll(lines[2], lines[0], "/home/you")
	out = regexp.MustCompile(`(port:?|ports| :)(\s*)`+lines[1]+`\b`).ReplaceAllString(out, "${1}${2}"+port)
	return consoleBlock.ReplaceAllStringFunc(page, func(string) (block string) {
		block, out, _ = strings.Cut(out, end)
		return "```console\n" + block + "```"
	})
}

// steady masks what differs from one run or machine to the next. The demo's files are whole MiB, and those figures are compared.
func steady(text string) string {
	for _, m := range masks {
		text = m.varies.ReplaceAllString(text, m.with)
	}
	return text
}

const anySize = `[\d.]+ (?:[KMG]i)?B`

var masks = []struct {
	varies *regexp.Regexp
	with   string
}{
	// Pids and the user's id.
	{regexp.MustCompile(`(pid:|pid\s+|process\s+|sessions/|claude-)\d+`), "${1}N"},
	{regexp.MustCompile(`(?m)^(  pids) .*`), "$1 N"},
	// Memory, and the bars that are scaled by it.
	{regexp.MustCompile(`[█░]+`), ""},
	{regexp.MustCompile(anySize + `(\s+(?:of|in)\s+memory| +pid:N)`), "MEMORY$1"},
	{regexp.MustCompile(`(pid:N[^\n]*?|` + anySize + ` +)` + anySize), "${1}MEMORY"},
	{regexp.MustCompile(`(?m)^(  size +)` + anySize + `$`), "${1}MEMORY"},
	// CPU, ages and dates, and the commits that have the date in them.
	{regexp.MustCompile(`\d+%\s+CPU|(?m)^  cpu.*`), "CPU"},
	{regexp.MustCompile(`(?m)^  last sign of life.*\n`), ""},
	{regexp.MustCompile(`\b(\d+m)?\d+[sm]\b`), ""},
	{regexp.MustCompile(`\d{4}-\d\d-\d\d(\s+[\d:]{5,8})?`), "DATE"},
	{regexp.MustCompile(`(\sat\s+)[0-9a-f]{12}\b`), "${1}COMMIT"},
	{regexp.MustCompile(`it\s+has\s+(stirred[\s\w]+look|been\s+seen[\s\w]+\(limit\s+1h\))`), "it is not yet still"},
	// The real disk: how full it is, and what its blocks add.
	{regexp.MustCompile(`(?m)^Disks .*`), "Disks"},
	{regexp.MustCompile(`\.\d(\s+MiB)`), "$1"},
	{regexp.MustCompile(`[\d.]+\s+(Ki)?B\b`), "LITTLE"},
}
