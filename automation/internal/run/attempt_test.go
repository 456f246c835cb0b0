package run_test

import (
	"context"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/jonboulle/clockwork"

	"github.com/berth-infra/berth/automation/internal/engine/state"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/run"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// memoryRecord is a run.Record without a database.
type memoryRecord struct {
	cluster   *lifecycle.Cluster
	operation *lifecycle.Operation
}

func (r *memoryRecord) Current() lifecycle.Record       { return r.cluster }
func (r *memoryRecord) Operation() *lifecycle.Operation { return r.operation }
func (r *memoryRecord) Context() context.Context        { return context.Background() }

func (r *memoryRecord) Update(change func(lifecycle.Record, *lifecycle.Operation)) error {
	change(r.cluster, r.operation)
	return nil
}

// absentStack is a stack that has not been created. Any call but Load panics.
type absentStack struct{ run.Stack }

func (absentStack) Load() (*state.State, error) { return &state.State{}, nil }

// damagedObjects is a Kubernetes stack whose state cannot be read. Any call but Load panics.
type damagedObjects struct {
	run.Objects
	failure *cloud.Failure
}

func (o damagedObjects) Load() error { return o.failure }

func TestADamagedKubernetesStackStopsAnUpBeforeTheCloudIsTouched(t *testing.T) {
	t.Parallel()
	clock := clockwork.NewFakeClock()
	moment := lifecycle.Moment{Now: clock.Now(), NewID: func() string { return "id" }, Chance: func() float64 { return 0 }}
	cluster := &lifecycle.Cluster{}
	cluster.Name = "a"
	document := document.Read([]byte("{name: a, spec: {aws: {region: us-east-1, account: '111111111111'}}}"))
	if _, err := cluster.Apply(moment, lifecycle.Change{By: "user", Document: document}); err != nil {
		t.Fatal(err)
	}
	damage := cloud.Failure{Code: status.ReasonStateUnreadable, Message: "the file is cut short"}

	// Deps has no cloud, so a call to the cloud would panic.
	outcome := run.Attempt(t.Context(), run.Deps{
		Record:  &memoryRecord{cluster: cluster, operation: cluster.Begin(moment, lifecycle.Policy{})},
		Stack:   absentStack{},
		Objects: damagedObjects{failure: &damage},
		Clock:   clock,
	})

	if diff := cmp.Diff(lifecycle.Outcome{Failures: []cloud.Failure{damage}}, outcome); diff != "" {
		t.Errorf("the outcome differs (-want +got):\n%s", diff)
	}
}
