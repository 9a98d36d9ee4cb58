package tmuxctl

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/sys/proc"
)

// Survivor is the top of a tree of processes that has outlived the session in which it was started.
type Survivor struct {
	PID  int    `json:"pid"`
	Name string `json:"name"`
	// Processes is the size of the tree.
	Processes int `json:"processes"`
}

// settleWait lets what is ending by itself do so, such as an agent's last hook.
const settleWait = 250 * time.Millisecond

// survivors goes by the variables that tmux gives to a pane, since nothing else
// leads from a process that has left the pane back to it. They are inherited by
// much that people go on using, so they are grounds to name a process, not to end it.
func (s *Session) survivors(ctx context.Context, server proc.Process) ([]Survivor, error) {
	look, err := proc.Look()
	if err != nil {
		return nil, err
	}
	own, err := look.Own([]string{"TMUX", "TMUX_PANE"})
	if err != nil {
		return nil, err
	}
	var marked []proc.Process
	for _, p := range own {
		if p.Start >= server.Start && s.gave(p.Env["TMUX"], p.Env["TMUX_PANE"]) && p.PID != os.Getpid() {
			marked = append(marked, p.Process)
		}
	}
	if ended(ctx, settleWait, marked) {
		return nil, nil
	}
	table, err := proc.ReadTable(ctx)
	if err != nil {
		return nil, err
	}
	var named []proc.Process
	if !server.Ended() {
		named = table.Family(server.PID) // Windows that were shared or moved are another session's now.
	}
	var survivors []Survivor
	slices.SortFunc(marked, proc.OldestFirst)
	for _, p := range marked {
		if !p.Ended() && !among(named, p) {
			tree := table.Family(p.PID)
			survivors, named = append(survivors, Survivor{p.PID, p.Name, len(tree)}), append(named, tree...)
		}
	}
	return survivors, nil
}

// gave reports whether these values of TMUX, which is SOCKET,SERVER,SESSION, and
// TMUX_PANE are of a pane that ended with the session, or had ended in it before.
func (s *Session) gave(tmux, paneID string) bool {
	f := strings.Split(tmux, ",")
	if len(f) < 3 || f[len(f)-2] != strconv.Itoa(s.ServerPID) {
		return false
	}
	if i := slices.IndexFunc(s.Panes, func(pane Pane) bool { return pane.ID == paneID }); i >= 0 {
		return !s.Panes[i].Shared
	}
	return "$"+f[len(f)-1] == s.ID
}
