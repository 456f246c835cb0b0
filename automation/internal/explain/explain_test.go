package explain_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/berth-infra/berth/automation/internal/explain"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

func resolved(t *testing.T, more string) *spec.Resolved {
	t.Helper()
	doc := document.Read([]byte("name: a\nspec: {aws: {region: us-east-1, account: '123456789012'}, " + more + "}"))
	if faults := doc.Check(); len(faults) > 0 {
		t.Fatal(faults)
	}
	r, err := cloud.Forecast(cloud.Input{Name: "a", UID: "uid", Spec: doc.Spec})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestAccessIsToldBothWays(t *testing.T) {
	identity := func(role, more string) string {
		return "identity: {issuerUrl: 'https://oidc.example.com/a', roles: [{name: r, " + role + "}], " + more + "}"
	}
	const one, boundary = "serviceAccounts: [ns/one]", "permissionsBoundary: 'arn:aws:iam::123456789012:policy/fence'"
	for name, c := range map[string]struct{ narrow, wide, says string }{
		"service account": {identity(one, ""), identity("serviceAccounts: [ns/one, ns/two]", ""), "service account ns/two"},
		"AWS service":     {identity(one, ""), identity(one+", services: [eks.amazonaws.com]", ""), "eks.amazonaws.com"},
		"audience":        {identity(one, "audiences: [x]"), identity(one, "audiences: [x, other]"), "for other"},
		"managed policy":  {identity(one, ""), identity(one+", policyArns: ['arn:aws:iam::aws:policy/AdministratorAccess']", ""), "AdministratorAccess"},
		"allow":           {identity(one, ""), identity(one+", policy: {Statement: [{Effect: Allow, Action: 's3:*', Resource: '*'}]}", ""), "s3:*"},
		"deny":            {identity(one+", policy: {Statement: [{Effect: Deny, Action: 's3:*', Resource: '*'}]}", ""), identity(one, ""), "s3:*"},
		"boundary":        {identity(one, boundary), identity(one, ""), "policy/fence"},
		"principal": {
			"endpointAccess: Private", "endpointAccess: Private, privateLink: {allowedPrincipals: ['arn:aws:iam::210987654321:root']}", "210987654321",
		},
		"range": {"endpointAccess: Private", "endpointAccess: Private, privateLink: {allowedCidrs: [192.168.0.0/24]}", "192.168.0.0/24"},
	} {
		t.Run(name, func(t *testing.T) {
			narrow, wide := resolved(t, c.narrow), resolved(t, c.wide)
			for kind, change := range map[string]explain.Change{
				status.EffectAccessGained: {Before: narrow, After: wide}, status.EffectAccessLost: {Before: wide, After: narrow},
			} {
				effects := change.Effects()
				if len(effects) == 0 || slices.ContainsFunc(effects, func(e status.Effect) bool { return e.Kind != kind || !strings.Contains(e.Message, c.says) }) {
					t.Errorf("want only %s of %q, have %+v", kind, c.says, effects)
				}
			}
			if effects := (explain.Change{Before: wide, After: wide}).Effects(); len(effects) > 0 {
				t.Errorf("no change has the effects %+v", effects)
			}
		})
	}
}

func TestTheFreeEndpointCostsNothing(t *testing.T) {
	effects := explain.Change{After: resolved(t, ""), Steps: []status.Step{
		{Op: status.OpCreate, Type: aws.TypeEndpoint, Name: cloud.NetworkName.StorageEndpoint()},
		{Op: status.OpUpdate, Type: aws.TypeNAT, Name: "old"},
		{Op: status.OpCreate, Type: aws.TypeNAT, Name: "new"},
	}}.Effects()
	if want := []status.Effect{{Kind: status.EffectCost, Message: "billed by the hour: 1 more × NAT gateway (new)"}}; !slices.Equal(effects, want) {
		t.Errorf("have %+v", effects)
	}
}

func TestAccessThatTheCloudHasLostIsSaidToBeRestored(t *testing.T) {
	const admin = "arn:aws:iam::aws:policy/AdministratorAccess"
	with := func(accounts, more string) *spec.Resolved {
		return resolved(t, "endpointAccess: Private, privateLink: {services: [{name: api, port: 443}]}, identity: {issuerUrl: 'https://oidc.example.com/a', "+
			"roles: [{name: r, serviceAccounts: ["+accounts+"], "+more+"}]}")
	}
	plain, mighty, wider := with("ns/one", ""), with("ns/one", "policyArns: ['"+admin+"']"), with("ns/one, ns/two", "")
	attach := status.Step{Op: status.OpCreate, Name: cloud.TrustName.Attachment("r", admin)}
	update := func(name, path string) status.Step {
		return status.Step{Op: status.OpUpdate, Name: name, Properties: []status.Property{{Path: path}}}
	}
	retrust := update("trust-role-r", "assumeRolePolicy")
	edited := []status.Drift{{Name: retrust.Name, Kind: status.DriftChanged, Properties: retrust.Properties}}
	for name, c := range map[string]struct {
		before, after *spec.Resolved
		step          status.Step
		drift         []status.Drift
		says          string
	}{
		"a detached policy":               {mighty, mighty, attach, nil, "permits " + admin},
		"a new policy":                    {plain, mighty, attach, nil, ""},
		"an edited trust":                 {plain, plain, retrust, nil, "trusts ns/one"},
		"a wider trust":                   {plain, wider, retrust, nil, ""},
		"an edited trust that is widened": {plain, wider, retrust, edited, "trusts ns/one"},
		"a tag":                           {plain, plain, update("trust-role-r", "tags.team"), nil, ""},
		"a closed service":                {plain, plain, update("link-api-service", "allowedPrincipals"), nil, "trusts arn:aws:iam::123456789012:root"},
	} {
		effects := explain.Change{Before: c.before, After: c.after, Steps: []status.Step{c.step}, Drift: c.drift}.Effects()
		restored := slices.DeleteFunc(effects, func(e status.Effect) bool { return e.Kind != status.EffectRestored })
		if (c.says == "") != (len(restored) == 0) || len(restored) > 0 && !strings.Contains(restored[0].Message, c.says) {
			t.Errorf("%s: want %q restored, have %+v", name, c.says, restored)
		}
	}
}
