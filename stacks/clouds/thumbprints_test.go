package clouds_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/internal/spectest"
	"github.com/berth-infra/berth/stacks/spec"
)

func TestThumbprintsFollowTheProvidersHistory(t *testing.T) {
	t.Parallel()
	const issuer, other = "https://a.example", "https://b.example"
	const one, two = "0123456789abcdef0123456789abcdef01234567", "a9d53002e97e00e043244f3d170d6f4c414104fd"
	placeholder := []string{strings.Repeat("f", 40)}
	provider := func(url string, thumbprinted bool) []cloud.Resource {
		return []cloud.Resource{{Type: aws.TypeOIDCProvider, Name: cloud.TrustName.Provider(url), Thumbprinted: thumbprinted}}
	}
	for name, c := range map[string]struct {
		identity string
		existing []cloud.Resource
		want     []string
	}{
		"a new or vanished provider":        {want: placeholder},
		"a provider with IAM's own choice":  {existing: provider(issuer, false)},
		"a changed issuer":                  {existing: provider(other, false), want: placeholder},
		"a change of issuer that is undone": {existing: append(provider(other, true), provider(issuer, false)...)},
		"thumbprints that left the spec":    {existing: provider(issuer, true), want: placeholder},
		"thumbprints in the spec":           {identity: "thumbprints: [" + strings.ToUpper(two) + ", " + one + "]", existing: provider(issuer, false), want: []string{one, two}},
		"a borrowed provider":               {identity: "providerArn: '" + ownIAM + "oidc-provider/a.example'"},
	} {
		in := input(t, "identity: {issuerUrl: '"+issuer+"', "+c.identity+"}")
		in.Resources = c.existing
		whole, err := cloud.Forecast(in)
		if err != nil {
			t.Fatal(err)
		}
		for _, r := range []*spec.Resolved{whole, cloud.ResolveIdentity(in)} {
			if diff := cmp.Diff(c.want, r.Identity.Thumbprints); diff != "" {
				t.Errorf("%s:\n%s", name, diff)
			}
		}
	}
}

func TestFaultyThumbprintsAreRefused(t *testing.T) {
	t.Parallel()
	of := func(letters string) string {
		var list []string
		for _, letter := range letters {
			list = append(list, strings.Repeat(string(letter), 40))
		}
		return "thumbprints: [" + strings.Join(list, ", ") + "]"
	}
	for identity, fields := range map[string]string{
		of("abcde"):              "",
		of("abcdef"):             "identity.thumbprints",
		of("aA"):                 "identity.thumbprints[1]",
		of("g"):                  "identity.thumbprints[0]",
		"thumbprints: ['a9:d5']": "identity.thumbprints[0]",
		of("a") + ", providerArn: '" + ownIAM + "oidc-provider/a.example'": "identity.thumbprints",
	} {
		spectest.WantFields(t, spectest.Read("identity: {"+identity+"}").Check(), fields)
	}
	spectest.WantFields(t, onAzure("identity: {"+of("a")+"}").Check(), "identity.thumbprints")
}

func TestAnAdoptedProviderKeepsTheThumbprintThatIAMChose(t *testing.T) {
	t.Parallel()
	const issuer = "https://a.example"
	in := input(t, "identity: {issuerUrl: '"+issuer+"'}")
	in.Previous = cloud.ResolveIdentity(in)
	in.Previous.Identity.Thumbprints = nil
	in.Resources = []cloud.Resource{{Type: aws.TypeOIDCProvider, Name: cloud.TrustName.Provider(issuer), Thumbprinted: true}}
	if got := cloud.ResolveIdentity(in).Identity.Thumbprints; got != nil {
		t.Errorf("it gets %v", got)
	}
}
