package scenarios

import (
	"strings"
	"testing"

	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
	"github.com/berth-infra/berth/test/iameval"
)

// token is a request to assume a role with a service account's token. subject is namespace:name.
func token(issuer, subject, audience string) iameval.Request {
	return iameval.Request{
		Action: "sts:AssumeRoleWithWebIdentity", PrincipalType: "Federated", Principal: "arn:aws:iam::123456789012:oidc-provider/" + issuer,
		Context: map[string]string{issuer + ":sub": "system:serviceaccount:" + subject, issuer + ":aud": audience},
	}
}

func admits(t *testing.T, role h.Resource, request iameval.Request, want bool) {
	t.Helper()
	if trust := role.Properties.Text("assumeRolePolicy"); h.Must(iameval.Allows(trust, request))(t) != want {
		t.Fatalf("%s should admit %+v: %t, but its trust is %s", role.ID, request, want, trust)
	}
}

func hyperShift(t *testing.T, b *h.Berth) {
	b.Apply(h.Example(t, "aws-hypershift"))
	cloud, outputs := b.Cloud.List(), b.Output("hosted-1")
	counts := cloud.Counts()
	h.Equal(t, "roles, profiles, zones, records and services",
		[]int{counts[aws.TypeRole], counts[aws.TypeInstanceProfile], counts[aws.TypeZone], counts[aws.TypeRecord], counts[aws.TypeEndpointService]},
		[]int{8, 1, 2, 0, 0})
	h.Equal(t, "the private zone", cloud.With("name", "hosted-1.clusters.internal").One(t).ID, outputs.DNS.PrivateZoneID)
	policy := cloud.Of(aws.TypeRolePolicy).With("role", "hosted-1-control-plane-operator").One(t).Properties.Text("policy")
	for zone, want := range map[string]bool{outputs.DNS.LocalZoneID: true, outputs.DNS.PrivateZoneID: false} {
		request := iameval.Request{Action: "route53:ChangeResourceRecordSets", Resource: "arn:aws:route53:::hostedzone/" + zone}
		h.Equal(t, "the operator may write to "+zone, h.Must(iameval.Allows(policy, request))(t), want)
	}
	const ingress = "openshift-ingress-operator:ingress-operator"
	role := cloud.Named(t, "trust-role-openshift-ingress")
	admits(t, role, token("oidc.example.com/hosted-1", ingress, "openshift"), true)
	admits(t, role, token("oidc.example.com/hosted-1", ingress, "other"), false)
	b.Steady("hosted-1")

	b.Force("hosted-1", "{identity: {issuerUrl: https://oidc.example.com/moved}}")
	cloud = b.Cloud.List()
	h.Equal(t, "providers", cloud.Of(aws.TypeOIDCProvider).IDs(), []string{"arn:aws:iam::123456789012:oidc-provider/oidc.example.com/moved"})
	role = cloud.Named(t, "trust-role-openshift-ingress")
	admits(t, role, token("oidc.example.com/moved", ingress, "openshift"), true)
	admits(t, role, token("oidc.example.com/hosted-1", ingress, "openshift"), false)
	h.Equal(t, "drift", b.SettledDrift("hosted-1"), nil)
	b.Destroy("hosted-1")
}

func hub(t *testing.T, b *h.Berth) {
	const suffix = "138c525cf3b7f74ba3b945e7847792cc"
	b.Apply(h.Example(t, "aws-hub"))
	b.Expect("spoke", status.Ready, status.True, "")
	b.Expect("spoke", status.HubRegistered, status.False, status.ReasonPendingAcceptance)
	managed := b.Cloud.List().Of(aws.TypeRole).One(t)
	h.Equal(t, "the managed role", managed.Account+" "+managed.ID, "567890123456 ocm-managed-cluster-"+suffix)

	b.Steady("spoke")

	b.Do(b.Accept(t.Context(), "spoke"))
	b.Expect("spoke", status.HubRegistered, status.True, status.ReasonAccepted)
	cloud := b.Cloud.List()
	role, entry := cloud.Named(t, "hub-role-hub"), cloud.Of(aws.TypeAccessEntry).One(t)
	h.Equal(t, "the hub's role", role.Account+" "+role.ID, "123456789012 ocm-hub-"+suffix)
	h.Equal(t, "the entry's groups", entry.Properties.Texts("kubernetesGroups"), []string{"open-cluster-management:spoke"})
	agent := iameval.Request{Action: "sts:AssumeRole", PrincipalType: "AWS", Principal: managed.Properties.Text("arn"), Context: map[string]string{}}
	admits(t, role, agent, false)
	for key, value := range managed.Properties.Tags() {
		agent.Context["aws:PrincipalTag/"+key] = value
	}
	admits(t, role, agent, true)
	h.Equal(t, "steps of a second acceptance", b.Do(b.Accept(t.Context(), "spoke")).Steps, nil)

	trust := role.Properties.Text("assumeRolePolicy")
	b.Cloud.Set(role, "assumeRolePolicy", strings.Replace(trust, `"spoke"`, `"intruder"`, 1))
	drift := b.SettledDrift("spoke")
	if len(drift) != 1 || drift[0].ID != role.ID || drift[0].Properties[0].Path != "assumeRolePolicy" {
		t.Fatalf("want the hub role's trust as the only drift, have %+v", drift)
	}
	b.Mend("spoke")
	b.Steady("spoke")
	admits(t, b.Cloud.List().Named(t, "hub-role-hub"), agent, true)

	denial := b.Do(b.Deny(t.Context(), "spoke"))
	h.Equal(t, "what a denial removes, in order", []string{denial.Steps[0].Type, denial.Steps[1].Type}, []string{aws.TypeAccessEntry, aws.TypeRole})
	b.Steady("spoke")
	b.Expect("spoke", status.HubRegistered, status.False, status.ReasonDenied)
	h.Equal(t, "roles after the denial", b.Cloud.List().Of(aws.TypeRole).IDs(), []string{managed.ID})
	b.Destroy("spoke")
}
