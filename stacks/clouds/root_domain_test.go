package clouds_test

import (
	"testing"

	"github.com/berth-infra/berth/stacks/internal/spectest"
)

func TestADotAloneIsNoDomainName(t *testing.T) {
	t.Parallel()
	spectest.WantFields(t, spectest.Read("endpointAccess: Private, dns: {localZone: .}").Check(), "dns.localZone")
	spectest.WantFields(t, spectest.Read("dns: {baseDomain: example.com, baseDomainPrefix: .}").Check(), "dns.baseDomainPrefix")
	spectest.Valid(t, "endpointAccess: Private, dns: {localZone: a.example.com.}")
}
