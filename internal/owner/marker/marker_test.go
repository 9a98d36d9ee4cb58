package marker

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
)

func update(t *testing.T, user store.Store, id string, change func(*Marker)) *Marker {
	t.Helper()
	if err := Update(t.Context(), user, id, func(m *Marker) { m.Agent = "x"; change(m) }); err != nil {
		t.Fatal(err)
	}
	m, err := Read(user, id)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestAMarkerIsBounded(t *testing.T) {
	user := store.Store{Dir: t.TempDir()}
	for length, want := range map[int]int{10: maxEach, 4000: maxEach / 2} {
		m := update(t, user, "../a", func(m *Marker) {
			for i := range 1000 {
				m.Pending = append(m.Pending, Intent{Call: fmt.Sprint(i), Path: store.Text(strings.Repeat("x", length))})
			}
		})
		if len(m.Pending) != want || m.Pending[want-1].Call != "999" {
			t.Errorf("%d intents are left of a length of %d", len(m.Pending), length)
		}
	}
}

func TestTheIdlestMarkersMakeRoom(t *testing.T) {
	user := store.Store{Dir: t.TempDir()}
	dir, _ := Identify(t.TempDir())
	for i := range 5 {
		update(t, user, fmt.Sprint(i), func(m *Marker) {
			if i == 0 {
				m.Add(dir)
			}
		})
		if at := time.Now().Add(time.Duration(i-9) * time.Hour); os.Chtimes(pathOf(user, fmt.Sprint(i)), at, at) != nil {
			t.Fatal("cannot set the time")
		}
	}
	makeRoom(user, 2)
	if all, err := List(user); err != nil || len(all) != 2 || all[0].ID != "4" || all[1].ID != "0" {
		t.Errorf("got %+v, %v", all, err)
	}
}

func TestAMarkerThatBeatIsNotRemoved(t *testing.T) {
	user := store.Store{Dir: t.TempDir()}
	idle, resumed := update(t, user, "idle", func(*Marker) {}), update(t, user, "resumed", func(*Marker) {})
	resumed.Beat = resumed.Beat.Add(-time.Second)
	if err := Remove(t.Context(), user, idle, resumed); err != nil || !fsx.Missing(Beat(user, "idle")) || Beat(user, "resumed") != nil {
		t.Errorf("want only the idle one gone (%v)", err)
	}
}

func TestOnlyADamagedMarkerStartsAnew(t *testing.T) {
	user := store.Store{Dir: t.TempDir()}
	update(t, user, "a", func(*Marker) {})
	for content, want := range map[string]error{"{": nil, `{"version":2}`: fsx.ErrNewer} {
		if err := os.WriteFile(pathOf(user, "a"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := List(user); err == nil {
			t.Errorf("%s was read", content)
		}
		if err := Update(t.Context(), user, "a", func(*Marker) {}); !errors.Is(err, want) {
			t.Errorf("%s gave %v", content, err)
		}
	}
}
