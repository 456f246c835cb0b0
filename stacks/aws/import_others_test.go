package aws_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec"
)

const issuersProvider = "arn:aws:iam::123456789012:oidc-provider/a.example"

// smallVPC has one subnet, and an OIDC provider beside it.
func (o *theirs) smallVPC(tags map[string]any) (vpc, subnet string) {
	vpc = o.add(aws.TypeVPC, "", sandbox.Properties{"cidrBlock": "10.0.0.0/16", "enableDnsHostnames": true, "tags": tags})
	subnet = o.add(aws.TypeSubnet, "", sandbox.Properties{"vpcId": vpc, "availabilityZone": "us-east-1a", "cidrBlock": "10.0.0.0/24"})
	o.add(aws.TypeOIDCProvider, "", sandbox.Properties{"url": "https://a.example", "clientIdLists": []any{"sts.amazonaws.com", "other"}})
	return vpc, subnet
}

func (o *theirs) role(name, path, statement string) {
	o.add(aws.TypeRole, "", sandbox.Properties{"name": name, "path": path, "assumeRolePolicy": `{"Version": "2012-10-17", "Statement": [` + statement + `]}`})
}

func byToken(condition string) string {
	return `{"Effect": "Allow", "Action": "sts:AssumeRoleWithWebIdentity", "Principal": {"Federated": "` + issuersProvider + `"}, "Condition": {` + condition + `}}`
}

const exactSubject = `"StringEquals": {"a.example:sub": "system:serviceaccount:a:b"}`

// wantLeft demands that an import leaves exactly the resources with some IDs, each with some words in its message.
func wantLeft(t *testing.T, found spec.Import, want map[string]string) {
	t.Helper()
	for _, left := range found.Left {
		if want[left.ID] == "" || !strings.Contains(left.Message, want[left.ID]) {
			t.Errorf("%s is left with %q; want %q", left.ID, left.Message, want[left.ID])
		}
	}
	if len(found.Left) != len(want) {
		t.Errorf("want %v to be left: %s", want, cloud.Encode(found))
	}
}

func TestARoleThatASpecCannotHoldIsLeft(t *testing.T) {
	t.Parallel()
	o := newTheirs(t)
	vpc, _ := o.smallVPC(nil)
	request := spec.ImportRequest{Network: vpc}
	want := map[string]string{issuersProvider: "is borrowed, since other roles trust it too"}
	for _, role := range []struct{ name, path, statement, why string }{
		{"plain", "/", byToken(exactSubject), ""},
		{"wildcard", "/", byToken(`"StringLike": {"a.example:sub": "system:serviceaccount:a:*"}`), "has a wildcard"},
		{"anyone", "/", byToken(`"StringEquals": {"a.example:aud": "sts.amazonaws.com"}`), "trusts every service account"},
		{"nearby", "/", byToken(exactSubject + `, "IpAddress": {"aws:SourceIp": "192.0.2.0/24"}`), "a condition on more"},
		{"account", "/", `{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"AWS": "arn:aws:iam::123456789012:root"}}`, "neither a service account nor"},
		{"elsewhere", "/team/", byToken(exactSubject), "has another path"},
	} {
		o.role(role.name, role.path, role.statement)
		request.Roles = append(request.Roles, role.name)
		if role.why != "" {
			want[role.name] = role.why
		}
	}
	// HyperShift's policies have a condition whose value is not a string.
	o.add(aws.TypeRolePolicy, "", sandbox.Properties{"role": "plain", "name": "plain", "policy": `{"Version": "2012-10-17", "Statement": [
		{"Effect": "Allow", "Action": "kms:CreateGrant", "Resource": "*", "Condition": {"Bool": {"kms:GrantIsForAWSResource": true}, "NumericEquals": {"n": [1.50]}}}]}`})
	found := o.survey(request)
	wantLeft(t, found, want)
	s := found.Cluster.Spec
	if len(s.Adopt.Roles) != 1 || s.Adopt.Provider != "" || s.Identity.ProviderARN != issuersProvider {
		t.Fatalf("want only the plain role, with its provider borrowed: %s", cloud.Encode(found))
	}
	if got := string(cloud.Encode(s.Identity.Roles[0].Policy.Statement[0].Condition)); got != `{"Bool":{"kms:GrantIsForAWSResource":"true"},"NumericEquals":{"n":"1.50"}}` {
		t.Errorf("the inline policy's condition is %s", got)
	}
	if o.resolvedRole(s).TrustPolicy.Empty() {
		t.Error("the trust policy would be rewritten, although nothing is to change")
	}
	s.Identity.Audiences = []string{"other"}
	if !o.resolvedRole(s).TrustPolicy.Empty() {
		t.Error("the trust policy would stay, although it takes an audience that the spec no longer does")
	}
}

func (o *theirs) resolvedRole(s spec.Spec) spec.ResolvedRole {
	return cloud.ResolveIdentity(cloud.Input{Name: "x", UID: "u", Spec: s}).Identity.Roles[0]
}

func TestAnAdoptedRoleGainsNoAudienceWithAServiceAccount(t *testing.T) {
	t.Parallel()
	o := newTheirs(t)
	vpc, _ := o.smallVPC(nil)
	o.role("r", "/", byToken(`"StringEquals": {"a.example:sub": "system:serviceaccount:a:b", "a.example:aud": "sts.amazonaws.com"}`))
	s := o.survey(spec.ImportRequest{Network: vpc, Roles: []string{"r"}}).Cluster.Spec
	s.Identity.Roles[0].ServiceAccounts = []string{"a/b", "a/c"}
	if diff := cmp.Diff([]string{"sts.amazonaws.com"}, o.resolvedRole(s).Audiences); diff != "" {
		t.Error(diff)
	}
}

func TestWhatAControllerOwnsIsLeftAndAnotherOwnerIsNamed(t *testing.T) {
	t.Parallel()
	o := newTheirs(t)
	vpc, subnet := o.smallVPC(map[string]any{"aws:cloudformation:stack-name": "eksctl-x-cluster"})
	endpoint := o.add(aws.TypeEndpoint, "", sandbox.Properties{
		"vpcId": vpc, "serviceName": "com.amazonaws.us-east-1.sts", "vpcEndpointType": "Interface", "privateDnsEnabled": true,
		"subnetIds": []any{subnet}, "tags": map[string]any{"GuardDutyManaged": "true"},
	})
	o.role("node", "/", `{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "ec2.amazonaws.com"}}`)
	o.add(aws.TypeInstanceProfile, "", sandbox.Properties{"name": "x_123", "role": "node", "tags": map[string]any{"karpenter.k8s.aws/ec2nodeclass": "default"}})
	found := o.survey(spec.ImportRequest{Network: vpc, Roles: []string{"node"}})
	wantLeft(t, found, map[string]string{endpoint: "GuardDuty", "x_123": "Karpenter"})
	if text := string(cloud.Encode(found)); strings.Count(text, "CloudFormation stack eksctl-x-cluster") != 1 {
		t.Errorf("want one note of the stack: %s", text)
	}
}

func TestAnAdoptionThatWouldRewireIsRefused(t *testing.T) {
	t.Parallel()
	o := newTheirs(t)
	vpc, _ := o.smallVPC(nil)
	table := o.add(aws.TypeRouteTable, "", sandbox.Properties{"vpcId": vpc})
	gateway := o.add(aws.TypeGateway, "", sandbox.Properties{"vpcId": vpc})
	o.add(aws.TypeEndpoint, "", sandbox.Properties{"vpcId": vpc, "serviceName": "com.amazonaws.us-east-1.s3", "routeTableIds": []any{table}})
	found := o.survey(spec.ImportRequest{Network: vpc}).Cluster.Spec
	for want, edit := range map[string]func(*spec.Adopt){
		"is in other tables, subnets or security groups": func(a *spec.Adopt) { a.Endpoints[0].RouteTables = nil },
		"has no default route": func(a *spec.Adopt) {
			a.RouteTables[slices.IndexFunc(a.RouteTables, func(t spec.AdoptedTable) bool { return t.ID == table })].Via = gateway
		},
	} {
		in := cloud.Input{Name: "x", UID: "u", Spec: found.Clone()}
		edit(in.Spec.Adopt)
		r, err := cloud.Forecast(in)
		o.ok(err)
		_, err = aws.Cloud{}.CompleteAdoption(t.Context(), o.account, cloud.Defaulted("x", in.Spec), r, cloud.PendingAdoptions(in, r))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v; want %q", err, want)
		}
	}
}
