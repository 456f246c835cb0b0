//go:build emulated

package upgrade

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	h "github.com/berth-infra/berth/test/harness"
)

func TestPostgreSQL(t *testing.T) { checkUpgrade(t, &postgres{}) }

func TestRecordPostgreSQL(t *testing.T) { record(t, &postgres{}) }

// postgres is a database of its own on the server at TEST_POSTGRES_URL. The stacks' state stays in the data
// directory, where the fixture can hold it as readable files.
type postgres struct{ url string }

func (*postgres) folder() string { return "postgres" }

func (p *postgres) attach(b *h.Berth) {
	server := os.Getenv("TEST_POSTGRES_URL")
	if server == "" {
		b.T.Fatal("set TEST_POSTGRES_URL to the postgres:// URL of a server on which the tests may make databases")
	}
	name := "upgrade_" + strings.ToLower(rand.Text())
	execute(b.T, server, "CREATE DATABASE "+name)
	b.T.Cleanup(func() {
		b.Kill()
		execute(b.T, server, "DROP DATABASE "+name+" WITH (FORCE)")
	})
	location := h.Must(url.Parse(server))(b.T)
	location.Path = "/" + name
	p.url = location.String()
	b.Flags = append(b.Flags, "--database", p.url)
}

// notSQL matches a dump's blank lines, its comments, and its commands for psql.
var notSQL = regexp.MustCompile(`(?m)^(--.*|\\(un)?restrict .*)?\n`)

func (p *postgres) dump(b *h.Berth) string {
	cmd := exec.CommandContext(b.T.Context(), "pg_dump", "--inserts", "--no-owner", "--no-privileges", p.url)
	cmd.Stderr = os.Stderr
	return notSQL.ReplaceAllString(string(h.Must(cmd.Output())(b.T)), "")
}

func (p *postgres) load(b *h.Berth, statements string) { execute(b.T, p.url, statements) }

func execute(t *testing.T, location, statements string) {
	t.Helper()
	ctx := context.WithoutCancel(t.Context()) // It also runs during cleanup.
	conn := h.Must(pgx.Connect(ctx, location))(t)
	defer func() { h.OK(t, conn.Close(ctx)) }()
	h.Must(conn.Exec(ctx, statements))(t)
}
