package registry

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"github.com/janitor/janitor/internal/sys/fsx"
)

const sample = `# the sessions
tmux_sessions:
  - &first
    name: a-creator-claude
    status: running
    tmux_server: agents
    pane: {pid: 7, cwd: /work/a}
  - <<: *first
    name: 007
    status: Terminated
    tmux_server: null
    pane:
`

var sampleRows = []Row{{"a-creator-claude", "running", "agents", "/work/a"}, {"007", "terminated", "", ""}}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// place writes the YAML in a directory whose name means something in a URI.
func place(t *testing.T, yaml string) (path, db string) {
	dir := filepath.Join(t.TempDir(), "a ?#%20")
	must(t, os.Mkdir(dir, 0o755))
	must(t, os.WriteFile(dir+"/r.yaml", []byte(yaml), 0o644))
	return dir + "/r.yaml", dir + "/r.db"
}

func create(t *testing.T, path, sql string) *sqlite3.Conn {
	db, err := sqlite3.Open(path)
	must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	must(t, db.Exec("PRAGMA synchronous = OFF;"+sql))
	return db
}

func read(t *testing.T, path string) (Registry, error) {
	return Read(t.Context(), path, DefaultFields())
}

func expect(t *testing.T, path string, want ...Row) {
	t.Helper()
	if r, err := read(t, path); err != nil || !slices.Equal(r.Rows, want) {
		t.Errorf("got %+v (%v), want %+v", r.Rows, err, want)
	}
}

func TestYAML(t *testing.T) {
	for _, text := range []string{sample, "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n\r\n"), "---\nother: 1\n---\n" + sample} {
		path, _ := place(t, text)
		expect(t, path, sampleRows...)
	}
	for _, text := range []string{"", "tmux_sessions:", "tmux_sessions: []"} {
		path, _ := place(t, text)
		expect(t, path)
	}
}

func TestAbsent(t *testing.T) {
	file, _ := place(t, sample)
	for _, path := range []string{file + ".not.yaml", file + "/r.yaml"} {
		if r, err := read(t, path); r.File != "" || err != nil {
			t.Errorf("got %+v (%v)", r, err)
		}
	}
}

func TestCorruptYAML(t *testing.T) {
	for text, complaint := range map[string]string{
		"tmux_sessions: [":                       "line 1",
		"garbage":                                "a mapping with one list",
		"tmux_sessions: {a: b}":                  "a mapping with one list",
		"tmux_sessions: [a]":                     "row 1",
		"tmux_sessions: [{name: a}, {id: b}]":    "row 2: it has no field name",
		"tmux_sessions: [{name: a, status: []}]": "field status: expected text",
		"tmux_sessions: [{name: a, name: b}]":    "already defined",
	} {
		path, _ := place(t, text)
		if r, err := read(t, path); err == nil || !strings.Contains(err.Error(), complaint) || r.Rows != nil || r.File != path {
			t.Errorf("%q gives %+v (%v), want %q", text, r, err, complaint)
		}
	}
}

const (
	state    = `CREATE TABLE state (id INTEGER PRIMARY KEY, data TEXT); INSERT INTO state VALUES (1, '{"tmux_sessions": [{"name": "doc", "status": "running", "pane": null}]}');`
	sessions = `CREATE TABLE sessions (data JSON); INSERT INTO sessions VALUES ('{"name": 7, "status": "running", "pane": {"cwd": "/\ud83d\ude00"}}');`
	wal      = `PRAGMA journal_mode = WAL;`
)

var sessionsRow = Row{"7", "running", "", "/😀"}

func TestDatabaseOverrides(t *testing.T) {
	path, file := place(t, sample)
	db := create(t, file, state)
	expect(t, path, Row{Name: "doc", Status: "running"})
	must(t, db.Exec(sessions))
	expect(t, path, sessionsRow)
	must(t, db.Exec("DELETE FROM sessions"))
	expect(t, path)
}

func TestReadingLeavesNoTrace(t *testing.T) {
	path, file := place(t, sample)
	must(t, create(t, file, wal+sessions).Close())
	before, err := fsx.Lstat(file)
	must(t, err)
	expect(t, path, sessionsRow)
	names, err := fsx.Names(filepath.Dir(file))
	if after, _ := fsx.Lstat(file); err != nil || len(names) != 2 || after != before {
		t.Errorf("the directory now has %v (%v)", names, err)
	}
}

func TestReadsWhileTheOwnerWrites(t *testing.T) {
	for _, mode := range []string{"", wal} {
		path, file := place(t, sample)
		db := create(t, file, mode+sessions+"BEGIN IMMEDIATE; DELETE FROM sessions")
		expect(t, path, sessionsRow)
		must(t, db.Exec("COMMIT"))
		expect(t, path)
	}
}

func TestCorruptDatabaseIsNotAbsent(t *testing.T) {
	for i, sql := range []string{
		"",
		"CREATE TABLE state (id, data)",
		"CREATE TABLE state (id, data); INSERT INTO state VALUES (1, '{')",
		state + "CREATE TABLE sessions (other)",
		sessions + "INSERT INTO sessions VALUES ('[1]')",
		sessions + "INSERT INTO sessions VALUES (NULL)",
		"CREATE VIEW sessions AS WITH RECURSIVE n(data) AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT * FROM n",
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			path, file := place(t, sample)
			create(t, file, sql)
			if r, err := read(t, path); err == nil || r.Rows != nil || r.File != file {
				t.Errorf("%q gives %+v (%v)", sql, r, err)
			}
		})
	}
}

func TestSideFilesMayNotLeadElsewhere(t *testing.T) {
	path, file := place(t, sample)
	must(t, create(t, file, wal+sessions).Close())
	must(t, os.WriteFile(file+"-wal", nil, 0o644))
	must(t, os.Symlink(path, file+"-shm"))
	_, err := read(t, path)
	if text, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), "symlink") || string(text) != sample {
		t.Errorf("got %v, and the link's target holds %.40q", err, text)
	}
}

func FuzzRows(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte(`{"name": "a", "status": "running", "pane": {"cwd": 1}}`))
	f.Add([]byte("tmux_sessions: &a [*a, {<<: *a}]"))
	fields := DefaultFields()
	f.Fuzz(func(t *testing.T, data []byte) {
		fromYAML, _ := parseYAML(data)
		fromJSON := []record{func(path []string) (string, error) { return jsonField(data, path) }}
		for _, records := range [][]record{fromYAML, fromJSON} {
			rows, err := rowsOf(t.Context(), records, fields)
			if err != nil && rows != nil || slices.ContainsFunc(rows, func(r Row) bool { return r.Name == "" }) {
				t.Errorf("got %+v (%v)", rows, err)
			}
		}
	})
}
