// Package upgrade tests that today's berth opens what the first release, commit e9a704d, stored.
//
// Each folder in testdata is what that release left when it was killed, with what its API answered just before:
//
//	berth.sql      the database
//	cloud.sql      the sandbox
//	data/          the rest of the data directory, without scratch files and Pulumi's history, backups and attributes
//	answers.jsonl  the API's answers, one route to a line
//	secrets.json   the secrets of the named tokens, which are good for nothing else
//
// Do not edit these files. Two tests make them anew from a binary of that commit, and change only paths,
// addresses and the host's name. In a checkout of e9a704d, run go build -o OLD ./cmd/berth. Then run, with OLD as an
// absolute path:
//
//	go test ./test/upgrade -run TestRecordSQLite -record OLD
//	bin=$(test/tools/install.sh rig)/postgres
//	PATH=$bin:$PATH test/tools/with-postgres.sh $bin go test -tags emulated ./test/upgrade -run TestRecordPostgreSQL -record OLD
//
// The tests use only the binary and HTTP, so they hold however the records are laid out inside.
package upgrade

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	h "github.com/berth-infra/berth/test/harness"
)

func TestMain(m *testing.M) { h.Main(m, nil) }

func TestRecordSQLite(t *testing.T) { record(t, sqlite{}) }

// The clusters in the fixtures. A rollout takes the healthy clusters on AWS in the order of their names.
const (
	accepted = "accepted" // Ready, accepted on a hub, and done with the rollout.
	busy     = "busy"     // Ready, and killed in its wave of the rollout.
	hosted   = "hosted"   // Ready, with the hypershift preset and a queued preview.
	azure    = "azure"    // Ready, on Azure.
	failed   = "failed"   // Half made, and waiting to try again.
	stalled  = "stalled"  // Never applied, and waiting for its owner.
	killed   = "killed"   // Killed in a create that took effect and never answered.
	orphaned = "orphaned" // Deleted, except for its VPC.
)

const (
	typeVPC    = "aws:ec2/vpc:Vpc"
	typeSubnet = "aws:ec2/subnet:Subnet"

	// century keeps the fixtures from ageing: no token expires, and no operation is pruned.
	century = "876000h"
)

// database is where a server keeps its records.
type database interface {
	// folder names the database's fixture in testdata.
	folder() string
	// attach gives the server an empty database.
	attach(b *h.Berth)
	// dump returns the server's database as SQL, and load runs that SQL in it.
	dump(b *h.Berth) string
	load(b *h.Berth, statements string)
}

// unopened is a sandbox that only the binary opens. The harness's own would give its file today's schema.
type unopened struct{ h.Cloud }

func (unopened) Flags() []string { return []string{"--sandbox"} }

func (unopened) Env() []string { return nil }

// newServer prepares a server on an empty database, without starting it.
func newServer(t *testing.T, db database, flags ...string) *h.Berth {
	b := h.New(t, func(*testing.T, string) h.Cloud { return unopened{} }, flags...)
	db.attach(b)
	return b
}

// dependOnSources lists berth's source folders. This package imports little of the binary that it runs, so Go would
// otherwise serve a pass from its cache after a change to the store. The cache does track what a test reads.
func dependOnSources(t *testing.T) {
	h.Must(os.Stat(filepath.Join(h.Root(), "go.mod")))(t)
	for _, dir := range []string{"automation", "cmd", "components", "server", "stacks"} {
		h.OK(t, filepath.WalkDir(filepath.Join(h.Root(), dir), func(_ string, _ fs.DirEntry, err error) error { return err }))
	}
}

// sandbox runs a subcommand of berth sandbox, and returns what it printed.
func sandbox(b *h.Berth, args ...string) string {
	b.T.Helper()
	out, code := b.Run("", append([]string{"sandbox"}, args...)...)
	h.Equal(b.T, "the exit code after "+out, code, 0)
	return out
}

// write is a call that changed the sandbox.
type write struct{ Op, Type, ID string }

// writes lists every write since the sandbox was made.
func writes(b *h.Berth) []write {
	b.T.Helper()
	return decode[[]write](b.T, sandbox(b, "calls"))
}

// resources lists what the sandbox holds.
func resources(b *h.Berth) h.Resources {
	b.T.Helper()
	return decode[h.Resources](b.T, sandbox(b, "ls"))
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	h.OK(t, json.Unmarshal([]byte(text), &value))
	return value
}
