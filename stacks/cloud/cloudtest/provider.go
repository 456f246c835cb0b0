package cloudtest

import (
	"slices"
	"strings"
	"testing"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// A refresh and a destroy act with the providers in the state, which berth edits when a spec's roles change.
func (s *suite) providerInputsRoundTrip(t *testing.T) {
	empty := s.cloud.AccessOf(nil)
	require(t, empty == spec.Access{Platform: s.Platform}, "a provider with no inputs has the access %+v", empty)

	hasRole := false
	each(t, s.valid, func(c spec.Cluster) {
		for _, access := range defaulted(c).Accesses() {
			ambient := withoutRole(access)
			hasRole = hasRole || access != ambient
			inputs := s.ProviderInputs(ambient)
			for _, want := range []spec.Access{ambient, access, access, ambient} {
				s.cloud.SetRole(inputs, want)
				var stored map[string]any
				cloud.Reshape(inputs, &stored)
				got := s.cloud.AccessOf(stored)
				require(t, got == want, "SetRole of %+v reads back as %+v", want, got)
			}
			requireSame(t, "setting a role and taking it away changed the inputs", s.ProviderInputs(ambient), inputs)
		}
	})
	require(t, hasRole, "no example names a role or an identity to act with")
}

func (s *suite) providerKnowsTokensAndIDs(t *testing.T) {
	owner, found := cloud.OfProvider("pulumi:providers:" + s.traits.Plugin)
	require(t, found && owner.Traits().Platform == s.Platform, "the provider %s does not lead to this cloud", s.traits.Plugin)
	foreign := []string{"", "pulumi:pulumi:Stack", "other:network/v20200101:Subnet"}
	for typ := range cloud.AllKinds() {
		foreign = append(foreign, typ)
	}
	for _, token := range foreign {
		require(t, s.cloud.TypeOf(token) == token, "TypeOf turns %q into %q", token, s.cloud.TypeOf(token))
	}
	variables := s.cloud.Environment(noEnvironment)
	require(t, len(variables) == 0, "the provider gets %v from a server that has no variables", variables)

	id := s.addNetwork(t, s.openSandbox(t), nil).ID
	require(t, s.cloud.Within(id, id), "%s is not within itself", id)
	require(t, !s.cloud.Within(id+"0", id), "%s0 is within %[1]s", id)
	mentions := s.cloud.Mentions(cloud.Resource{Type: s.networkType(), ID: id})
	mentioned := func(text string) bool {
		inputs := string(cloud.Encode(map[string]string{"network": text}))
		return slices.ContainsFunc(mentions, func(mention string) bool { return strings.Contains(inputs, `"`+mention) })
	}
	require(t, mentioned(id), "inputs that hold %s match none of %q", id, mentions)
	require(t, !mentioned(id+"0"), "inputs that hold %s0 match one of %q", id, mentions)
}

// meanings lists a cloud's codes by the name of their list.
func meanings(codes cloud.ErrorCodes) map[string][]string {
	return map[string][]string{
		"Taken": codes.Taken, "Throttled": codes.Throttled, "Denied": codes.Denied, "Transient": codes.Transient, "Propagating": codes.Propagating,
	}
}

// A stored failure has its code but not its cloud, so the clouds must also agree with each other.
func (s *suite) codesHaveOneMeaning(t *testing.T) {
	own := s.traits.Errors
	require(t, len(own.Throttled) > 0 && len(own.Denied) > 0 && len(own.Transient) > 0, "Errors lacks the codes for throttling, denial or transient trouble")
	all := cloud.AllErrorCodes()
	for meaning, codes := range meanings(own) {
		for _, code := range codes {
			require(t, code != "", "%s has an empty code", meaning)
			for other, theirs := range meanings(all) {
				require(t, other == meaning || !slices.Contains(theirs, code), "%s is %s, and also %s", code, meaning, other)
			}
			_, isQuota := s.cloud.Quota(code, s.Refusal(code))
			require(t, !isQuota, "%s is %s, and also a quota", code, meaning)
		}
	}
	for _, code := range slices.Concat(own.Taken, own.Denied, []string{s.QuotaCode}) {
		require(t, !all.IsTransient(cloud.Failure{Code: code}), "%s would be retried as a transient failure", code)
	}
}

func (s *suite) errorsAreRead(t *testing.T) {
	for _, codes := range meanings(s.traits.Errors) {
		for _, code := range codes {
			read := s.cloud.ReadError(s.Refusal(code))
			require(t, read.Code == code, "%q is read as the code %q", s.Refusal(code), read.Code)
		}
	}
	_, isQuota := s.cloud.Quota(s.QuotaCode, s.Refusal(s.QuotaCode))
	require(t, isQuota, "%s is no quota", s.QuotaCode)

	for _, text := range append([]string{"connection reset by peer", "error: update failed"}, junk...) {
		read := s.cloud.ReadError(text)
		require(t, read == cloud.ProviderError{}, "%q is read as %+v", text, read)
		_, isQuota := s.cloud.Quota("", text)
		require(t, !isQuota, "%q is read as a quota", text)
	}
}
