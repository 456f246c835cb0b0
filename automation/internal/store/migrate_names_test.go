package store

import (
	"encoding/json"
	"io/fs"
	"strings"

	"github.com/pressly/goose/v3"
)

func abridgesEarlierMessages(f *fixture) {
	ctx := f.t.Context()
	old := &Store{postgres: IsPostgres(f.location)}
	must(f.t, old.connect(f.location))
	dialect := goose.DialectSQLite3
	if old.postgres {
		dialect = goose.DialectPostgres
	}
	files, err := fs.Sub(migrations, "migrations")
	must(f.t, err)
	provider, err := goose.NewProvider(dialect, old.writes, files)
	must(f.t, err)
	_, err = provider.UpTo(ctx, 4)
	must(f.t, err)

	// MESSAGE stands for a message, and KEPT for the place of its full text.
	const (
		full       = `"provider p is borrowed by cluster secret-1 and secret-2; role r belongs to cluster secret-3; move it"`
		abridged   = `"provider p is borrowed by another cluster; role r belongs to another cluster; move it"`
		conditions = `"conditions":[{"type":"Ready","message":MESSAGE},{"type":"Stalled","message":"nobody needs to act"}]`
		operation  = `{"id":"1","error":{"code":"InUse","message":MESSAGE},` + conditions + ` KEPT}`
	)
	tables := []struct{ name, values, doc string }{
		{"clusters", `'a', false, NULL, false, 0, $1, ''`, `{"name":"a","unknown":9007199254740993,"spec":{"tags":{"message":"belongs to cluster mine"}},` +
			`"status":{` + conditions + `},"failures":[{"code":"InUse","message":MESSAGE,"detail":MESSAGE KEPT}],"live":[` + operation + `],` +
			`"platform":{"failure":{"message":MESSAGE KEPT}},"proposal":{` + conditions + `}}`},
		{"operations", `'1', 'a', 1, $1`, operation},
		{"events", `'1', 1, $1`, `{"id":1,"type":"error","message":MESSAGE}`},
		{"rollouts", `'r', true, $1`, `{}`},
		{"members", `'r', 'a', 'failed', 0, $1`, `{"cluster":"a","message":MESSAGE}`},
	}
	for _, table := range tables {
		_, err := old.writes.ExecContext(ctx, `INSERT INTO `+table.name+` VALUES (`+table.values+`)`, strings.NewReplacer("MESSAGE", full, " KEPT", "").Replace(table.doc))
		must(f.t, err)
	}
	must(f.t, old.Close())

	s := f.open()
	decode := func(doc string) (value any) {
		decoder := json.NewDecoder(strings.NewReader(doc))
		decoder.UseNumber()
		must(f.t, decoder.Decode(&value))
		return value
	}
	for _, table := range tables {
		docs, err := column(ctx, s.reads, `SELECT doc FROM `+table.name)
		must(f.t, err)
		f.equal(decode(strings.NewReplacer("MESSAGE", abridged, " KEPT", `,"unabridged":`+full).Replace(table.doc)), decode(docs[0]), nil)
	}
}
