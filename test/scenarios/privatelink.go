package scenarios

import (
	"fmt"
	"slices"
	"testing"

	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

func sorted(items []string) []string { return slices.Sorted(slices.Values(items)) }

func privateCluster(t *testing.T, b *h.Berth) {
	b.Apply(h.Example(t, "aws-private"))
	b.Expect("prod-1", status.EndpointAvailable, status.True, "")
	all, outputs := b.Cloud.List(), b.Output("prod-1")
	for name, want := range map[string]struct{ port, record string }{"kube-apiserver-private": {"6443", "api"}, "private-router": {"443", "*.apps"}} {
		link := cloud.LinkName(name)
		balancer, service, endpoint := all.Named(t, link.LoadBalancer()), all.Named(t, link.Service()), all.Named(t, link.Endpoint())
		h.Equal(t, "the load balancer is internal", balancer.Properties["internal"], any(true))
		h.Equal(t, "the service's load balancer", service.Properties.Texts("networkLoadBalancerArns"), []string{balancer.ID})
		h.Equal(t, "who may connect", service.Properties.Texts("allowedPrincipals"), []string{"arn:aws:iam::123456789012:root"})
		h.Equal(t, "the endpoint's service", endpoint.Properties.Text("serviceName"), outputs.PrivateLink.Services[name].ServiceName)
		h.Equal(t, "the endpoint's subnets", len(endpoint.Properties.Texts("subnetIds")), 3)
		h.Equal(t, "who may reach it", fmt.Sprint(all.Named(t, link.Of("group")).Properties["ingress"]),
			"[map[cidrBlocks:[10.20.0.0/16] fromPort:"+want.port+" protocol:tcp toPort:"+want.port+"]]")
		record := all.Of(aws.TypeRecord).With("name", want.record+".prod-1.clusters.internal").One(t)
		h.Equal(t, "the record's target", record.Properties.Texts("records"), endpoint.Properties.Texts("dnsEntries.dnsName")[:1])
	}
	backups := all.Named(t, "trust-role-backups")
	admits(t, backups, token("oidc.example.com/prod-1", "velero:velero", "sts.amazonaws.com"), true)
	admits(t, backups, token("oidc.example.com/prod-1", "default:velero", "sts.amazonaws.com"), false)
	everyTag(t, b, "cost-center", "0042")
	b.Steady("prod-1")

	op := b.Change("prod-1", `{tags: {team: null, tier: "1.10"}, privateLink: {allowedPrincipals: ["arn:aws:iam::444444444444:root"], allowedCidrs: [192.168.0.0/16]}}`)
	h.Equal(t, "anything but updates", op.Summary.Create+op.Summary.Replace+op.Summary.Delete, 0)
	everyTag(t, b, "tier", "1.10")
	everyTag(t, b, "team", "")
	h.Equal(t, "drift", b.SettledDrift("prod-1"), nil)

	theirs := AddNetwork(b, "444444444444", "10.9", nil, "a")
	visitor := b.Cloud.Add(h.Resource{Type: aws.TypeEndpoint, Account: "444444444444", Properties: h.Properties{
		"vpcId": theirs[0].ID, "subnetIds": []any{theirs[1].ID}, "serviceName": outputs.PrivateLink.Services["private-router"].ServiceName,
	}})
	b.Force("prod-1", "{endpointAccess: Public}")
	all = b.Cloud.List()
	h.Equal(t, "the other party's endpoint", all.With("state", "rejected").IDs(), []string{visitor.ID})
	h.Equal(t, "what is left of the chains", len(slices.Concat(all.Of(aws.TypeEndpointService), all.Of(aws.TypeLoadBalancer), all.Of(aws.TypeZone))), 0)
	b.Steady("prod-1")
	b.Destroy("prod-1", append(theirs, visitor)...)
}

// The accounts and roles of a cluster in a shared VPC.
const (
	OwnerAccount   = "222222222222"
	ServiceAccount = "333333333333"
	EndpointRole   = "arn:aws:iam::222222222222:role/shared/endpoints"
	Route53Role    = "arn:aws:iam::222222222222:role/route53"
	ServiceRole    = "arn:aws:iam::333333333333:role/services"
)

// AddSharedVPC makes a shared VPC in zones a to c and, in a third account, a load balancer in zones b and c.
// It returns a cluster named shared that uses both, and all that it made. The VPC and its subnets come first.
func AddSharedVPC(b *h.Berth) (string, h.Resources) {
	shared := AddNetwork(b, OwnerAccount, "10.7", []string{"123456789012"}, "a", "b", "b", "c")
	management := AddNetwork(b, ServiceAccount, "10.6", nil, "b", "c")
	balancer := b.Cloud.Add(h.Resource{Type: aws.TypeLoadBalancer, Account: ServiceAccount, Properties: h.Properties{
		"name": "kas", "subnets": []any{management[1].ID, management[2].ID},
	}})
	subnets := fmt.Sprintf("[{id: %s}, {id: %s}, {id: %s}, {id: %s}]", shared[1].ID, shared[2].ID, shared[3].ID, shared[4].ID)
	return fmt.Sprintf(`
name: shared
spec:
  aws:
    region: us-east-1
    account: "123456789012"
    sharedVpc: {endpointRoleArn: %q, route53RoleArn: %q}
  network: {id: %s, controlPlaneSubnets: %s, workerSubnets: %[4]s}
  endpointAccess: Private
  privateLink:
    roleArn: %s
    services: [{name: kube-apiserver-private, loadBalancer: kas}]
  identity:
    roles: [{name: nodes, services: [ec2.amazonaws.com]}]
`, EndpointRole, Route53Role, shared[0].ID, subnets, ServiceRole), slices.Concat(shared, management, h.Resources{balancer})
}

func sharedVPC(t *testing.T, b *h.Berth) {
	cluster, theirs := AddSharedVPC(b)
	b.Cloud.Deny(EndpointRole)
	b.Fails(b.Submit(cluster), "AccessDenied")
	h.Contains(t, b.Expect("shared", status.EndpointAvailable, status.False, status.ReasonAccessDenied).Message, EndpointRole, "AccessDenied")
	h.Equal(t, "what is made meanwhile", b.Cloud.List().Marked().IDs(), []string{"shared-nodes"})
	b.Cloud.Heal()
	b.Becomes("shared", status.Ready)

	cloud, link := b.Cloud.List(), cloud.LinkName("kube-apiserver-private")
	service, endpoint := cloud.Named(t, link.Service()), cloud.Named(t, link.Endpoint())
	h.Equal(t, "accounts of the service, endpoint and zone", []string{service.Account, endpoint.Account, cloud.Named(t, "dns-local").Account},
		[]string{ServiceAccount, OwnerAccount, OwnerAccount})
	h.Equal(t, "who may connect", service.Properties.Texts("allowedPrincipals"), []string{"arn:aws:iam::222222222222:role/endpoints"})
	h.Equal(t, "the endpoint's subnets", sorted(endpoint.Properties.Texts("subnetIds")), sorted([]string{min(theirs[2].ID, theirs[3].ID), theirs[4].ID}))
	h.Equal(t, "subnets tagged from the cluster's account", len(cloud.Of(aws.TypeTag).Where(func(r h.Resource) bool { return r.Account == "123456789012" })), 4)
	b.Steady("shared")

	// The old role is gone before the new one is named, so nothing may still go through it.
	const newRole = "arn:aws:iam::333333333333:role/services-2"
	b.Cloud.Deny(ServiceRole)
	h.Equal(t, "steps of a role change", b.Change("shared", "{privateLink: {roleArn: "+newRole+"}}").Steps, nil)
	h.Contains(t, b.Log(), "level=WARN", "role changes from "+ServiceRole)

	b.Cloud.Deny(newRole)
	b.Cloud.Remove(theirs[1])
	id := b.Remove("shared")
	h.Eventually(t, "the consumer side is gone", func() bool { return len(b.Cloud.List().Of(aws.TypeSecurityGroup)) == 0 })
	b.Expect("shared", status.PrivateConnectivityCleanedUp, status.Unknown, "")
	h.Equal(t, "the service while its role is denied", b.Cloud.List().Of(aws.TypeEndpointService).IDs(), []string{service.ID})
	b.Cloud.Heal()
	h.Equal(t, "the cleanup", b.Succeeds(id).Conditions.Get(status.PrivateConnectivityCleanedUp).Reason, status.ReasonCleanupComplete)
	h.Equal(t, "what is left", b.Cloud.List().IDs(), slices.Delete(theirs, 1, 2).IDs())
}
