package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/aws"
	awssim "github.com/berth-infra/berth/stacks/aws/sim"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
	"github.com/berth-infra/berth/test/scenarios"
)

const (
	issuer   = "issuerUrl: 'https://oidc.example.com/a'"
	provider = "arn:aws:iam::123456789012:oidc-provider/oidc.example.com/a"
)

func TestRolesWaitForTheIssuerAndNeverLackAProvider(t *testing.T) {
	b, account := start(t)
	b.Apply(small("a", "identity: {roles: [{name: pods, serviceAccounts: [ns/sa]}, {name: eks, services: [eks.amazonaws.com]}]}"))
	b.Expect("a", status.Ready, status.True, "")
	h.Contains(t, b.Expect("a", status.IdentityReady, status.False, status.ReasonAwaitingIssuer).Message, "a-pods")
	h.Equal(t, "roles without an issuer", account.List().Of(aws.TypeRole).IDs(), []string{"a-eks"})
	b.Change("a", "{identity: {"+issuer+"}}")
	b.Expect("a", status.IdentityReady, status.True, "")

	before := len(account.Writes("", ""))
	b.Force("a", "{identity: {issuerUrl: 'https://oidc.example.com/b'}}")
	var order []string
	for _, call := range account.Writes("", "")[before:] {
		order = append(order, call.Op+" "+cloud.KindOf(call.Type).Noun)
	}
	h.Equal(t, "writes", order, []string{"create OIDC provider", "update role", "delete OIDC provider"})
}

func TestProviderHasOneOwnerAndOutlivesItsBorrowers(t *testing.T) {
	b, account := start(t)
	b.Apply(small("a", "identity: {"+issuer+"}"))
	_, err := b.Put(t.Context(), "b", []byte(small("b", "identity: {"+issuer+"}")), client.WriteOptions{})
	h.Contains(t, h.Refused(t, err, status.CodeConflict).Detail, "cluster a", "providerArn")
	b.Apply(small("b", "identity: {providerArn: '"+provider+"', roles: [{name: r, serviceAccounts: [ns/sa]}]}"))

	_, err = b.Propose("a", "{identity: null}", true)
	h.Refused(t, err, status.ReasonInUse)
	b.Fails(b.Remove("a"), status.ReasonInUse)
	forced := h.Must(b.Delete(t.Context(), "a", client.DeleteOptions{Force: true}))(t)
	h.Eventually(t, "a second pass has begun", func() bool { return h.Must(b.Operation(t.Context(), forced.ID, 0))(t).Attempt > 1 })
	h.Equal(t, "providers", account.List().Of(aws.TypeOIDCProvider).IDs(), []string{provider})
	b.Succeeds(b.Remove("b"))
	b.Succeeds(forced.ID)
	h.Equal(t, "what is left", account.List().IDs(), nil)
}

func TestOperatorRolesAreMadeWhileSharedRolesAreDenied(t *testing.T) {
	b, account := start(t)
	cluster, _ := scenarios.AddSharedVPC(b)
	cluster = strings.Replace(cluster, "  identity:\n", "  identity:\n    preset: hypershift\n    "+issuer+"\n", 1)
	account.Deny(scenarios.Route53Role)
	b.Fails(b.Submit(cluster), "AccessDenied")
	const operator = "arn:aws:iam::123456789012:role/shared-control-plane-operator"
	h.Contains(t, b.Expect("shared", status.IdentityReady, status.True, "").Message, operator)
	h.Equal(t, "the role is listed", slices.ContainsFunc(h.Must(b.Resources(t.Context(), "shared"))(t), func(r status.Resource) bool { return r.ARN == operator }), true)
	account.Heal()
	b.Becomes("shared", status.Ready)

	// With the rest in place, a change to the roles alone still touches nothing else.
	before := account.List().Where(func(r h.Resource) bool { return r.Account != awssim.AmbientAccount })
	account.Deny(scenarios.EndpointRole)
	b.Fails(h.Must(b.Propose("shared", "{identity: {roles: [{name: nodes, services: [eks.amazonaws.com]}]}}", false))(t), "AccessDenied")
	h.Contains(t, account.List().Named(t, "trust-role-nodes").Properties.Text("assumeRolePolicy"), "eks.amazonaws.com")
	h.Equal(t, "the other accounts", account.List().Where(func(r h.Resource) bool { return r.Account != awssim.AmbientAccount }), before)
	h.Equal(t, "deletes", account.Writes(sandbox.OpDelete, ""), nil)
}

func TestChinaGetsItsOwnPartition(t *testing.T) {
	b, account := start(t)
	b.Apply("name: a\nspec: {aws: {region: cn-northwest-1, account: '123456789012'}, endpointAccess: Private, privateLink: {managedBy: Berth}, identity: {preset: hypershift, " + issuer + "}}")
	all := run(b, 0, "", "sandbox ls") + run(b, 0, "", "outputs a")
	h.Equal(t, "ARNs of the wrong partition", strings.Count(all, "arn:aws:"), 0)
	h.Contains(t, account.List().Named(t, "trust-role-node-pool").Properties.Text("assumeRolePolicy"), "arn:aws-cn:", `"sts.amazonaws.com"`)
}

func TestAutoApprovalIsOnceAndAcceptanceLapses(t *testing.T) {
	b, account := start(t, "--auto-approve-arn", `arn:aws:eks:us-west-2:\d{1,12}:cluster/spoke`)
	account.Fault(sandbox.Fault{Op: sandbox.OpCreate, Type: aws.TypeRole, Match: map[string]string{"tags.berth-resource": "hub-role-hub"}, Error: "MalformedPolicyDocument", Times: 1})
	h.Equal(t, "attempts, with the wait for the new role", b.Apply(h.Example(t, "aws-hub")).Attempt, 2)
	b.Expect("spoke", status.HubRegistered, status.True, "")

	twin := strings.NewReplacer("name: spoke", "name: twin", "0123456789ABCDEF\n", "FF\n", "eks:us-west-2:567890123456", "eks:eu-west-1:567890123456").Replace(h.Example(t, "aws-hub"))
	_, err := b.Put(t.Context(), "twin", []byte(twin), client.WriteOptions{})
	h.Contains(t, h.Refused(t, err, status.CodeConflict).Detail, "ocm-managed-cluster-")

	b.Force("spoke", "{identity: {issuerUrl: 'https://oidc.example.com/new'}}")
	b.Expect("spoke", status.HubRegistered, status.False, status.ReasonPendingAcceptance)
	h.Equal(t, "what the hub's account holds", account.List().Where(func(r h.Resource) bool { return r.Account == awssim.AmbientAccount }).IDs(), nil)
}

func TestHubFailureDoesNotHoldBackTheCluster(t *testing.T) {
	b, account := start(t, "--auto-approve-arn", ".*")
	const hubRole = "arn:aws:iam::123456789012:role/hub"
	cluster := h.Example(t, "aws-hub") + "    roleArn: " + hubRole + "\n"
	account.Fault(sandbox.Fault{Op: sandbox.OpCreate, Type: aws.TypeAccessEntry, Error: "AccessDeniedException"})
	b.Fails(b.Submit(cluster), "AccessDeniedException")
	b.Expect("spoke", status.Ready, status.True, "")
	b.Expect("spoke", status.HubRegistered, status.False, status.ReasonAccessDenied)
	account.Heal()
	b.Becomes("spoke", status.HubRegistered)

	account.Deny(hubRole)
	b.Fails(b.Submit(cluster+"  tags: {a: b}\n"), "AccessDenied")
	b.Expect("spoke", status.Ready, status.True, "")
	h.Equal(t, "the VPC's tag, and deletes", []any{account.List().Named(t, "network-vpc").Properties.Tags()["a"], len(account.Writes(sandbox.OpDelete, ""))}, []any{"b", 0})

	// While the old acceptance cannot be withdrawn, a new issuer must not come to inherit it.
	b.Ends(h.Must(b.Propose("spoke", "{identity: {issuerUrl: 'https://oidc.example.com/new'}}", true))(t), status.Failed)
	h.Equal(t, "roles that trust the new issuer", strings.Contains(run(b, 0, "", "sandbox ls"), "oidc.example.com/new"), false)
}

func TestOtherDriversAndManagersMakeLess(t *testing.T) {
	b, account := start(t, "--hub-drivers", "csr")
	_, err := b.Put(t.Context(), "spoke", []byte(h.Example(t, "aws-hub")), client.WriteOptions{})
	h.Equal(t, "the field", h.Refused(t, err, status.CodeInvalid).Errors[0].Field, "spec.hub.driver")
	b.Apply(small("a", "hub: {driver: csr}"))
	h.Equal(t, "steps of accepting by csr", b.Do(b.Accept(t.Context(), "a")).Steps, nil)
	b.Expect("a", status.HubRegistered, status.True, "")

	b.Flags = nil
	b.Restart()
	b.Apply(h.Example(t, "aws-hub") + "    managedBy: External\n")
	b.Do(b.Accept(t.Context(), "spoke"))
	h.Equal(t, "the only role's account", account.List().Of(aws.TypeRole).One(t).Account, "567890123456")
}
