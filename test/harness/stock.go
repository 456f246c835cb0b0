package harness

import (
	"database/sql"
	"path/filepath"
	"strings"
)

// Stock restarts a server on SQLite with copies of one cluster's record, named c0, c1 and so on. A quarter of them have
// the label shard=0. The copies have no stacks, so they are only for reading.
func (b *Berth) Stock(original string, count int) {
	t := b.T
	t.Helper()
	b.Kill()
	db := Must(sql.Open("sqlite", filepath.Join(b.DataDir, "berth.db")))(t)
	Must(db.ExecContext(t.Context(), `WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < $1)
		INSERT INTO clusters SELECT 'c' || i, orphaned, due_at, background, enqueued_at,
			json_set(replace(doc, $2, 'c' || i), '$.labels', json_object('shard', CAST(i % 4 AS TEXT))), account, version
		FROM n, clusters WHERE name = $2`, count, original))(t)
	Must(db.ExecContext(t.Context(), `INSERT INTO labels SELECT name, 'shard', substr(name, 2) % 4 FROM clusters WHERE name <> $1`, original))(t)
	OK(t, db.Close())
	b.Restart()
	Eventually(t, "the server has indexed the copies", func() bool {
		return !strings.Contains(b.Raw("GET", "/v1/fleet?limit=1", "").Body, `"unlisted"`)
	})
}
