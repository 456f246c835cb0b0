package lifecycle_test

import (
	"strings"
	"testing"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec"
)

// An up can fail after Pulumi has run to its end, as when an endpoint does not become available.
func TestAnUpThatFailsWithOutputsLeavesThemOutOfTheConfigMap(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.apply(onKubernetes)
	first := f.begin()
	f.finish(first, lifecycle.Outcome{Applied: f.running, Outputs: &spec.Outputs{Name: "published"}})

	f.apply(onKubernetes + ", endpointAccess: Private")
	op := f.begin()
	outcome := failure("AccessDenied")
	outcome.Applied = f.running
	outcome.Outputs = &spec.Outputs{Name: "unproven"}
	objects := f.WantedObjects(outcome.Applied, f.OutputsAfter(op, outcome))
	equal(t, "the wanted kinds", kindsOf(objects), "[ConfigMap]")
	equal(t, "the ConfigMap has the earlier outputs", strings.Contains(objects[0].Data["outputs.json"], `"name":"published"`), true)
}
