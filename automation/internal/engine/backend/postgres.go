package backend

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// undefinedTable is PostgreSQL's code for a table that does not exist. The CLI makes the table at its first run.
const undefinedTable = "42P01"

// clientParameters are the parameters of a URL that Pulumi or its driver, lib/pq, reads. pgx would send them to the server,
// which refuses them.
var clientParameters = []string{"table", "binary_parameters", "disable_prepared_binary_result", "fallback_application_name", "load_balance_hosts"}

// postgres is a postgres:// backend: a table with a row for each file.
type postgres struct {
	conn *pgx.Conn
	// table is the operator's own choice, and goes into SQL as Pulumi puts it there.
	table string
	// prefix begins every key. Pulumi files everything under the database's name.
	prefix string
}

// postgresFile is the JSON in a row.
type postgresFile struct {
	Data []byte `json:"data"`
}

func openPostgres(ctx context.Context, location *url.URL) (Files, error) {
	query := location.Query()
	p := &postgres{table: cmp.Or(query.Get("table"), "pulumi_state"), prefix: prefixOf(location)}
	for _, name := range clientParameters {
		query.Del(name)
	}
	location.RawQuery = query.Encode()
	config, err := pgx.ParseConfig(location.String())
	if err != nil {
		return nil, errors.New("--state is not a PostgreSQL URL") // The parser's error could repeat a password.
	}
	// A connection serves a few queries, so prepared statements gain nothing, and a pooler may not carry them.
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	p.conn, err = pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	return p, nil
}

// prefixOf is what begins every key, in a backend whose URL's path is part of its keys.
func prefixOf(location *url.URL) string {
	return path.Join(strings.TrimLeft(location.Path, "/"), root) + "/"
}

func isUndefinedTable(err error) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.Code == undefinedTable
}

func (p *postgres) List(ctx context.Context, dir string) ([]string, error) {
	// CollectRows returns the query's error too.
	rows, _ := p.conn.Query(ctx, `SELECT key FROM `+p.table+` WHERE starts_with(key, $1)`, p.prefix+dir+"/")
	stored, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if isUndefinedTable(err) {
		return nil, nil
	}
	var keys []string
	for _, name := range stored {
		key := strings.TrimPrefix(name, p.prefix)
		if path.Dir(key) == dir {
			keys = append(keys, key)
		}
	}
	return keys, err
}

func (p *postgres) Read(ctx context.Context, key string) ([]byte, error) {
	var text string
	err := p.conn.QueryRow(ctx, `SELECT data::text FROM `+p.table+` WHERE key = $1`, p.prefix+key).Scan(&text)
	if errors.Is(err, pgx.ErrNoRows) || isUndefinedTable(err) {
		return nil, fmt.Errorf("%s: %w", p.Locate(key), fs.ErrNotExist)
	}
	if err != nil {
		return nil, err
	}
	var file postgresFile
	if json.Unmarshal([]byte(text), &file) != nil {
		return []byte{}, nil //nolint:nilerr // The row exists and holds nothing usable, as a torn file would.
	}
	return file.Data, nil
}

func (p *postgres) Write(ctx context.Context, key string, data []byte) error {
	row, err := json.Marshal(postgresFile{Data: data})
	if err != nil {
		return fmt.Errorf("encoding the row: %w", err)
	}
	_, err = p.conn.Exec(ctx, `INSERT INTO `+p.table+` (key, data) VALUES ($1, $2)
		ON CONFLICT (key) DO UPDATE SET data = excluded.data, updated_at = now()`, p.prefix+key, string(row))
	return err
}

func (p *postgres) Delete(ctx context.Context, key string) error {
	_, err := p.conn.Exec(ctx, `DELETE FROM `+p.table+` WHERE key = $1`, p.prefix+key)
	return err
}

func (p *postgres) Locate(key string) string {
	return fmt.Sprintf("the row %s%s of the table %s", p.prefix, key, p.table)
}

func (p *postgres) CopyAdvice(from, to string) string {
	return fmt.Sprintf("run `UPDATE %[1]s SET data = (SELECT data FROM %[1]s WHERE key = '%[2]s') WHERE key = '%[3]s'` in the state's database",
		p.table, p.prefix+from, p.prefix+to)
}

func (p *postgres) Close() error { return p.conn.Close(context.Background()) }
