package inuse

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/internal/sys/proc"
)

// inProcesses finds the ways in which a process needs a tree that it has nothing of open.
func (f *finder) inProcesses(ctx context.Context, env *kind.Env) {
	uses, err := env.Uses(ctx)
	if err != nil {
		f.err = err
		return
	}
	byPID := indexByPID(uses)
	for _, u := range uses {
		if u.Name == "git" && git.StartedByJanitor(u.Args()) {
			continue
		}
		f.by = kind.Process(u.PID)
		for name, value := range u.Variables(isPathVariable) {
			f.add(u.String()+" has it in its "+name, absolute("", filepath.SplitList(value))...)
		}
		if parent := byPID[u.Parent]; mayUseAnything(u) && parent.Dir != "" && u.PID != os.Getpid() {
			f.add(u.String()+" cannot be read, and its parent is working in it", parent.Dir)
		}
	}
	binds, err := proc.Binds(uses)
	f.failed(err)
	for _, b := range binds {
		f.from, f.by = b.At, ""
		reason := b.Source + " is mounted at " + b.At
		if b.PID != 0 {
			f.from, f.by = "", kind.Process(b.PID)
			reason += " for " + byPID[b.PID].String()
		}
		f.found = append(f.found, pointer{kind.Use{By: f.by, Reason: reason}, f.from, b.Source})
	}
}

func indexByPID(uses []proc.Use) map[int]proc.Use {
	byPID := make(map[int]proc.Use, len(uses))
	for _, u := range uses {
		byPID[u.PID] = u
	}
	return byPID
}

// isPathVariable picks those by which programs find their parts. Others, such as OLDPWD, only say where a shell has been.
func isPathVariable(name string) bool {
	return strings.HasSuffix(name, "PATH") || strings.HasSuffix(name, "_HOME") ||
		slices.Contains([]string{"VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONHOME", "GOROOT", "CARGO_TARGET_DIR", "LD_PRELOAD"}, name)
}

// mayUseAnything reports whether a process is the user's own and cannot be read. The programs
// that hide to guard a secret or a login work in no project.
func mayUseAnything(u proc.Use) bool {
	return u.Hidden && u.Mine && !slices.Contains([]string{
		"ssh-agent", "gpg-agent", "scdaemon", "dirmngr", "keyboxd", "gnome-keyring-d", "kwalletd5", "kwalletd6", "keepassxc", "1password", "op",
		"systemd", "(sd-pam)", "sshd", "sshd-session", "login", "su", "sudo", "doas", "crontab", "fusermount", "fusermount3",
		"Xorg", "kwin_wayland", "gnome-shell", "polkit-agent-he",
	}, u.Name)
}

// afterglow is how long after a tree's last sign of life something may still have been started in it: that leaves no trace.
const afterglow = time.Hour

// unreadableOrphans returns the processes of which nothing can be told but that they began while the tree was active.
func unreadableOrphans(ctx context.Context, env *kind.Env, t Target) (suspects []kind.Use, _ error) {
	uses, err := env.Uses(ctx)
	if t.Forced || !slices.ContainsFunc(uses, mayUseAnything) {
		return nil, err
	}
	top, _ := dirtree.Lstat(t.Path) // With no time of birth, any earlier process counts.
	const slack = 2 * time.Second   // The system gives the time of its boot in whole seconds.
	byPID := indexByPID(uses)
	for _, u := range uses {
		if !mayUseAnything(u) || u.Parent > 1 && byPID[u.Parent].Name != "systemd" {
			continue
		}
		p, err := proc.Find(u.PID)
		if err == nil && p.Began().After(top.Born.Add(-slack)) && p.Began().Before(t.Active.Add(afterglow)) {
			suspects = append(suspects, kind.Use{By: kind.Process(u.PID), Reason: u.String() + " cannot be read, and began while it was active"})
		}
	}
	return suspects, nil
}
