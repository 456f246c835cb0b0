package document_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/internal/spectest"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/access"
)

func TestEmptyValueDoesNotBecomeADefault(t *testing.T) {
	t.Parallel()
	const azure = "azure: {location: eastus, subscription: 00000000-0000-0000-0000-000000000001"
	const reader = "roleDefinitionId: acdd72a7-3385-48ef-bd42-f606fba81ae7"
	for body, want := range map[string]string{
		"privateLink: {services: []}":                                         "privateLink.services",
		"privateLink: {services: }":                                           "privateLink.services",
		"privateLink: {services: [{name: private-router, port: 0}]}":          "privateLink.services[0].port",
		"privateLink: {services: [{name: own, port: 0}]}":                     "privateLink.services[0].port",
		"privateLink: {services: [{records: [], name: private-router}]}":      "privateLink.services[0].records",
		"privateLink: {services: [{name: private-router, loadBalancer: ''}]}": "privateLink.services[0].loadBalancer",
		"network: {zones: [], controlPlaneSubnets: [], workerSubnets: []}":    "network.zones network.controlPlaneSubnets network.workerSubnets",
		"network: {id: '', cidr: '', egress: ''}":                             "network.id network.cidr network.egress",
		"network: {id: }": "network.id",
		"network: {zones: &none [], id: &blank ''}, identity: {audiences: *none, providerArn: *blank}": "network.zones network.id identity.audiences identity.providerArn",
		"identity: {permissionsBoundary: ''}":        "identity.permissionsBoundary",
		"dns: {localZoneId: ''}, endpointAccess: ''": "dns.localZoneId endpointAccess",
		spectest.OnAWS("roleArn: ''"):                "aws.roleArn",
		azure + ", resourceGroup: ''}":               "azure.resourceGroup",
		azure + "}, privateLink: {services: []}":     "privateLink.services",
		azure + "}, identity: {roles: [{name: r, serviceAccounts: [a/b], assignments: [{" + reader + ", scope: ''}]}]}": "identity.roles[0].assignments[0].scope",

		"privateLink: {services: [{name: own, port: 1, records: []}], allowedPrincipals: [], allowedCidrs: []}": "",
		"identity: {issuerUrl: '', thumbprints: [], roles: []}, tags: {a: ''}, paused: false, dns: {}":          "",
		"network: {zones: null, id: ~}, privateLink: ":                                                          "",
	} {
		t.Run(body, func(t *testing.T) {
			t.Parallel()
			doc := spectest.Read(body)
			if strings.HasPrefix(body, azure) {
				doc = document.Read([]byte("{name: x, spec: {" + body + "}}"))
			}
			spectest.WantFields(t, doc.Check(), want)
		})
	}
}

func TestPatchRefusesAnEmptyListAndTakesNullForTheDefault(t *testing.T) {
	t.Parallel()
	base := spectest.Valid(t, "network: {zones: [us-east-1a]}")
	spectest.WantFields(t, document.Patch(base, []byte(`{"spec": {"network": {"zones": []}}}`)).Check(), "network.zones")
	removed := document.Patch(base, []byte(`{"spec": {"network": {"zones": null}}}`))
	spectest.WantFields(t, removed.Check(), "")
	if removed.Spec.Network.Zones != nil {
		t.Errorf("the zones are still %v", removed.Spec.Network.Zones)
	}
}

func TestSpecThatWasStoredWithEmptyValuesCanBePatchedAndSentBack(t *testing.T) {
	t.Parallel()
	stored := spectest.Valid(t, "endpointAccess: Private")
	stored.Spec.Network.Zones = []string{}
	stored.Spec.PrivateLink.Services = []spec.Service{{Name: "private-router", Records: []string{}}}
	spectest.WantFields(t, document.Patch(stored, []byte("spec: {paused: true}")).Check(), "")
	fetched, err := json.Marshal(spec.StoredCluster{Cluster: stored})
	if err != nil {
		t.Fatal(err)
	}
	spectest.WantFields(t, document.Read(fetched).Check(), "")
}

func TestEmptyValueLiftsNoLimitOfATokenOrARollout(t *testing.T) {
	t.Parallel()
	spectest.WantFields(t, document.Decode([]byte("{labels: {}, accounts: , contexts: [], issuers: null, permissionsBoundary: '', expiresIn: ''}"), &access.TokenRequest{}),
		"labels accounts permissionsBoundary expiresIn")
	spectest.WantFields(t, document.Decode([]byte("{tags: {}, strategy: {firstWave: 0, maxWave: 0, maxFailures: 0}}"), &spec.PlatformTags{}),
		"strategy.firstWave strategy.maxWave")
}
