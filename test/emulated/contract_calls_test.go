//go:build emulated

package emulated

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil/rpcerror"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/structpb"

	h "github.com/berth-infra/berth/test/harness"
)

// This file makes the contract's calls as the engine would, and puts the answers in one form.

type values = map[string]any

// outcome is how a call ended. One that is not listed here is the provider's own message.
type outcome string

const (
	succeeded       outcome = "succeeded"
	denied          outcome = "denied, with no state"
	deniedWithState outcome = "denied, with an ID and a state"
	gone            outcome = "gone"
	unchanged       outcome = "no change"
	noHost          outcome = "the URL has no host"
)

// changes is a diff of some paths. A replacement, and a change within a map, has its kind before the path.
func changes(paths ...string) outcome {
	return outcome("changes: " + strings.Join(slices.Sorted(slices.Values(paths)), ", "))
}

// compared are the properties that all three parties have.
var compared = []string{"name", "assumeRolePolicy", "role", "url", "clientIdLists", "thumbprintLists", "tags", "tagsAll"}

// comparableValues keeps the compared properties. An empty value counts as absent, and the bridge's notes are dropped.
func comparableValues(all values) values {
	kept := values{}
	for _, name := range compared {
		value := all[name]
		if object, ok := value.(values); ok {
			delete(object, "__defaults")
		}
		if !slices.Contains([]string{"<nil>", "", "[]", "map[]"}, fmt.Sprint(value)) {
			kept[name] = value
		}
	}
	return kept
}

// reply is a provider's answer to one call.
type reply struct {
	t       *testing.T
	outcome outcome
	state   values
}

func (r reply) is(want outcome, state values) {
	r.t.Helper()
	if r.outcome != want {
		r.t.Errorf("got %q; want %q", r.outcome, want)
	} else if diff := cmp.Diff(comparableValues(state), comparableValues(r.state)); diff != "" {
		r.t.Errorf("the state differs, -want +got:\n%s", diff)
	}
}

// managed is one resource, with what the engine would store of it.
type managed struct {
	t               *testing.T
	provider        rpc.ResourceProviderClient
	urn, id         string
	inputs, outputs values
}

func (p *party) manage(t *testing.T, typ string) *managed {
	return &managed{t: t, provider: p.provider, urn: "urn:pulumi:contract::berth::" + typ + "::r"}
}

func (m *managed) wire(v values) *structpb.Struct { return h.Must(structpb.NewStruct(v))(m.t) }

func (m *managed) hasInputs(want values) {
	m.t.Helper()
	got := comparableValues(m.inputs)
	delete(got, "tagsAll") // Whether it is an input depends on the plugin, not on the bridge.
	if diff := cmp.Diff(comparableValues(want), got); diff != "" {
		m.t.Errorf("the inputs differ, -want +got:\n%s", diff)
	}
}

func (m *managed) check(inputs values) reply {
	response := h.Must(m.provider.Check(m.t.Context(), &rpc.CheckRequest{Urn: m.urn, News: m.wire(comparableValues(inputs))}))(m.t)
	switch failures := response.GetFailures(); {
	case len(failures) == 0:
		return reply{t: m.t, outcome: succeeded, state: response.GetInputs().AsMap()}
	case strings.Contains(failures[0].GetReason(), `expected "url" to have a host`):
		return reply{t: m.t, outcome: noHost}
	default:
		return reply{t: m.t, outcome: outcome(fmt.Sprint(failures))}
	}
}

// checked is the inputs as Check returns them.
func (m *managed) checked(inputs values) values {
	m.t.Helper()
	answer := m.check(inputs)
	h.Equal(m.t, "the check", answer.outcome, succeeded)
	return answer.state
}

// written stores the result of a create or an update.
func (m *managed) written(id string, state *structpb.Struct, err error) reply {
	result := succeeded
	if err != nil {
		result = m.failed(err).outcome
		for _, detail := range rpcerror.Convert(err).Details() {
			if partial, ok := detail.(*rpc.ErrorResourceInitFailed); ok && result == denied && partial.GetId() != "" {
				result, id, state = deniedWithState, partial.GetId(), partial.GetProperties()
			}
		}
	}
	if state != nil {
		m.id = id
		m.outputs = state.AsMap()
	}
	return reply{t: m.t, outcome: result, state: state.AsMap()}
}

func (m *managed) failed(err error) reply {
	if strings.Contains(err.Error(), "api error AccessDenied:") {
		return reply{t: m.t, outcome: denied}
	}
	return reply{t: m.t, outcome: outcome(err.Error())}
}

func (m *managed) create(inputs values) reply {
	m.inputs = m.checked(inputs)
	response, err := m.provider.Create(m.t.Context(), &rpc.CreateRequest{Urn: m.urn, Properties: m.wire(m.inputs)})
	return m.written(response.GetId(), response.GetProperties(), err)
}

func (m *managed) update(inputs values, ignored ...string) reply {
	request := &rpc.UpdateRequest{
		Urn: m.urn, Id: m.id, Olds: m.wire(m.outputs), OldInputs: m.wire(m.inputs), News: m.wire(m.checked(inputs)), IgnoreChanges: ignored,
	}
	m.inputs = request.GetNews().AsMap()
	response, err := m.provider.Update(m.t.Context(), request)
	return m.written(m.id, response.GetProperties(), err)
}

func (m *managed) diff(inputs values, ignored ...string) reply {
	response, err := m.provider.Diff(m.t.Context(), &rpc.DiffRequest{
		Urn: m.urn, Id: m.id, Olds: m.wire(m.outputs), OldInputs: m.wire(m.inputs), News: m.wire(m.checked(inputs)), IgnoreChanges: ignored,
	})
	if err != nil {
		return m.failed(err)
	}
	if response.GetChanges() == rpc.DiffResponse_DIFF_NONE {
		return reply{t: m.t, outcome: unchanged}
	}
	var paths []string
	for text, change := range response.GetDetailedDiff() {
		path := h.Must(resource.ParsePropertyPath(text))(m.t)
		if !slices.Contains(compared, path[0].(string)) {
			continue
		}
		switch kind := change.GetKind().String(); {
		case strings.HasSuffix(kind, "REPLACE"):
			text = "replace " + path.String()
		case len(path) > 1:
			text = strings.ToLower(kind) + " " + path.String()
		}
		paths = append(paths, text)
	}
	return reply{t: m.t, outcome: changes(paths...)}
}

func (m *managed) refresh() reply {
	response, err := m.provider.Read(m.t.Context(), &rpc.ReadRequest{Urn: m.urn, Id: m.id, Properties: m.wire(m.outputs), Inputs: m.wire(m.inputs)})
	if err != nil {
		return m.failed(err)
	}
	if response.GetId() == "" {
		return reply{t: m.t, outcome: gone}
	}
	m.inputs = response.GetInputs().AsMap()
	return m.written(response.GetId(), response.GetProperties(), nil)
}

func (m *managed) delete() reply {
	_, err := m.provider.Delete(m.t.Context(), &rpc.DeleteRequest{Urn: m.urn, Id: m.id, Properties: m.wire(m.outputs), OldInputs: m.wire(m.inputs)})
	return m.written(m.id, nil, err)
}
