package policy_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/test/property"
)

func TestATrustPolicyReadsBackAsWhomItWasWrittenFor(t *testing.T) {
	t.Parallel()
	sorted := func(t *rapid.T, pattern string, least int) []string {
		return slices.Sorted(slices.Values(rapid.SliceOfNDistinct(rapid.StringMatching(pattern), least, 3, rapid.ID).Draw(t, pattern)))
	}
	property.Check(t, func(t *rapid.T) {
		url := "https://" + rapid.StringMatching(`[a-z]{1,5}\.example(/[a-zA-Z0-9]{1,4}){0,2}`).Draw(t, "issuer")
		tokens := policy.Issued{ProviderARN: china.Provider(url), IssuerURL: url, Audiences: sorted(t, `[a-z.]{1,6}`, 1)}
		want := policy.Trusted{Issuers: []policy.Issued{tokens}, ServiceAccounts: sorted(t, `[a-z]{1,3}/[a-z.-]{1,4}`, 1), Services: sorted(t, `[a-z]{1,4}\.amazonaws\.com`, 0)}
		doc, err := policy.Parse(policy.Trust(tokens, want.ServiceAccounts, want.Services).JSON())
		if err != nil {
			t.Fatal(err)
		}
		got, err := policy.ReadTrust(doc)
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Fatalf("error %v\n%s", err, diff)
		}
	})
}

func TestParseTakesALoneStatementAndDropsNothing(t *testing.T) {
	t.Parallel()
	const statement = `{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "*"}`
	lone, err := policy.Parse(`{"Version": "2012-10-17", "Statement": ` + statement + `}`)
	if want := policy.New(policy.Allow([]string{"s3:GetObject"}, "*")); err != nil || lone.JSON() != want.JSON() {
		t.Errorf("error %v\n%s", err, lone.JSON())
	}
	for _, text := range []string{`{"Statement": [` + strings.Replace(statement, "Resource", "NotPrincipal", 1) + `]}`, `{"Rules": []}`, `{}`, `[]`} {
		if doc, err := policy.Parse(text); err == nil {
			t.Errorf("%s was read as %s", text, doc.JSON())
		}
	}
}
