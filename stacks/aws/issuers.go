package aws

import (
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/internal/fieldpath"
	"github.com/berth-infra/berth/stacks/spec"
)

const additionalField = "spec.identity.additionalIssuers"

// issuer is one of a spec's issuers, with its OIDC provider.
type issuer struct {
	url, providerARN string
	borrowed         bool
	// field is where the spec names it.
	field string
}

// issuers lists the spec's issuer, then the additional ones.
func (s cluster) issuers() (list []issuer) {
	add := func(field, url string, borrowed bool) {
		list = append(list, issuer{url: url, providerARN: s.account().Provider(url), borrowed: borrowed, field: field})
	}
	switch identity := s.Identity; {
	case identity.ProviderARN != "":
		add("spec.identity.providerArn", identity.IssuerURL, true)
	case identity.IssuerURL != "":
		add("spec.identity.issuerUrl", identity.IssuerURL, false)
	}
	for i, entry := range s.Identity.AdditionalIssuers {
		add(fieldpath.Item(additionalField, i), policy.IssuerURL(entry), strings.HasPrefix(entry, "arn:"))
	}
	return list
}

// tokensOf describes the tokens of one of the cluster's issuers.
func (s cluster) tokensOf(url string) policy.Issued {
	return policy.Issued{ProviderARN: s.account().Provider(url), IssuerURL: url, Audiences: s.Identity.Audiences}
}

// tokens describes the tokens of a defaulted spec's cluster.
func (s cluster) tokens() policy.Issued { return s.tokensOf(s.Identity.IssuerURL) }

// thumbprints chooses the thumbprints to declare for an issuer's provider. A provider that has a thumbprint which
// IAM fetched may depend on that thumbprint, so berth declares none. Any other provider gets the placeholder, which
// also ends the trust in thumbprints that have left the spec: declaring none would keep them in place.
func (s cluster) thumbprints(of issuer, in cloud.Input) []string {
	switch {
	case of.borrowed:
		return nil
	case len(s.Identity.Thumbprints) > 0:
		return s.Identity.Thumbprints
	}
	// The state's inputs also hold IAM's own choice if the provider was read in after a crash, or adopted.
	leftToIAM := of.providerARN == s.Adopted().Provider
	for _, was := range in.Previous.Issuers() {
		if was.URL == of.url {
			leftToIAM = len(was.Thumbprints) == 0
		}
	}
	for _, resource := range in.Resources {
		if resource.Name == cloud.TrustName.Provider(of.url) && !resource.Replaced && (!resource.Thumbprinted || leftToIAM) {
			return nil
		}
	}
	return []string{policy.PlaceholderThumbprint}
}

// checkProviders refuses a borrowed OIDC provider that is absent, or that would accept none of the cluster's tokens.
func checkProviders(s cluster, facts cloud.Facts) error {
	for i, of := range s.issuers() {
		provider := extra(facts).Providers[of.providerARN]
		switch {
		case !of.borrowed:
		case provider == nil:
			return cloud.NotFound(spec.PartIdentity, of.field, "OIDC provider "+policy.Issuer(of.url), s.Accesses().For(spec.ForCluster))
		case !slices.ContainsFunc(s.Identity.Audiences, func(a string) bool { return slices.Contains(provider.Audiences, a) }):
			return cloud.Unresolvable(spec.PartIdentity, of.field,
				"the provider accepts only the audiences %v, so no token for %v would be let in; add one to it, or set identity.audiences",
				provider.Audiences, s.Identity.Audiences)
		case i == 0 && s.Registration() != nil && !slices.Contains(provider.Audiences, policy.DefaultAudience):
			return cloud.Unresolvable(spec.PartIdentity, of.field,
				"the provider does not accept the audience %s, which the hub's agent presents; add it there", policy.DefaultAudience)
		}
	}
	return nil
}
