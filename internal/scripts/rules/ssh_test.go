package rules

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
)

// ssh -G prints the settings that a command line gives, and connects to nothing.
func TestSSHOptionsAreReadAsSSHReadsThem(t *testing.T) {
	if _, err := exec.LookPath("ssh"); err != nil {
		t.Skip("needs ssh")
	}
	box := testenv.New(t)
	if !strings.Contains(box.Run("ssh", "-F", "/dev/null", "-G", "host").Stdout, "stdinnull") {
		t.Skip("needs OpenSSH 8.7 or later")
	}
	const variables = "quiet='-T -n' slow='-o ConnectTimeout=5'\n"
	for _, args := range []string{
		"host ls", "-n host ls", "host -n ls", "-Tn host ls", "-N host", "host tail -n 5 log", "host rm -f log", "host -- ls -n", "-- host ls -n",
		"-oConnectTimeout=5 host ls", "-o ConnectTimeout=5 -n host ls", "-lfrank host ls", "-l frank -n host ls", "-p 22 host -n ls", "-Tp 22 host -n ls",
		"-o StdinNull=yes host ls", "-ostdinnull=yes host ls", "-o 'StdinNull yes' host ls", "-o StdinNull=no host ls", "-o SessionType=none host",
		"$quiet host ls", "$slow host ls", "$slow host -n ls",
	} {
		settings := box.Run("sh", "-c", variables+"ssh -F /dev/null -G "+args).Stdout
		if !strings.Contains(settings, "hostname host\n") {
			t.Fatalf("ssh does not take %s", args)
		}
		reads := strings.Contains(settings, "stdinnull no") && strings.Contains(settings, "sessiontype default")
		if found := len(places(t, "stolen-input", variables+"while read -r a; do ssh "+args+"; done <list")) > 0; found != reads {
			t.Errorf("ssh %s: reads its input: %t, found: %t", args, reads, found)
		}
	}
}
