package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// patience bounds the wait for a writer, and the work that a crafted file can cause.
const patience = 5 * time.Second

func readDatabase(ctx context.Context, path string) ([]record, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	// SQLite writes to these even as a reader, so none may lead elsewhere.
	for _, suffix := range []string{"-wal", "-shm", "-journal"} {
		if info, err := fsx.Lstat(path + suffix); err == nil && !info.IsRegular() {
			return nil, fmt.Errorf("%s is %s", path+suffix, info.Oddity())
		}
	}
	before, resting, err := atRest(path)
	if err != nil {
		return nil, err
	}
	if resting {
		// A plain reader would leave a -wal and a -shm file behind. This one takes
		// no lock, so what it reads counts only if no writer came meanwhile.
		records, err := query(ctx, path, "immutable=1")
		if after, still, _ := atRest(path); still && after == before {
			return records, err
		}
	}
	return query(ctx, path, "mode=ro")
}

// atRest reports whether the database is in WAL mode, and no one has it open.
func atRest(path string) (fsx.Info, bool, error) {
	const versionOffset, walVersion = 18, 2
	f, info, err := fsx.OpenRegular(path, os.O_RDONLY)
	if err != nil {
		return info, false, err
	}
	defer f.Close()
	var version [1]byte
	_, _ = f.ReadAt(version[:], versionOffset) // SQLite has the words for a file that is too short.
	return info, version[0] == walVersion && !present(path+"-wal"), nil
}

func query(ctx context.Context, path, options string) ([]record, error) {
	uri := url.URL{Scheme: "file", Path: path, RawQuery: options}
	db, err := sqlite3.OpenFlags(uri.String(), sqlite3.OPEN_READONLY|sqlite3.OPEN_URI)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	db.SetInterrupt(ctx)
	db.Limit(sqlite3.LIMIT_LENGTH, maxBytes)
	if err := errors.Join(db.BusyTimeout(patience), db.Exec("PRAGMA trusted_schema = OFF; BEGIN")); err != nil {
		return nil, err
	}
	// Only tables count: a view is a program.
	tables, err := column(db, "SELECT lower(name) FROM sqlite_schema WHERE type = 'table'")
	if err != nil {
		return nil, err
	}
	var rows []string
	switch {
	case slices.Contains(tables, "sessions"):
		rows, err = column(db, "SELECT data FROM sessions")
	case slices.Contains(tables, "state"):
		rows, err = rowsOfState(db)
	default:
		err = errors.New("it has neither a table state nor a table sessions")
	}
	if err == nil {
		err = fsx.CheckJSON([]byte(strings.Join(rows, ",")), maxValues)
	}
	records := make([]record, len(rows))
	for i, row := range rows {
		records[i] = func(path []string) (string, error) { return jsonField([]byte(row), path) }
	}
	return records, err
}

func rowsOfState(db *sqlite3.Conn) (rows []string, _ error) {
	docs, err := column(db, "SELECT data FROM state WHERE id = 1")
	if err != nil {
		return nil, err
	}
	if err := fsx.CheckJSON([]byte(strings.Join(docs, ",")), maxValues); err != nil {
		return nil, err
	}
	var doc struct {
		Sessions []json.RawMessage `json:"tmux_sessions"`
	}
	if len(docs) != 1 || json.Unmarshal([]byte(docs[0]), &doc) != nil {
		return nil, errors.New("row 1 of its table state is not a JSON object with a list tmux_sessions")
	}
	for _, row := range doc.Sessions {
		rows = append(rows, string(row))
	}
	return rows, nil
}

// column returns the first column of each row of a query.
func column(db *sqlite3.Conn, sql string) (values []string, _ error) {
	stmt, _, err := db.Prepare(sql)
	if err != nil {
		return nil, err
	}
	defer stmt.Close()
	for size := 0; stmt.Step(); {
		values = append(values, stmt.ColumnText(0))
		if size += len(values[len(values)-1]) + 1; size > maxBytes {
			return nil, fsx.TooLarge(maxBytes, "bytes")
		} else if len(values) > maxRows {
			return nil, fsx.TooLarge(maxRows, "rows")
		}
	}
	if errors.Is(stmt.Err(), sqlite3.TOOBIG) {
		return nil, fsx.TooLarge(maxBytes, "bytes")
	}
	return values, stmt.Err()
}

func jsonField(value json.RawMessage, path []string) (text string, _ error) {
	for _, key := range path {
		var fields map[string]json.RawMessage
		if json.Unmarshal(value, &fields) != nil {
			return "", errors.New("expected a JSON object")
		} else if len(fields) > maxKeys {
			return "", fsx.TooLarge(maxKeys, "keys in a mapping")
		}
		if value = fields[key]; value == nil {
			return "", nil
		}
	}
	var number json.Number
	if json.Unmarshal(value, &text) == nil {
		return text, nil
	} else if json.Unmarshal(value, &number) == nil {
		return number.String(), nil
	}
	return "", errors.New("expected text")
}
