package run_test

import (
	"fmt"
	"testing"

	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

func TestNamesakeThatIsNotOursIsNeitherAdoptedNorDeleted(t *testing.T) {
	f := start(t)
	theirs := f.cloud.Add(h.Resource{Type: aws.TypeRole, Properties: h.Properties{"name": "a-z"}})
	f.fails(f.submit(roles), status.ReasonAlreadyExists)
	h.Contains(t, f.expect(status.Stalled, status.True, status.ReasonAlreadyExists).Message, "a-z")
	f.destroy(theirs)
}

func TestAzureNamesakeIsNeitherOverwrittenNorDeleted(t *testing.T) {
	f := start(t)
	theirs := azureBorrower.borrows(f)
	id := f.put("azure: {location: East US, subscription: " + ownSubscription + ", resourceGroup: theirs}, dns: {baseDomain: example.com}")
	h.Contains(t, f.fails(id, status.ReasonAlreadyExists).Error.Message, theirs[1].ID)
	f.apply(azureBorrower)
	h.Equal(t, "who linked the borrowed zone", f.cloud.Writes(sandbox.OpCreate, azure.TypeZoneLink)[0].Principal, otherSubscription)
	f.destroy(theirs...)
}

func TestNamesakesAreFoundBeforeTheFirstWrite(t *testing.T) {
	t.Parallel()
	const domain = "dns: {baseDomain: clusters.internal}"
	for remedy, takeName := range map[string]func(*fixture) (spec string){
		"rename the role": func(f *fixture) string {
			f.cloud.Add(h.Resource{Type: aws.TypeRole, Properties: h.Properties{"name": "a-z", "assumeRolePolicy": `{"Version":"2012-10-17","Statement":[]}`}})
			return roles.spec
		},
		"borrow it": func(f *fixture) string {
			network := f.addNetwork("10.9")[0]
			f.addZone("", "a.clusters.internal", network.ID)
			return onAWS + ", network: {id: " + network.ID + "}, " + domain
		},
		"another name": func(f *fixture) string {
			f.addToAzure(azure.TypeGroup, h.Properties{})
			f.addToAzure(azure.TypeZone, h.Properties{"privateZoneName": "a.clusters.internal"})
			return "azure: {location: eastus, subscription: " + ownSubscription + ", resourceGroup: theirs}, " + domain
		},
	} {
		t.Run(remedy, func(t *testing.T) {
			f := start(t)
			spec := takeName(f)
			h.Contains(t, f.fails(f.preview(spec), status.ReasonAlreadyExists).Error.Message, remedy)
			f.fails(f.put(spec), status.ReasonAlreadyExists)
			h.Equal(t, "writes", f.cloud.Writes("", ""), nil)
		})
	}
}

// borrowing is a spec that borrows one subnet by its ID, and another by the name theirs-1.
func borrowing(vpc, subnet h.Resource) string {
	return fmt.Sprintf("%s, network: {id: %s, controlPlaneSubnets: [{id: %s}, {name: theirs-1}], workerSubnets: [{name: own, zone: us-east-1a}]}", onAWS, vpc.ID, subnet.ID)
}

func TestBorrowedSubnetMustBeInTheVPC(t *testing.T) {
	f := start(t)
	ours := f.addNetwork("10.8", "us-east-1a", "us-east-1b")
	other := f.addNetwork("10.9", "us-east-1a")
	h.Contains(t, f.fails(f.put(borrowing(ours[0], other[1])), status.CodeNotFound).Error.Message, "spec.network.controlPlaneSubnets[0].id", other[1].ID)
	h.Equal(t, "writes", f.cloud.Writes("", ""), nil)
}

func TestBorrowedSubnetMustBeTheOnlyOneOfItsName(t *testing.T) {
	f := start(t)
	ours := f.addNetwork("10.8", "us-east-1a", "us-east-1b")
	f.cloud.Set(ours[1], "tags.Name", "theirs-1")
	h.Contains(t, f.fails(f.put(borrowing(ours[0], ours[1])), status.ReasonUnresolvable).Error.Message, ours[1].ID, ours[2].ID)
	h.Equal(t, "writes", f.cloud.Writes("", ""), nil)
}

func TestAzureBorrowedZoneMustBeLinkedToTheBorrowedNetwork(t *testing.T) {
	f := start(t)
	f.addToAzure(azure.TypeGroup, h.Properties{})
	network := f.addToAzure(azure.TypeNetwork, h.Properties{"virtualNetworkName": "hub", "addressSpace": map[string]any{"addressPrefixes": []any{"10.9.0.0/16"}}})
	zone := f.addToAzure(azure.TypeZone, h.Properties{"privateZoneName": "a.clusters.internal"})
	failed := f.fails(f.put(onAzure+", network: {id: "+network.ID+"}, dns: {privateZoneId: "+zone.ID+"}"), status.CodeNotFound)
	h.Contains(t, failed.Error.Message, "association of "+zone.ID+" with "+network.ID)
	h.Equal(t, "writes", f.cloud.Writes("", ""), nil)
}

func TestAProviderThatOthersRolesTrustIsInUse(t *testing.T) {
	f := start(t)
	f.apply(linked.with("paused: true"))
	provider := f.cloud.List().Of(aws.TypeOIDCProvider).One(t).ID
	trusting := func(name, provider string) h.Resource {
		return f.cloud.Add(h.Resource{Type: aws.TypeRole, Properties: h.Properties{"name": name, "assumeRolePolicy": `{"Version": "2012-10-17", "Statement": [
			{"Effect": "Allow", "Action": "sts:AssumeRoleWithWebIdentity", "Principal": {"Federated": "` + provider + `"}}]}`}})
	}
	theirs := h.Resources{trusting("deployer", provider), trusting("neighbour", provider+"2")}
	f.writesNothing(func() {
		const obstacle = "role deployer relies on OIDC provider "
		h.Contains(t, f.fails(f.delete(plainly), status.ReasonInUse).Error.Message, obstacle, "("+provider+"); remove them first")
		h.Contains(t, f.fails(h.Must(f.patch("identity: {issuerUrl: 'https://oidc.example.com/b'}"))(t), status.ReasonInUse).Error.Message, obstacle)
	})
	f.succeeds(f.delete(forcibly))
	h.Equal(t, "what is left", f.cloud.List().IDs(), theirs.IDs())
}
