//go:build emulated

package emulated

import (
	"slices"
	"strings"
	"testing"

	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

// eksExample is the manual's private EKS cluster, with all that a spec can add to it.
func eksExample(t *testing.T, gatewayID string) string {
	example := h.Example(t, "aws-eks")
	return strings.NewReplacer(
		"\n  network:\n", `
  network:
    transitGateway: {id: `+gatewayID+`, routes: [172.16.0.0/12]}
    flowLogs: {destination: "arn:aws:s3:::logs"}
`,
		"\n  identity:\n", `
  identity:
    issuerUrl: https://oidc.example.com/new
    additionalIssuers: [https://oidc.example.com/old]
    roles:
      - {name: web, serviceAccounts: [shop/web]}
      - {name: dns, roleName: ExternalDNS, podIdentity: true, serviceAccounts: [dns/external-dns]}
`).Replace(example)
}

func TestAPrivateEKSClusterGetsItsGround(t *testing.T) {
	t.Parallel()
	const name = "eks-1"
	b := h.Start(t, newMoto, "--lease", "10s")
	gateway := b.Cloud.Add(h.Resource{Type: aws.TypeTransitGateway})
	b.Apply(eksExample(t, gateway.ID))

	made := b.Cloud.List()
	counts := made.Counts()
	for typ, want := range map[string]int{
		aws.TypeGateway: 0, aws.TypeRange: 1, aws.TypeTransit: 1, aws.TypeFlowLog: 1, aws.TypeOIDCProvider: 2, aws.TypeRole: 4, aws.TypePodIdentity: 0,
	} {
		h.Equal(t, "how many of "+typ, counts[typ], want)
	}
	h.Equal(t, "routes through the gateway", len(made.Of(aws.TypeRoute).With("transitGatewayId", gateway.ID)), 2)
	h.Equal(t, "the attachment's subnets", len(made.Named(t, "network-transit").Properties.Texts("subnetIds")), 2)
	endpoint := made.Named(t, "network-endpoint-ecr.api").Properties
	h.Equal(t, "ECR's endpoint", []any{endpoint["serviceName"], endpoint["privateDnsEnabled"]}, []any{"com.amazonaws.us-east-1.ecr.api", true})
	h.Equal(t, "the nodes' profile", made.Of(aws.TypeInstanceProfile).One(t).Properties.Text("arn"),
		"arn:aws:iam::123456789012:instance-profile/platform/eks-1-node")

	// The provider imports an association by another ID than it stores, so the server dies in that create.
	cluster := b.Cloud.Add(h.Resource{Type: aws.TypeEKSCluster, Properties: h.Properties{
		"name": name, "vpcConfig": props{"vpcId": made.Of(aws.TypeVPC).One(t).ID},
	}})
	b.Cloud.HangCreate(aws.TypePodIdentity)
	// The check finds the EKS cluster, and starts the repair.
	if drift := b.Drift(name); len(drift) != 1 || drift[0].Type != aws.TypePodIdentity || drift[0].Kind != status.DriftMissing {
		t.Fatalf("want only the association to be missing, have %+v", drift)
	}
	h.Eventually(t, "the association's create has hung", func() bool { return b.Cloud.Hung() > 0 })
	b.Kill()
	h.Eventually(t, "the dead server's run is dead too", func() bool { return len(b.Processes("")) == 0 })
	b.Restart()
	b.Becomes(name, status.IdentityReady)
	b.Change(name, "{tags: {team: a}}")
	b.Expect(name, status.Ready, status.True, "")

	made = b.Cloud.List()
	association := made.Of(aws.TypePodIdentity).One(t)
	h.Equal(t, "the pods' role", association.Properties.Text("roleArn"), "arn:aws:iam::123456789012:role/platform/ExternalDNS")
	h.Equal(t, "what has the new tag", made.With("tags.team", "a").IDs(), made.Marked().IDs())
	h.Equal(t, "the association is among them", slices.Contains(made.Marked().IDs(), association.ID), true)
	h.Equal(t, "steps of a preview", b.Do(b.Preview(t.Context(), name, nil)).Steps, nil)
	h.Equal(t, "drift with the association", b.SettledDrift(name), nil)
	b.Destroy(name, gateway, cluster)
}
