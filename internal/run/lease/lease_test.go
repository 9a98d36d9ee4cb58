package lease

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/report"
)

func TestJudge(t *testing.T) {
	file := filepath.Join(t.TempDir(), "marker")
	if err := os.WriteFile(file, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	info, err := fsx.Lstat(file)
	if err != nil {
		t.Fatal(err)
	}
	const ttl, fresh, stale = 24 * time.Hour, time.Hour, 30 * time.Hour
	owned := func(state proc.State) Marker {
		return Marker{Record: Record{Owner: &proc.Identity{PID: 7}}, OwnerState: state}
	}
	with := func(m Marker, change func(*Marker)) Marker {
		change(&m)
		return m
	}
	lock, release := func(m *Marker) { m.Locked = true }, func(m *Marker) { m.Released = true }
	for name, c := range map[string]struct {
		marker Marker
		age    time.Duration
		want   report.Verdict
		proven bool
	}{
		"locked, though the owner is gone":  {with(owned(proc.Gone), lock), stale, report.Live, true},
		"locked, though released":           {with(with(Marker{}, release), lock), stale, report.Live, true},
		"owner running":                     {owned(proc.Running), stale, report.Live, true},
		"owner running, though released":    {with(owned(proc.Running), release), stale, report.Live, true},
		"released":                          {with(Marker{}, release), 0, report.Dead, false},
		"owner gone":                        {owned(proc.Gone), 0, report.Dead, false},
		"owner elsewhere, fresh heartbeat":  {owned(proc.Elsewhere), fresh, report.Live, false},
		"owner elsewhere, stale heartbeat":  {owned(proc.Elsewhere), stale, report.Dead, false},
		"owner unreadable, fresh heartbeat": {owned(proc.Unreadable), fresh, report.Live, false},
		"owner unreadable, stale heartbeat": {owned(proc.Unreadable), stale, report.Unknown, false},
		"just within the lease":             {Marker{}, ttl - time.Nanosecond, report.Live, false},
		"at the end of the lease":           {Marker{}, ttl, report.Dead, false},
		"heartbeat in the future":           {Marker{}, -100 * stale, report.Live, false},
		"unreadable":                        {Marker{Err: errors.New("no")}, stale, report.Unknown, false},
	} {
		c.marker.Info = info
		if got := Judge(&c.marker, ttl, info.ModTime().Add(c.age)); got.Verdict != c.want || got.Proven != c.proven || got.Reason == "" {
			t.Errorf("%s: got %+v, want %s", name, got, c.want)
		}
	}
	if got := Judge(nil, ttl, time.Now()); got.Verdict != report.Dead {
		t.Errorf("no marker: got %+v", got)
	}
}

func FuzzNames(f *testing.F) {
	for _, seed := range []string{
		"2183-Ab12Cd", "refs/cr/pr1-ABC123", "refs/cr/base007-abcdef", "cross-review-pr7.ABC123",
		"1-ABC123\n", "1-AB-123", "1x1-ABC123", "-ABC123", "refs/cr/pr1-ABC123/x", "cross-review-pr1.foo.ABC123", "１-ABC123",
	} {
		f.Add(seed)
	}
	grammars := []struct {
		exact *regexp.Regexp
		parse func(string) (Key, bool)
	}{
		{regexp.MustCompile(`\A([0-9]+)-([A-Za-z0-9]{6})\z`), ParseKey},
		{regexp.MustCompile(`\Arefs/cr/(?:pr|base)([0-9]+)-([A-Za-z0-9]{6})\z`), KeyOfRef},
		{regexp.MustCompile(`\Across-review-pr([0-9]+)\.([A-Za-z0-9]{6})\z`), KeyOfDiff},
	}
	f.Fuzz(func(t *testing.T, name string) {
		for _, g := range grammars {
			want := g.exact.FindStringSubmatch(name)
			if key, ok := g.parse(name); ok != (want != nil) || ok && key != (Key{want[1], want[2]}) {
				t.Errorf("%q gave %v, %v; %s gives %q", name, key, ok, g.exact, want)
			}
		}
	})
}

func FuzzRecord(f *testing.F) {
	for _, seed := range []string{
		"", "\ufeff\r\n", `{"version":1,"diff":"/t/cross-review-pr1.ABC123"}`, `{"version":1,"diff":"/etc/passwd"}`,
		`{"version":1,"diff":"/t/../cross-review-pr1.ABC123"}`, `{"version":1,"owner":{"pid":-1}}`, `{"version":1,"owner_is_agent":true}`,
	} {
		f.Add([]byte(seed))
	}
	key := Key{"1", "ABC123"}
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := parseRecord(data, key)
		if err != nil && r != (Record{}) {
			t.Errorf("a damaged marker still says %+v", r)
		}
		if r.Diff != "" && r.Diff != filepath.Join("/", filepath.Dir(r.Diff), key.DiffName()) {
			t.Errorf("the marker aims a sweep at %q", r.Diff)
		}
		if r.Owner != nil && r.Owner.PID <= 0 || r.Owner == nil && r.OwnerIsAgent {
			t.Errorf("the owner is %+v", r)
		}
	})
}
