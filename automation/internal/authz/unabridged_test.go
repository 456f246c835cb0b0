package authz

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
)

func TestOnlyACallerWithoutLabelsLearnsOtherClustersNames(t *testing.T) {
	t.Parallel()
	const stored, full = "subnet s is borrowed by another cluster", "subnet s is borrowed by cluster secret"
	conditions := status.Conditions{{Message: stored}, {Message: "nothing is due"}}
	c := &lifecycle.Cluster{Failures: []cloud.Failure{{Message: "nothing is due"}, {Message: stored, Unabridged: full}}}
	c.Status.Conditions = conditions
	op := &lifecycle.Operation{Operation: status.Operation{Error: &status.Error{Message: stored}, Conditions: conditions}, Unabridged: full}
	events := []status.Event{{Message: "destroy failed: " + stored}}

	// The confined caller comes second, and so would see any change to the records themselves.
	for _, tc := range []struct {
		labels map[string]string
		want   string
	}{{nil, full}, {map[string]string{"team": "a"}, stored}} {
		grant := access.Grant{Role: access.Viewer, Labels: tc.labels}
		cluster, operation := ClusterFor(grant, c), OperationFor(grant, op)
		got := []string{
			cluster.Status.Conditions[0].Message, cluster.Status.Conditions[1].Message,
			operation.Error.Message, operation.Conditions[0].Message, EventsFor(grant, op, events)[0].Message,
		}
		if diff := cmp.Diff([]string{tc.want, "nothing is due", tc.want, tc.want, "destroy failed: " + tc.want}, got); diff != "" {
			t.Errorf("with the labels %v:\n%s", tc.labels, diff)
		}
	}
}
