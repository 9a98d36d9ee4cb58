package proc

import (
	"os"
	"slices"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
)

func TestSnapshotReadsEachFactLateAndOnce(t *testing.T) {
	t.Parallel()
	s := testenv.New(t)
	look, err := Look()
	s.Must(err)

	path := s.Write("log", "")
	file, err := os.Open(path)
	s.Must(err)
	defer file.Close()
	p := s.Sleeper()
	pid := p.Cmd.Process.Pid
	sees := func(look *Snapshot) (inTable, inUses bool) {
		table, err := look.Table(t.Context())
		s.Must(err)
		uses, err := look.Uses(t.Context())
		s.Must(err)
		_, inTable = table.Get(pid)
		return inTable, slices.ContainsFunc(uses, func(u Use) bool { return u.PID == pid })
	}
	if inTable, inUses := sees(look); !inTable || !inUses {
		t.Errorf("a process that started before the first question: %t in the table, %t in the uses", inTable, inUses)
	}

	p.KillGroup()
	s.Must(file.Close())
	if inTable, inUses := sees(look); !inTable || !inUses {
		t.Errorf("the look was read again: %t in the table, %t in the uses", inTable, inUses)
	}
	if uses, _ := look.Uses(t.Context()); !slices.ContainsFunc(uses, func(u Use) bool { return slices.Contains(u.Files, path) }) {
		t.Error("the open files were read again")
	}
	fresh, err := Look()
	s.Must(err)
	if inTable, inUses := sees(fresh); inTable || inUses {
		t.Errorf("an ended process in a new look: %t in the table, %t in the uses", inTable, inUses)
	}
}
