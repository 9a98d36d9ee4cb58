package dirtree

import (
	"errors"
	"reflect"
	"sync"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
)

// listedParts measures top, and returns what it listed of the directories named "part".
func listedParts(s *testenv.Sandbox) map[string]Entry {
	var mu sync.Mutex
	listed := map[string]Entry{}
	_, err := Measure(s.T.Context(), s.Path("top"), Options{
		Part: func(name string) bool { return name == "part" },
		Listed: func(path string, part Entry) {
			mu.Lock()
			defer mu.Unlock()
			listed[path] = part
		},
	})
	s.Must(err)
	return listed
}

func TestAWalkListsItsOutermostParts(t *testing.T) {
	t.Parallel()
	s := testenv.New(t)
	for _, name := range []string{"other", "a/part/z", "a/part/b", "a/part/part/deep"} {
		s.Write("top/"+name, name)
	}
	part := s.Path("top/a/part")
	want, err := List(t.Context(), part)
	s.Must(err)
	if in := want.Entries; len(in) != 3 || in[0].Name != "b" || in[0].Len() != 8 || !in[1].IsDir() || in[1].Entries[0].Name != "deep" || in[2].Name != "z" {
		t.Errorf("List gave %+v", want)
	}
	if got := listedParts(s); !reflect.DeepEqual(got, map[string]Entry{part: want}) {
		t.Errorf("the walk gave %+v, want only %+v", got, want)
	}
}

// It would look like an empty directory.
func TestAMountIsNotListed(t *testing.T) {
	t.Parallel()
	s := testenv.New(t)
	s.Mount("top/part/mount", "1m")
	if _, err := List(t.Context(), s.Path("top/part")); !errors.Is(err, errMount) {
		t.Errorf("List gave %v", err)
	}
	if got := listedParts(s); len(got) > 0 {
		t.Errorf("the walk gave %+v", got)
	}
}
