package stacks_test

import (
	"fmt"
	"testing"

	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/cloud"
)

// The policy tags whatever has a Tags argument, so a kind that wrongly has no TagLimit shows up too.
func TestTagsReachEveryResourceThatTakesThem(t *testing.T) {
	t.Parallel()
	for name, s := range declareAll(t, map[string]string{"fleet": "one"}) {
		for _, r := range s.resources {
			got, tagged := r.inputs["tags"].(map[string]any)
			if takes := cloud.KindOf(r.typ).TagLimit > 0; tagged != takes {
				t.Errorf("%s: %s has the tags %v, but its kind takes %d", name, r.name, got, cloud.KindOf(r.typ).TagLimit)
			}
			for key, want := range tags.Merge(s.Tags, map[string]string{"fleet": "one", "berth-uid": "uid", "berth-resource": r.name}) {
				if tagged && got[key] != want {
					t.Errorf("%s: %s has %s=%v, want %s", name, r.name, key, got[key], want)
				}
			}
		}
	}
}

func TestTheLargestTagSetCrowdsOutOnlyUserTagsOnZones(t *testing.T) {
	t.Parallel()
	largest := map[string]string{"team": "x", "cost-center": "x"} // The examples' own keys count too.
	for i := 0; len(largest) < tags.AWSUserLimit; i++ {
		largest[fmt.Sprint("a", i)] = "x"
	}
	for name, s := range declareAll(t, largest) {
		for _, r := range s.resources {
			got, tagged := r.inputs["tags"].(map[string]any)
			if !tagged {
				continue
			}
			if len(got) > cloud.KindOf(r.typ).TagLimit || got["berth-uid"] != "uid" || (got["team"] == nil) != (cloud.KindOf(r.typ).TagLimit < tags.AWSLimit) {
				t.Errorf("%s: %s has %d tags: %v", name, r.name, len(got), got)
			}
		}
	}
}

func TestNoUserTagOverridesAPrincipalTag(t *testing.T) {
	t.Parallel()
	for _, r := range declareAll(t, map[string]string{"hub_cluster_name": "forged", "Managed_Cluster_Name": "forged"})["aws-hub"].resources {
		if r.name == cloud.TrustName.Role(cloud.ManagedRoleKey) {
			if got, _ := r.inputs["tags"].(map[string]any); got["hub_cluster_name"] != "hub" || got["managed_cluster_name"] != "spoke" || got["Managed_Cluster_Name"] != nil {
				t.Errorf("got %v", got)
			}
			return
		}
	}
	t.Error("the managed role was not declared")
}
