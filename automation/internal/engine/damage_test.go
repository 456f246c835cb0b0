package engine

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/encoding"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
)

const (
	stateKey  = "stacks/berth/a.json"
	olderCopy = "history/berth/a/a-1.checkpoint.json"
	newerCopy = "history/berth/a/a-2.checkpoint.json"
)

// sessionOn returns a session on stack a in a directory with some files, and the directory of those.
func sessionOn(t *testing.T, files map[string]string) (*Session, string) {
	t.Helper()
	backend := t.TempDir()
	dir := filepath.Join(backend, ".pulumi")
	for key, text := range files {
		path := filepath.Join(dir, key)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return &Session{engine: &Engine{StateURL: "file://" + backend, PassphraseFile: filepath.Join(backend, "passphrase")}, stack: "a"}, dir
}

// writtenIn is a whole state that a run wrote in a year.
func writtenIn(year int) string {
	return fmt.Sprintf(`{"version": 3, "checkpoint": {"stack": "organization/berth/a", "latest": {"manifest": {"time": "%d-01-01T00:00:00Z"},
		"resources": [{"urn": "urn:pulumi:a::berth::pulumi:pulumi:Stack::berth-a", "type": "pulumi:pulumi:Stack", "inputs": {"name": "a"}}]}}}`, year)
}

func wantUnreadable(t *testing.T, s *Session, parts ...string) {
	t.Helper()
	state, err := s.Load()
	failure, ok := errors.AsType[*cloud.Failure](err)
	if state != nil || !ok || failure.Code != status.ReasonStateUnreadable {
		t.Fatalf("want no state and %s, have %+v and %v", status.ReasonStateUnreadable, state, err)
	}
	for _, part := range parts {
		if !strings.Contains(failure.Message, part) {
			t.Errorf("%q is missing from %q", part, failure.Message)
		}
	}
}

func TestLoadRefusesWhatIsNotAWholeState(t *testing.T) {
	t.Parallel()
	whole := writtenIn(2030)
	with := func(old, text string) string { return strings.Replace(whole, old, text, 1) }
	for name, tc := range map[string]struct{ text, cause string }{
		"empty":            {"", "the file is empty"},
		"truncated":        {whole[:len(whole)/2], "unexpected end of JSON input"},
		"zeroed":           {strings.Repeat("\x00", 99), "invalid character"},
		"written twice":    {whole + whole, "after top-level value"},
		"an empty object":  {"{}", "has no version"},
		"null":             {"null", "has no version"},
		"an export":        {`{"version": 3, "deployment": {}}`, "names no stack"},
		"of another shape": {with(`"resources": [`, `"resources": [1, `), "cannot unmarshal number"},
		"with a bad URN":   {with("urn:pulumi:", ""), "a resource has the URN"},
		"lacking a parent": {with(`"type"`, `"parent": "urn:pulumi:a::berth::x:y:Z::gone", "type"`), "which the state lacks"},
		"of a new version": {with(`"version": 3`, `"version": 5`), "it has version 5, and this berth knows 3 and 4); use the berth or Pulumi release that wrote it"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, dir := sessionOn(t, map[string]string{stateKey: tc.text})
			wantUnreadable(t, s, tc.cause, "it has no good copy. Restore "+filepath.Join(dir, stateKey)+" from a backup")
		})
	}
}

func TestDamageNamesTheNewestGoodCopy(t *testing.T) {
	t.Parallel()
	const backup = stateKey + ".bak"
	for name, tc := range map[string]struct{ backup, newer, want string }{
		"after a run, the backup lacks its last write": {writtenIn(2031), writtenIn(2032), newerCopy},
		"after a killed run, the backup is ahead":      {writtenIn(2033), writtenIn(2032), backup},
		"after an edit, the backup has the same time":  {writtenIn(2032), writtenIn(2032), backup},
		"torn copies are passed over":                  {"", "{", olderCopy},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, dir := sessionOn(t, map[string]string{stateKey: "{", backup: tc.backup, olderCopy: writtenIn(2030), newerCopy: tc.newer})
			wantUnreadable(t, s, fmt.Sprintf("run `cp %s %s`, then apply the spec again", filepath.Join(dir, tc.want), filepath.Join(dir, stateKey)))
		})
	}
}

func TestLoadReadsACompressedState(t *testing.T) {
	t.Parallel()
	var document any
	err := encoding.JSON.Unmarshal([]byte(writtenIn(2030)), &document)
	packed, packErr := encoding.Gzip(encoding.JSON).Marshal(document)
	s, _ := sessionOn(t, map[string]string{stateKey + ".gz": string(packed)})
	state, loadErr := s.Load()
	if err := errors.Join(err, packErr, loadErr); err != nil || state.Written().Year() != 2030 || state.Input("pulumi:pulumi:Stack", "name") != "a" {
		t.Fatalf("have %+v and %v", state, err)
	}
	s, _ = sessionOn(t, map[string]string{stateKey + ".gz": string(packed[:len(packed)/2])})
	wantUnreadable(t, s, "unexpected EOF")
}

func TestNothingRunsOnceThePassphraseFileHasChanged(t *testing.T) {
	t.Parallel()
	s, _ := sessionOn(t, nil)
	s.engine.Passphrase = "right"
	if err := os.WriteFile(s.engine.PassphraseFile, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	result := s.Run(t.Context(), Request{Action: Up})
	if len(result.Failures) != 1 || !strings.Contains(result.Failures[0].Message, "no longer holds the passphrase") {
		t.Errorf("have %+v", result)
	}
}
