// Package spectest makes specs for tests from short texts.
package spectest

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec"
)

// Read makes a cluster named x from the inside of a spec, in us-east-1 unless that begins with aws.
func Read(body string) document.Document {
	if !strings.HasPrefix(body, "aws:") {
		body = OnAWS("") + ", " + body
	}
	return document.Read([]byte("{name: x, spec: {" + body + "}}"))
}

// OnAWS is the block of a cluster in us-east-1, with more fields.
func OnAWS(more string) string {
	return "aws: {region: us-east-1, account: 111111111111, " + more + "}"
}

// Valid is Read for a spec that must have no fault.
func Valid(t *testing.T, body string) spec.Cluster {
	t.Helper()
	doc := Read(body)
	if faults := doc.Check(); len(faults) > 0 {
		t.Fatal(faults)
	}
	return doc.Cluster
}

// WantFields demands faults at exactly some fields, which are given without "spec." and apart by spaces.
func WantFields(t *testing.T, faults spec.Faults, want string) {
	t.Helper()
	var got []string
	for _, fault := range faults {
		got = append(got, strings.TrimPrefix(fault.Field, "spec."))
	}
	if diff := cmp.Diff(strings.Fields(want), got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%v\n%s", faults, diff)
	}
}
