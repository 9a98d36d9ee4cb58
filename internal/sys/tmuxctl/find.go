package tmuxctl

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/human"
)

// Find returns the one session with exactly this name, which may be given as
// SERVER:SESSION. If no server is named, every one is asked. tmux's own lookup
// is never used: it takes a prefix, and an empty name, for some other session.
func Find(ctx context.Context, server, name string) (*Session, error) {
	// A session's name never has a colon; a socket's may.
	if at := strings.LastIndexByte(name, ':'); at >= 0 {
		if server != "" && server != name[:at] {
			return nil, fault.Usage("%s is not on the server %s: name the server once", name, server)
		}
		if server, name = name[:at], name[at+1:]; server == "" {
			return nil, fault.Usage("the name of the server is empty: give SESSION or SERVER:SESSION")
		}
	}
	if name == "" {
		return nil, fault.Usage("the name of the session is empty: give one from janitor audit tmux --all")
	}
	servers, err := Servers()
	if err != nil {
		return nil, err
	}
	servers = slices.DeleteFunc(servers, func(s Server) bool { return server != "" && s.Name() != server })
	var found []*Session
	var targets []string
	for _, a := range Ask(ctx, servers, Brief) {
		err = errors.Join(err, a.Err)
		for i := range a.Sessions {
			if s := &a.Sessions[i]; s.Name == name {
				found, targets = append(found, s), append(targets, s.Target())
			}
		}
	}
	switch {
	case len(found) > 1:
		return nil, fault.Usage("several servers have a session %s: name one of %s", human.Quote(name), strings.Join(targets, ", "))
	case err != nil && server == "":
		return nil, fmt.Errorf("%w. If the session is on another, name it as SERVER:SESSION", err)
	case err != nil:
		return nil, err
	case len(found) == 1:
		return found[0], nil
	case server != "":
		name = server + ":" + name
	}
	return nil, fault.Negative("there is no tmux session %s in %s. The name must be exact: see janitor audit tmux --all", human.Quote(name), SocketDir())
}
