package run_test

import (
	"testing"

	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
	"github.com/berth-infra/berth/test/scenarios"
)

// crashIn makes one attempt at applying a program, and demands that the server dies in a create.
func (f *fixture) crashIn(p program) (id string) {
	f.t.Helper()
	id = f.submit(p)
	f.work()
	h.Equal(f.t, "pending creates", len(f.stack.deployment().PendingOperations), 1)
	return id
}

func TestSeveralMarkedResourcesStallTheCluster(t *testing.T) {
	f := start(t)
	f.stack.crashAfter = aws.TypeVPC
	id := f.crashIn(small)
	made := f.cloud.List().Of(aws.TypeVPC).One(t)
	twin := f.cloud.Add(h.Resource{Type: aws.TypeVPC, Properties: h.Properties{"cidrBlock": "10.0.0.0/16", "tags": made.Properties["tags"]}})
	f.fails(id, status.ReasonDuplicateResources)
	h.Contains(t, f.expect(status.Stalled, status.True, status.ReasonDuplicateResources).Message, made.ID, twin.ID)
	f.cloud.Remove(twin)
	f.apply(small)
	h.Equal(t, "the VPC", f.cluster().Outputs.Network.ID, made.ID)
}

func TestClusterDeletedBeforeItRecoveredLeavesNothing(t *testing.T) {
	f := start(t)
	f.stack.crashAfter = aws.TypeNAT
	id := f.crashIn(small)
	f.destroy()
	f.ends(id, status.Superseded)
}

func TestALateCreateOfAKindWithNoMarkIsAStray(t *testing.T) {
	f := start(t)
	f.apply(linked)
	record := f.cloud.List().Of(aws.TypeRecord).One(t)
	f.stack.crashBefore = aws.TypeRecord
	f.crashIn(lateRecord)
	f.apply(linked)

	late := f.cloud.Add(h.Resource{Type: aws.TypeRecord, Properties: h.Properties{
		"zoneId": record.Properties["zoneId"], "name": "late.a.hypershift.local", "type": "CNAME", "ttl": 300, "records": record.Properties["records"],
	}})
	h.Equal(t, "drift", f.firstDrift().ID, late.ID)
	h.Equal(t, "what a repair removes", scenarios.Deleted(f.repair()), []string{late.ID})
}
