package scope

import (
	"fmt"
	"io"
	"slices"

	"github.com/janitor/janitor/internal/base/human"
)

// longestList keeps a message within what a person, or an agent's context, can take.
const longestList = 50

// explain tells the pusher what is out of scope, what is in it, and what to do.
func (p *Project) explain(out io.Writer, r ruling, refused bool) {
	list := func(title string, lines []string, more string) {
		if len(lines) == 0 {
			return
		}
		fmt.Fprintln(out, human.Escape(title))
		for _, line := range lines[:min(len(lines), longestList)] {
			fmt.Fprintln(out, " ", human.Escape(line))
		}
		if len(lines) > longestList {
			fmt.Fprintf(out, "  ... and %d more: see janitor scope %s\n", len(lines)-longestList, more)
		}
	}
	janitor, where := "janitor ", "at the top of the repository"
	if r.Remote == "" {
		janitor, where = "janitor -C "+word(p.Repo.CommonDir)+" ", "on the server"
	}
	var patterns, requests, protected []string
	for _, a := range r.scope.Patterns() {
		patterns = append(patterns, a.Pattern)
	}
	for _, name := range slices.Concat(r.blocked, r.warned) {
		if r.scope.Protects(name) {
			protected = append(protected, name)
		} else {
			requests = append(requests, janitor+r.scope.requestArgs(name))
		}
	}
	list(fmt.Sprintf("janitor: push blocked: %s has %s out of scope:", r.Ref, human.Count(len(r.blocked), "file")), r.blocked, "check")
	if refused {
		list(fmt.Sprintf("Also out of scope on %s, but not blocked yet:", r.Ref), r.warned, "check")
	} else {
		list(fmt.Sprintf("janitor: warning: %s has %s out of scope. This push goes through, but a later change may not:",
			r.Ref, human.Count(len(r.warned), "file")), r.warned, "check")
	}
	list("Allowed patterns:", patterns, "show")
	list("No approval opens these protected files, so put them back as the remote has them:", protected, "check")
	list("Revert the change, or request access "+where+":", requests, "check")
}
