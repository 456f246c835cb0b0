package upgrade

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "modernc.org/sqlite" // The SQLite driver.

	h "github.com/berth-infra/berth/test/harness"
)

// sqlite is the default database, a file in the data directory.
type sqlite struct{}

func (sqlite) folder() string { return "sqlite" }

func (sqlite) attach(*h.Berth) {}

func (sqlite) dump(b *h.Berth) string { return dumpSQLite(b.T, filepath.Join(b.DataDir, "berth.db")) }

func (sqlite) load(b *h.Berth, statements string) {
	loadSQLite(b.T, filepath.Join(b.DataDir, "berth.db"), statements)
}

// sandboxFile is the simulated cloud, which is in SQLite whatever the server's database.
func sandboxFile(b *h.Berth) string { return filepath.Join(b.DataDir, "sandbox", "cloud.db") }

// dumpSQLite returns a file's tables and rows, and then its indexes, as SQL.
func dumpSQLite(t *testing.T, path string) string {
	db := h.Must(sql.Open("sqlite", path))(t)
	defer func() { h.OK(t, db.Close()) }()
	statements := column(t, db, `SELECT sql FROM sqlite_schema WHERE type = 'table' AND name <> 'sqlite_sequence'`)
	// SQLite fills sqlite_sequence as the rows go in, so that table is emptied and restored last.
	for _, table := range column(t, db, `SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY name = 'sqlite_sequence', rowid`) {
		if table == "sqlite_sequence" {
			statements = append(statements, "DELETE FROM sqlite_sequence")
		}
		values := column(t, db, `SELECT 'quote("' || name || '")' FROM pragma_table_info(?)`, table)
		query := fmt.Sprintf(`SELECT 'INSERT INTO %s VALUES (' || %s || ')' FROM %[1]s`, table, strings.Join(values, ` || ', ' || `))
		statements = append(statements, column(t, db, query)...)
	}
	statements = append(statements, column(t, db, `SELECT sql FROM sqlite_schema WHERE type <> 'table' AND sql IS NOT NULL`)...)
	return strings.Join(statements, ";\n") + ";\n"
}

// loadSQLite makes a file from a dump. The file is in WAL mode, as berth leaves its own.
func loadSQLite(t *testing.T, path, statements string) {
	h.OK(t, os.MkdirAll(filepath.Dir(path), 0o700))
	db := h.Must(sql.Open("sqlite", path))(t)
	defer func() { h.OK(t, db.Close()) }()
	h.Must(db.ExecContext(t.Context(), "PRAGMA journal_mode = WAL; BEGIN;\n"+statements+"COMMIT;"))(t)
}

func column(t *testing.T, db *sql.DB, query string, args ...any) (values []string) {
	rows := h.Must(db.QueryContext(t.Context(), query, args...))(t)
	defer func() { h.OK(t, rows.Close()) }()
	for rows.Next() {
		var value string
		h.OK(t, rows.Scan(&value))
		values = append(values, value)
	}
	h.OK(t, rows.Err())
	return values
}
