package store

import (
	"bufio"
	"bytes"
	"encoding/json"
	"sync"
	"testing"
)

func TestHistoryIsBounded(t *testing.T) {
	s := OfRepo(t.TempDir())
	sweeps := make([]Summary, historyLength+50)
	for i := range sweeps {
		sweeps[i].Sweep = i + 1
	}
	if err := s.Remember(sweeps...); err != nil {
		t.Fatal(err)
	}
	if history, err := s.History(); err != nil || len(history) != historyLength || s.Highest() != len(sweeps) {
		t.Errorf("%d sweeps up to %d: %v", len(history), s.Highest(), err)
	}
}

func TestSweepNumbersAreHandedOutOnce(t *testing.T) {
	user := Store{t.TempDir(), true}
	var taken sync.Map
	var wg sync.WaitGroup
	for range 16 {
		wg.Go(func() {
			n := user.NextSweep(t.Context(), 100)
			if _, again := taken.LoadOrStore(n, true); again || n <= 100 {
				t.Errorf("got %d", n)
			}
		})
	}
	wg.Wait()
}

func FuzzText(f *testing.F) {
	for _, seed := range []string{"", "plain", "\xff\xfe", "\x00QQ==", "a\nb"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		var back Text
		data, err := json.Marshal(Text(s))
		if err != nil || json.Unmarshal(data, &back) != nil || string(back) != s {
			t.Errorf("%q came back as %q", s, back)
		}
	})
}

func FuzzJournal(f *testing.F) {
	f.Add([]byte("{\"version\":1,\"count\":2}\n{\"slot\":1,\"target\":\"/a\"}\n{\"slot\":2}\n\n{\"spared\":[2]}\n{\"restored\":[1"))
	f.Add([]byte(`{"version":2}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		j, err := parseJournal(bufio.NewReader(bytes.NewReader(data)), true)
		if err == nil && j.Version != formatVersion {
			t.Errorf("version %d was accepted", j.Version)
		}
		for _, e := range j.Entries {
			if e.Slot <= 0 {
				t.Errorf("an entry has no place in the trash: %+v", e)
			}
		}
	})
}
