//go:build emulated

package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"net/url"
	"os"
	"strings"
	"testing"
)

func TestPostgreSQL(t *testing.T) {
	t.Parallel()
	location := os.Getenv("TEST_POSTGRES_URL")
	server, err := url.Parse(location)
	if err != nil || !IsPostgres(location) {
		t.Fatal("set TEST_POSTGRES_URL to the postgres:// URL of a server on which the tests may make databases")
	}
	admin, err := sql.Open("pgx", location)
	must(t, err)
	t.Cleanup(func() { must(t, admin.Close()) })
	conform(t, func(t *testing.T) string {
		t.Helper()
		name := "berth_test_" + strings.ToLower(rand.Text())
		_, err := admin.ExecContext(t.Context(), "CREATE DATABASE "+name)
		must(t, err)
		t.Cleanup(func() {
			_, err := admin.ExecContext(context.WithoutCancel(t.Context()), "DROP DATABASE "+name+" WITH (FORCE)")
			must(t, err)
		})
		fresh := *server
		fresh.Path = "/" + name
		return fresh.String()
	})
}
