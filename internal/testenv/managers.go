package testenv

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// standIns keep their state in $HOME. Each fails if a file <name>.broken is there.
var standIns = map[string]string{
	"systemctl": `case $2 in
enable) touch "$HOME/on.$4";; disable) rm -f "$HOME/on.$4";; is-*) test -e "$HOME/on.$3" || { echo inactive; exit 3; };; esac`,
	"crontab": `case $1 in
-l) cat "$HOME/crontab" 2>/dev/null || { echo "no crontab for you" >&2; exit 1; };; -) cat >"$HOME/crontab";; *) exit 9;; esac`,
	"launchctl": `case $1 in
print) test -e "$HOME/on.agent";; bootstrap) ! test -e "$HOME/on.agent" && touch "$HOME/on.agent";; bootout) rm "$HOME/on.agent";; esac`,
}

// hideCrontab puts a crontab that is empty before the machine's own on PATH.
func hideCrontab(root string) error {
	if _, err := exec.LookPath("crontab"); err != nil {
		return nil
	}
	dir := filepath.Join(root, "no-cron")
	return errors.Join(
		os.Mkdir(dir, 0o755),
		os.WriteFile(dir+"/crontab", []byte("#!/bin/sh\necho no crontab for tests >&2; exit 1\n"), 0o755),
		os.Setenv("PATH", dir+":"+os.Getenv("PATH")),
	)
}

// WithManagers returns a view in which systemctl, crontab and launchctl are
// stand-ins, in the directory "fake". Each adds its calls to the file $HOME/calls.
func (s *Sandbox) WithManagers() *Sandbox {
	s.T.Helper()
	for name, body := range standIns {
		s.Script("fake/"+name, fmt.Sprintf(`echo %s "$@" >>"$HOME/calls"; test -e "$HOME/%[1]s.broken" && { echo refused >&2; exit 1; }`+"\n%s", name, body))
	}
	return s.With("PATH=" + s.Path("fake") + ":" + s.Getenv("PATH"))
}

// EnableUnit installs a unit file as a package would, enables and starts it for
// the stand-in of systemctl, and returns the link that enables it.
func (s *Sandbox) EnableUnit(file, target string) string {
	s.T.Helper()
	content, err := os.ReadFile(file)
	s.Must(err)
	name := filepath.Base(file)
	link := s.Path(s.Home, ".config/systemd/user", target+".wants", name)
	s.Must(os.MkdirAll(filepath.Dir(link), 0o755))
	s.Must(os.Symlink(s.Write("usr/lib/systemd/user/"+name, string(content)), link))
	s.Write(s.Path(s.Home, "on."+name), "")
	return link
}
