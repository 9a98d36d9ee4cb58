package cursors

import (
	"errors"
	"hash/maphash"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/wait/cursorfile"
	"github.com/janitor/janitor/report"
)

// fault is something wrong with a cursor that stays. It never changes the verdict.
type fault struct {
	rule        string
	severity    report.Severity
	reason, fix string
}

// content is what reading a cursor gave.
type content struct {
	// token is a hash, and 0 if there is no token.
	token uint64
	err   error
}

// examine reports the faults of the cursors that stay. The dead are never read.
func (s *survey) examine(items []*kind.Item) {
	seed := maphash.MakeSeed()
	contents := make([]content, len(items))
	parallel.Batches(len(items), func(i int) {
		token, err := cursorfile.Read(items[i].Target)
		if contents[i].err = err; token != "" {
			contents[i].token = maphash.String(seed, token) | 1
		}
	})
	newest := map[string]int{} // the index of each role's newest token
	for i, it := range items {
		if j, seen := newest[roleOf(it)]; contents[i].token != 0 && (!seen || it.File.ModTime().After(items[j].File.ModTime())) {
			newest[roleOf(it)] = i
		}
	}
	for i, it := range items {
		name, _ := nameOf(it)
		waiters := s.waitersOn(it, name)
		s.add(it, contentFault(contents[i]))
		if waiters > 1 {
			s.add(it, fault{"shared-cursor", report.High,
				human.Count(waiters, "waiter") + " share it and the last to write wins, so a later wait may miss or repeat messages",
				"stop all but one waiter, or give each its own role"})
		}
		s.add(it, modeFault(it.File))
		// Tokens have no order, so drift shows only as different tokens written far apart.
		if j := newest[roleOf(it)]; waiters == 0 && contents[i].token != 0 && contents[i].token != contents[j].token {
			if lag := items[j].File.ModTime().Sub(it.File.ModTime()); lag > Section.In(s.env.Config).Drift.Duration {
				s.add(it, fault{"cursor-drift", report.Low,
					"it has drifted " + human.Duration(lag) + " behind its role's newest cursor, so the next wait for these types wakes on old messages",
					"have the role wait for one set of types, or remove this cursor if that wait is over"})
			}
		}
	}
}

// roleOf is a cursor's path without its hash, which one role's cursors share.
func roleOf(it *kind.Item) string { return it.Target[:len(it.Target)-cursorfile.HashDigits] }

func contentFault(c content) fault {
	const (
		fromTip = ", so the agent's next wait starts from the tip, misses what came before, and may stall"
		replace = "store the last message's id with janitor cursor set, or have the senders repeat what the agent waits for"
	)
	switch {
	case c.token != 0 || fsx.Missing(c.err):
		return fault{}
	case c.err == nil:
		return fault{"empty-cursor", report.Medium, "it is empty" + fromTip, replace}
	case errors.Is(c.err, cursorfile.ErrCorrupt):
		return fault{"corrupt-cursor", report.High, c.err.Error() + fromTip, replace}
	case errors.Is(c.err, cursorfile.ErrOversized):
		return fault{"oversized-cursor", report.High, c.err.Error() + fromTip, replace}
	}
	return fault{"unreadable-cursor", report.High, "it cannot be read (" + c.err.Error() + ")" + fromTip, "make it readable: chmod 600"}
}

func modeFault(file fsx.Info) fault {
	const rule, fix = "loose-permissions", "chmod 600 the file"
	switch {
	case file.Perm()&0o022 != 0:
		return fault{rule, report.Medium, "its permissions let other users move it, and so make the agent skip messages", fix}
	case file.Perm()&0o077 != 0:
		return fault{rule, report.Low, "its permissions let other users read the agent's place on the bus", fix}
	}
	return fault{}
}

// add tells of a fault in its cursor's item. The worst fault gives the rule.
func (s *survey) add(it *kind.Item, f fault) {
	switch {
	case f.rule == "":
	case it.Rule == ruleCursor:
		it.Rule, it.Severity, it.Reason, it.Fix = f.rule, f.severity, s.shared(f.reason+"; "+it.Reason), kind.Advice(f.fix)
	default:
		if !it.Severity.AtLeast(f.severity) {
			it.Rule, it.Severity = f.rule, f.severity
		}
		it.Reason, it.Fix = s.shared(it.Reason+"; "+f.reason), kind.Advice(s.shared(it.Fix.Text+"; "+f.fix))
	}
}
