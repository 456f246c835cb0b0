package stacks_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/trust/awstrust"
	"github.com/berth-infra/berth/stacks"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/document"
)

// inputsOf runs a program, and returns the inputs of each resource by its logical name.
func inputsOf(t *testing.T, program pulumi.RunFunc) map[string]map[string]any {
	t.Helper()
	var r recorder
	if err := pulumi.RunErr(program, pulumi.WithMocks("berth", "stack", &r)); err != nil {
		t.Fatal(err)
	}
	inputs := map[string]map[string]any{}
	for _, d := range r.resources {
		inputs[d.name] = d.inputs
	}
	return inputs
}

func programOf(t *testing.T, body string, existing ...cloud.Resource) pulumi.RunFunc {
	t.Helper()
	doc := document.Read([]byte("{name: x, spec: {" + body + "}}"))
	if faults := doc.Check(); len(faults) > 0 {
		t.Fatal(faults)
	}
	resolved, err := cloud.Forecast(cloud.Input{Name: doc.Name, UID: "uid", Generation: 1, Spec: doc.Spec, Resources: existing})
	if err != nil {
		t.Fatal(err)
	}
	return stacks.Program(resolved)
}

func TestTheProviderGetsItsThumbprints(t *testing.T) {
	t.Parallel()
	const issuer = "https://oidc.example.com/x"
	const open = "aws: {region: us-east-1, account: '123456789012'}, identity: {issuerUrl: '" + issuer + "'"
	name, given, placeholder := cloud.TrustName.Provider(issuer), strings.Repeat("a", 40), strings.Repeat("f", 40)
	alone := func(ctx *pulumi.Context) error {
		_, err := awstrust.New(ctx, "trust", awstrust.Args{IssuerURL: issuer})
		return err
	}
	for when, c := range map[string]struct {
		program pulumi.RunFunc
		want    any
	}{
		"it is new":                   {programOf(t, open+"}"), []any{placeholder}},
		"the spec has some":           {programOf(t, open+", thumbprints: ["+given+"]}"), []any{given}},
		"it has IAM's own choice":     {programOf(t, open+"}", cloud.Resource{Type: aws.TypeOIDCProvider, Name: name}), nil},
		"the component is used alone": {alone, []any{placeholder}},
	} {
		if diff := cmp.Diff(c.want, inputsOf(t, c.program)[name]["thumbprintLists"]); diff != "" {
			t.Errorf("when %s:\n%s", when, diff)
		}
	}
}
