package server_test

import (
	"strings"
	"testing"

	"github.com/berth-infra/berth/server"
)

// The file grants access, so berth must not repair it as it repairs a pasted spec.
func TestTheOIDCFileIsTakenAsWritten(t *testing.T) {
	const file = "issuer: https://login.example.com\naudience: berth\ngrants:\n  - claims: {sub: a}\n    role: viewer\n"
	if _, err := server.NewOIDC([]byte(file)); err != nil {
		t.Fatal(err)
	}
	_, err := server.NewOIDC([]byte("```yaml\n" + file + "```\n"))
	if err == nil || !strings.Contains(err.Error(), "neither JSON nor YAML") {
		t.Errorf("a file in a code fence gave the error %v, want a syntax error", err)
	}
}
