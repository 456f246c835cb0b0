package upgrade

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	h "github.com/berth-infra/berth/test/harness"
)

// fixture is a folder in testdata. The package comment lists its files.
type fixture struct {
	t   *testing.T
	dir string
}

// secrets are those of the named tokens. The database has only their digests.
type secrets struct {
	Confined string `json:"confined"`
	Revoked  string `json:"revoked"`
}

func fixtureOf(t *testing.T, db database) fixture {
	return fixture{t: t, dir: filepath.Join("testdata", db.folder())}
}

func (f fixture) read(name string) string {
	return string(h.Must(os.ReadFile(filepath.Join(f.dir, name)))(f.t))
}

// restore gives a server that has not started the fixture's database, sandbox and data directory.
func (f fixture) restore(b *h.Berth, db database) {
	h.OK(f.t, os.CopyFS(b.DataDir, os.DirFS(filepath.Join(f.dir, "data"))))
	loadSQLite(f.t, sandboxFile(b), f.read("cloud.sql"))
	db.load(b, f.read("berth.sql"))
}

func (f fixture) answers() (answers []answer) {
	for line := range strings.Lines(f.read("answers.jsonl")) {
		answers = append(answers, decode[answer](f.t, line))
	}
	return answers
}

func (f fixture) secrets() secrets { return decode[secrets](f.t, f.read("secrets.json")) }

// leftOut matches the files of a data directory that are dumped as SQL, or that berth does well without.
var leftOut = regexp.MustCompile(`^(berth\.db|server\.log|sandbox/|work/|state/\.pulumi/(history|backups)/)|\.(attrs|bak)$`)

// save replaces the fixture with what a dead server has left.
func (f fixture) save(b *h.Berth, db database, answers []answer, tokens secrets) {
	files := map[string]string{
		"berth.sql":    db.dump(b),
		"cloud.sql":    dumpSQLite(f.t, sandboxFile(b)),
		"secrets.json": f.line(tokens),
	}
	for _, a := range answers {
		files["answers.jsonl"] += f.line(a)
	}
	data := os.DirFS(b.DataDir)
	h.OK(f.t, fs.WalkDir(data, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !leftOut.MatchString(path) {
			files["data/"+path] = string(h.Must(fs.ReadFile(data, path))(f.t))
		}
		return err
	}))

	// A lock names its host, and so does the record by which berth knows the lock for its own. Both get the same name.
	host := regexp.MustCompile(`(?i)("host(name)?": ?")` + regexp.QuoteMeta(h.Must(os.Hostname())(f.t)) + `"`)
	address := regexp.MustCompile(`postgres://[^"]*`)
	paths := strings.NewReplacer(b.DataDir, "/var/lib/berth", b.Binary, "/usr/bin/berth", h.Pulumi, "/usr/bin/pulumi")
	h.OK(f.t, os.RemoveAll(f.dir))
	for name, text := range files {
		text = host.ReplaceAllString(text, `${1}old-host"`)
		text = address.ReplaceAllString(text, "postgres://berth@127.0.0.1/berth")
		path := filepath.Join(f.dir, name)
		h.OK(f.t, os.MkdirAll(filepath.Dir(path), 0o755))
		h.OK(f.t, os.WriteFile(path, []byte(paths.Replace(text)), 0o644))
	}
}

func (f fixture) line(value any) string { return string(h.Must(json.Marshal(value))(f.t)) + "\n" }
