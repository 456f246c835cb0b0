package state_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/berth-infra/berth/automation/internal/engine/state"
	"github.com/berth-infra/berth/stacks/spec"
)

func urn(typ, name string) string { return "urn:pulumi:a::berth::" + typ + "::" + name }

// reread writes a state as a checkpoint and parses that.
func reread(t *testing.T, s *state.State) *state.State {
	t.Helper()
	data, err := s.Checkpoint("berth", "a")
	stored, parseErr := state.ParseCheckpoint(data)
	if err := errors.Join(err, parseErr); err != nil {
		t.Fatal(err)
	}
	return stored
}

func TestAListOfResourcesSurvivesACheckpoint(t *testing.T) {
	t.Parallel()
	provider := urn("pulumi:providers:test", "dns")
	read := map[string]any{"read": true}
	s := reread(t, state.New(
		state.Resource{URN: urn("berth:index:Group", "group"), Component: true},
		state.Resource{URN: provider, ID: "p"},
		state.Resource{URN: urn("t:m:T", "a"), ID: "1", Provider: provider, Outputs: read},
		state.Resource{URN: urn("t:m:T", "a"), ID: "0", Replaced: true, Outputs: read},
		state.Resource{URN: urn("t:m:U", "b"), ID: "2", Dependencies: []string{urn("t:m:T", "a")}, Errors: []string{"denied"}, Outputs: read},
		state.Resource{URN: urn("t:m:U", "c"), ID: "3"},
		state.Resource{URN: urn("t:m:U", "d"), Provider: provider, Creating: true},
	))
	nodes := s.Nodes()
	creates := s.Creates()
	if len(nodes) != 4 || len(creates) != 1 || !s.Exists || s.Edited {
		t.Fatalf("have the nodes %+v and the creates %+v in %+v", nodes, creates, s)
	}
	want := []any{spec.ForDNS, true, []string{urn("t:m:T", "a")}, []string{urn("t:m:U", "b")}, []string{urn("t:m:U", "c")}, provider + "::p"}
	got := []any{nodes[0].Provider, nodes[1].Replaced, nodes[2].Dependencies, s.Failed(), s.Unread(), creates[0].Provider}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAnEmptyCheckpointIsAStackWithNothingInIt(t *testing.T) {
	t.Parallel()
	data, err := state.EmptyCheckpoint("berth", "a")
	s, parseErr := state.ParseCheckpoint(data)
	if err := errors.Join(err, parseErr); err != nil {
		t.Fatal(err)
	}
	if string(data) != `{"version":3,"checkpoint":{"stack":"organization/berth/a"}}` || !s.Exists || !s.Stamp().Empty {
		t.Errorf("%s was read as %+v", data, s)
	}
}

func TestRedactStrikesASecretOutOfStoredErrors(t *testing.T) {
	t.Parallel()
	redactor := strings.NewReplacer("hunter2", "[secret]")
	s := state.New(state.Resource{URN: urn("t:m:T", "a"), ID: "1", Errors: []string{"hunter2 was refused"}})
	if !s.Redact(redactor) || !s.Edited {
		t.Fatal("the secret was not found")
	}
	data, err := s.Export()
	if err != nil || !strings.Contains(string(data), `"[secret] was refused"`) {
		t.Errorf("have %s and %v", data, err)
	}
	if stored := reread(t, s); stored.Redact(redactor) || stored.Edited {
		t.Error("a state without the secret was edited")
	}
}
