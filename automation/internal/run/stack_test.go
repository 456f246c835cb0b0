package run_test

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/berth-infra/berth/automation/internal/engine"
	"github.com/berth-infra/berth/automation/internal/engine/state"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	h "github.com/berth-infra/berth/test/harness"
)

// fakeStack is a stack whose runs start no process. It registers the resources of a recorded program with the
// sandbox's providers, one at a time, and keeps their answers in Pulumi's format. Of the spec it reads only the UID
// and the generation, so a mistake in berth's planning cannot make it agree.
//
// Its up creates and updates. An up that would replace or delete fails the test, which belongs in test/e2e.
type fakeStack struct {
	t       *testing.T
	cloud   *sandbox.Cloud
	program []declaration
	// exported is the state as pulumi stack export prints it, or nil if there is no stack.
	exported []byte
	// damage, if set, is the error of reading the state.
	damage error

	// The server dies at the next create of the type crashBefore or crashAfter: before the create has taken effect, or after.
	crashBefore, crashAfter string
	// afterRun, if set, is called at the end of each run.
	afterRun func(engine.Action)
}

// crash is the panic with which a server dies.
type crash struct{}

func (s *fakeStack) deployment() (deployment apitype.DeploymentV3) {
	if s.exported != nil {
		var envelope apitype.UntypedDeployment
		h.OK(s.t, json.Unmarshal(s.exported, &envelope))
		h.OK(s.t, json.Unmarshal(envelope.Deployment, &deployment))
	}
	return deployment
}

func (s *fakeStack) store(deployment apitype.DeploymentV3) {
	envelope := apitype.UntypedDeployment{Version: apitype.DeploymentSchemaVersionCurrent, Deployment: h.Must(json.Marshal(deployment))(s.t)}
	s.exported = h.Must(json.Marshal(envelope))(s.t)
}

// fakeSession is the run.Stack of one attempt on a fakeStack.
type fakeSession struct {
	*fakeStack
	recorder engine.Recorder
	// home is the stack itself while the session is on a copy.
	home *fakeStack
}

func (s *fakeSession) EndCopy() error {
	s.fakeStack = s.home
	return nil
}

func (s *fakeSession) Load() (*state.State, error) {
	switch {
	case s.damage != nil:
		return nil, s.damage
	case s.exported == nil:
		return &state.State{}, nil
	}
	return state.ParseExport(s.exported)
}

func (s *fakeSession) Create() (*state.State, error) {
	s.store(apitype.DeploymentV3{})
	return s.Load()
}

// Save drops the pending operations, as pulumi stack import does.
func (s *fakeSession) Save(edited *state.State) error {
	s.exported = h.Must(edited.Export())(s.t)
	deployment := s.deployment()
	deployment.PendingOperations = nil
	s.store(deployment)
	return nil
}

func (s *fakeSession) Remove() error {
	s.exported = nil
	return nil
}

func (s *fakeSession) Redact(*state.State, *strings.Replacer) error { return nil }

func (s *fakeSession) UseCopy(original *state.State) (*state.State, error) {
	s.home = s.fakeStack
	s.fakeStack = &fakeStack{t: s.t, cloud: s.cloud, program: s.program}
	if !original.Exists {
		return s.Create()
	}
	h.OK(s.t, s.Save(original))
	return s.Load()
}

func (s *fakeSession) Run(ctx context.Context, request engine.Request) engine.Result {
	if ctx.Err() != nil {
		return engine.Result{Stopped: true}
	}
	if len(request.Excludes) > 0 {
		s.t.Fatalf("the fake stack cannot exclude %v", request.Excludes)
	}
	r := &fakeRun{fakeSession: s, Request: request, DeploymentV3: s.deployment()}
	switch request.Action {
	case engine.Refresh:
		r.refresh(ctx)
	case engine.Destroy:
		r.destroy(ctx)
	default:
		r.up(ctx)
	}
	if request.Action != engine.Preview {
		s.store(r.DeploymentV3)
	}
	if s.afterRun != nil {
		s.afterRun(request.Action)
	}
	return r.result
}

// isCloud reports whether a resource exists outside Pulumi.
func isCloud(r apitype.ResourceV3) bool { return r.Custom && !isProvider(r) }

func isProvider(r apitype.ResourceV3) bool { return strings.HasPrefix(string(r.Type), providerPrefix) }

const providerPrefix = "pulumi:providers:"

func indexOf(resources []apitype.ResourceV3, urn resource.URN) int {
	return slices.IndexFunc(resources, func(r apitype.ResourceV3) bool { return r.URN == urn })
}

// providerURN takes the ID off a resource's reference to its provider.
func providerURN(r apitype.ResourceV3) resource.URN {
	return resource.URN(r.Provider[:max(strings.LastIndex(r.Provider, "::"), 0)])
}

// valueAt returns the value at a dotted path, or nil.
func valueAt(value any, path string) any {
	for name := range strings.SplitSeq(path, ".") {
		object, _ := value.(map[string]any)
		value = object[name]
	}
	return value
}
