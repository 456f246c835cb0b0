package e2e

import (
	"database/sql"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/ibm"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

// edits gives, for each value within some properties, another value. A list counts as one value.
func edits(prefix string, properties map[string]any) map[string][2]any {
	found := map[string][2]any{}
	for key, value := range properties {
		switch value := value.(type) {
		case map[string]any:
			if key != "tags" {
				maps.Copy(found, edits(prefix+key+".", value))
			}
		case []any:
			if len(value) > 0 {
				found[prefix+key] = [2]any{value, value[1:]}
			}
		case string:
			found[prefix+key] = [2]any{value, value + "x"}
		case bool:
			found[prefix+key] = [2]any{value, !value}
		case float64:
			found[prefix+key] = [2]any{value, value + 1}
		}
	}
	return found
}

// unread are the sandbox's properties that the cloud neither shows nor lets change.
var unread = map[string][]string{
	ibm.TypeVPC:        {"addressPrefixManagement"},
	azure.TypeEndpoint: {"connectedTo", "interfaceAddress", "subnet.privateEndpointNetworkPolicies", "subnet.privateLinkServiceNetworkPolicies"},
}

func TestTheSurveyAloneNoticesAChangeToAnyPropertyOfAnyKind(t *testing.T) {
	t.Parallel()
	for _, example := range []string{"aws-private", "azure-private", "azure-aks", "ibm-network"} {
		t.Run(example, func(t *testing.T) {
			b, sim := start(t)
			text := h.Example(t, example)
			doc := document.Read([]byte(text))
			b.Apply(text)
			h.Equal(t, "the drift", b.SettledDrift(doc.Name), nil)

			account := h.Must(sim.Open(t.Context(), cloud.Defaulted(doc.Name, doc.Spec).Accesses()[spec.ForCluster]))(t)
			all, tried := sim.List(), map[string]bool{}
			for _, listed := range h.Must(b.Resources(t.Context(), doc.Name))(t) {
				stored := all.Where(func(r h.Resource) bool {
					return strings.EqualFold(r.ID, listed.ID) && (r.Type == listed.Type || !strings.HasPrefix(r.Type, "aws:"))
				})
				if tried[listed.Type] || !listed.Owned || stored.One(t).Account != account.ID() {
					continue
				}
				tried[listed.Type] = true
				missed := unnoticed(t, sim, account, listed, stored.One(t))
				if want := unread[listed.Type]; !slices.Equal(missed, want) {
					t.Errorf("in a %s, %q go unnoticed; want %q", listed.Type, missed, want)
				}
			}
			if len(tried) < 3 {
				t.Fatalf("only these kinds were tried: %v", tried)
			}
		})
	}
}

// unnoticed changes each property of a resource in turn, and lists those that leave its snapshot as it was.
func unnoticed(t *testing.T, sim *h.Sandbox, account inspect.Account, listed status.Resource, stored h.Resource) (paths []string) {
	resource := inspect.Stored{Resource: cloud.Resource{Type: listed.Type, Name: listed.Name, ID: listed.ID}}
	digest := func() string { return h.Must(account.Snapshot(t.Context(), []inspect.Stored{resource}))(t)[0] }
	before := digest()
	changes := edits("", stored.Properties)
	delete(changes, "arn") // The sandbox knows IAM's resources by it.
	if resource.Kind().TagLimit > 0 {
		changes["tags.probe"] = [2]any{nil, "x"}
	}
	for _, path := range slices.Sorted(maps.Keys(changes)) {
		sim.Put(stored, path, changes[path][1])
		// What is a part of the ID cannot change without the resource being another.
		if digest() == before && !slices.Contains(strings.Split(stored.ID+"/"+listed.ID, "/"), fmt.Sprint(changes[path][0])) {
			paths = append(paths, path)
		}
		sim.Put(stored, path, changes[path][0])
	}
	h.Equal(t, "the snapshot of the restored "+listed.Name, digest(), before)
	return paths
}

func TestAQuietCheckEndsWithAnyChange(t *testing.T) {
	const admin = "arn:aws:iam::aws:policy/AdministratorAccess"
	b, sim := start(t)
	b.Apply(small("a", "identity: {roles: [{name: web, services: [ec2.amazonaws.com]}]}"))
	h.Equal(t, "whether the first check is quiet", b.RefreshesQuietly("a"), false)
	h.Equal(t, "whether the second is", b.RefreshesQuietly("a"), true)

	// The survey judges an addition by itself.
	role := sim.List().Of(aws.TypeRole).One(t)
	added := sim.Add(h.Resource{Type: aws.TypeRoleAttachment, Properties: h.Properties{"role": role.ID, "policyArn": admin}})
	h.Equal(t, "whether the check of an addition is quiet", b.RefreshesQuietly("a"), true)
	h.Contains(t, b.Cluster("a").Status.Drift[0].Message, admin)
	sim.Remove(added)
	h.Equal(t, "the drift without it", b.Drift("a"), nil)

	// Drift that stays is reported again, and so is its end.
	vpc := sim.List().Of(aws.TypeVPC).One(t)
	sim.Put(vpc, "enableDnsSupport", false)
	h.Equal(t, "the drifted property", b.SettledDrift("a")[0].Properties[0].Path, "enableDnsSupport")
	sim.Put(vpc, "enableDnsSupport", true)
	h.Equal(t, "the drift once it is undone", b.SettledDrift("a"), nil)

	sim.Remove(sim.List().Of(aws.TypeNAT).One(t))
	h.Equal(t, "the drift without a NAT gateway", b.SettledDrift("a")[0].Kind, status.DriftMissing)
	b.Expect("a", status.Ready, status.False, status.ReasonResourceMissing)
	b.Mend("a")
	h.Equal(t, "whether the check after a change is quiet", b.RefreshesQuietly("a"), false)

	sim.Fault(sandbox.Fault{Op: sandbox.OpRead, Type: aws.TypeRole, Error: "AccessDenied"})
	b.Ends(h.Must(b.Refresh(t.Context(), "a"))(t).ID, status.Failed)
	h.Equal(t, "Drifted after a denied read", b.Cluster("a").Status.Conditions.Get(status.Drifted).Status, status.Unknown)
}

func TestScheduledChecksStartNoProcessUntilSomethingChanges(t *testing.T) {
	const quiet = `berth_quiet_checks_total{result="unchanged"}`
	b, sim := start(t, "--drift-interval", "1s")
	refreshes := func() float64 { return b.Metric(`berth_operations_total{kind="refresh",result="succeeded"}`) }
	moreLooks := func() {
		before := b.Metric(quiet)
		h.Eventually(t, "there are more quiet checks", func() bool { return b.Metric(quiet) >= before+4 })
	}
	b.Apply(small("a", ""))
	b.Apply(small("b", "driftPolicy: Repair"))
	h.Eventually(t, "both have had a full check", func() bool { return refreshes() == 2 })
	seen := h.Must(b.Picture(t.Context(), "a"))(t).SeenAt
	moreLooks()
	h.Equal(t, "the refreshes", refreshes(), 2)
	h.Equal(t, "whether the picture is newer", h.Must(b.Picture(t.Context(), "a"))(t).SeenAt.After(*seen), true)

	for _, vpc := range sim.List().Of(aws.TypeVPC) {
		sim.Put(vpc, "enableDnsSupport", false)
	}
	b.Becomes("a", status.Drifted)
	h.Eventually(t, "b is repaired", func() bool {
		return len(sim.List().Of(aws.TypeVPC).Where(func(r h.Resource) bool { return r.Properties["enableDnsSupport"] == true })) == 1
	})
	moreLooks()
	b.Expect("a", status.Drifted, status.True, status.ReasonDriftDetected)

	sim.Fault(sandbox.Fault{Op: sandbox.OpRead, Type: aws.TypeSubnet, Error: "UnauthorizedOperation"})
	h.Eventually(t, "a denied read shows", func() bool { return b.Cluster("b").Status.Conditions.Get(status.Drifted).Status == status.Unknown })
	sim.Heal()

	b.Kill()
	b.Flags = append(b.Flags, "--full-check-interval", "0")
	b.Restart()
	h.Eventually(t, "the provider judges every check", func() bool { return refreshes() >= 3 })
	h.Equal(t, "the quiet checks", b.Metric(quiet), 0)
}

func TestADamagedRecordStopsNoOtherClustersChecks(t *testing.T) {
	b, sim := start(t, "--drift-interval", "2s")
	for _, name := range []string{"a", "b"} {
		b.Apply(small(name, ""))
		b.SettledDrift(name)
	}
	db := h.Must(sql.Open("sqlite", filepath.Join(b.DataDir, "berth.db")+"?_pragma=busy_timeout(10000)"))(t)
	h.Must(db.ExecContext(t.Context(), `UPDATE clusters SET doc = json_set(doc, '$.generation', 'one') WHERE name = 'a'`))(t)
	h.OK(t, db.Close())
	h.Eventually(t, "the damage is noticed", func() bool { return strings.Contains(b.Log(), "could not check") })
	for _, vpc := range sim.List().Of(aws.TypeVPC) {
		sim.Put(vpc, "enableDnsSupport", false)
	}
	b.Becomes("b", status.Drifted)
}
