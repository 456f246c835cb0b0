package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/berth-infra/berth/stacks/aws"
)

// schemaVariable names a file for the provider's schema. If it is set, the relay serves the schema from that file,
// cut down to berth's kinds. Otherwise the provider and the bridge each spend seconds, at every start, on the
// schemas of some two thousand types that berth never declares.
const schemaVariable = "TEST_SHORT_SCHEMA"

// The fields of GetProviderSchema.Response in tfplugin5.proto that hold a schema for each type, and a map's key.
const (
	schemaResources   = 2
	schemaDataSources = 3
	entryKey          = 1
)

// shortSchema returns the schema in a file. If there is no such file yet, it makes the file from the whole schema.
func shortSchema(path string, whole func() ([]byte, error)) ([]byte, error) {
	stored, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return stored, err
	}
	schema, err := whole()
	if err != nil {
		return nil, err
	}
	schema = onlyDeclaredKinds(schema)
	// Other relays may read or write the file at the same time, and must never find half of it.
	draft := fmt.Sprint(path, ".", os.Getpid())
	if err := os.WriteFile(draft, schema, 0o600); err != nil {
		return nil, err
	}
	return schema, os.Rename(draft, path)
}

// onlyDeclaredKinds drops the data sources and the resource types that berth has no kind for. The rest keeps its bytes.
func onlyDeclaredKinds(schema []byte) (short []byte) {
	declared := map[string]bool{}
	for token := range (aws.Cloud{}).Traits().Kinds {
		declared["aws"+strings.ToLower(bridgeName(token))] = true
	}
	for f := range fieldsOf(schema) {
		unused := f.number == schemaDataSources || f.number == schemaResources && !declared[strings.ReplaceAll(keyOf(f.value), "_", "")]
		if !unused {
			short = append(short, f.whole...)
		}
	}
	return short
}

func keyOf(mapEntry []byte) string {
	for f := range fieldsOf(mapEntry) {
		if f.number == entryKey {
			return string(f.value)
		}
	}
	return ""
}
