package registry

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
)

// keyed is a row with n keys, which is both YAML and JSON.
func keyed(n int) string {
	var row strings.Builder
	for i := 1; i < n; i++ {
		fmt.Fprintf(&row, `"k%d": 1, `, i)
	}
	return "{" + row.String() + `"name": "a"}`
}

func TestLimits(t *testing.T) {
	list := func(n int, row string) string { return "[" + strings.Repeat(row+",", n-1) + row + "]" }
	deep := `{"name": "a", "x": ` + strings.Repeat("[", 200) + strings.Repeat("]", 200) + "}"
	inState := func(rows string) string {
		return `CREATE TABLE state (id INTEGER PRIMARY KEY, data TEXT); INSERT INTO state VALUES (1, '{"tmux_sessions": ` + rows + `}');`
	}
	for _, c := range []struct{ yaml, sql, want string }{
		{yaml: "tmux_sessions: " + list(1, keyed(maxKeys+1)), want: "500 keys"},
		{yaml: "tmux_sessions: " + list(1, deep), want: "100 levels"},
		{yaml: "tmux_sessions: &a [*a]", want: "100 levels"},
		{yaml: "tmux_sessions: " + list(maxRows+1, "{name: a}"), want: "20000 rows"},
		{yaml: "tmux_sessions:\n" + strings.Repeat("-\n", maxValues), want: "500000 separators"},
		{yaml: "row: &r " + keyed(maxKeys) + "\ntmux_sessions: " + list(1000, "*r"), want: "500000 values"},
		{yaml: "row: &r {name: " + strings.Repeat("a", 1<<20) + "}\ntmux_sessions: " + list(20, "*r"), want: "16777216 bytes"},
		{sql: inState(list(1, keyed(maxKeys+1))), want: "500 keys"},
		{sql: inState(list(maxValues, "1")), want: "500000 values"},
		{sql: "CREATE TABLE sessions (data); INSERT INTO sessions VALUES ('" + deep + "')", want: "100 levels"},
		{sql: "CREATE TABLE sessions (data); INSERT INTO sessions VALUES (zeroblob(17000000))", want: "16777216 bytes"},
	} {
		path, db := place(t, c.yaml)
		if c.sql != "" {
			create(t, db, c.sql)
		}
		if _, err := read(t, path); err == nil || !strings.Contains(err.Error(), "the limit is "+c.want) {
			t.Errorf("%.60s: got %.200v, want %q", c.yaml+c.sql, err, c.want)
		}
	}

	path, _ := place(t, "tmux_sessions: "+list(2, keyed(maxKeys)))
	expect(t, path, Row{Name: "a"}, Row{Name: "a"})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Read(ctx, path, DefaultFields()); !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupted read gave %v", err)
	}
}
