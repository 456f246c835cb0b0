package ibm_test

import (
	"testing"

	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/ibm"
	"github.com/berth-infra/berth/stacks/ibm/sim"
	h "github.com/berth-infra/berth/test/harness"
)

func mark(owner, name string) []any {
	return []any{tags.KeyUID + ":" + owner, tags.KeyResource + ":" + name}
}

func TestOnlyTheDigestOrTheMarkProvesASubnet(t *testing.T) {
	const logical = "network-subnet-blue"
	first := names.IBM(uid, "a", "subnet", "10.0.1.0/24")
	for name, c := range map[string]struct {
		subnet props
		want   string
	}{
		"cut off before its tags":    {props{"name": first}, "ours"},
		"with only others' tags":     {props{"name": first, "tags": []any{"cost:x"}}, "ours"},
		"cut off before its name":    {props{"name": first, "tags": mark(uid, logical)}, "ours"},
		"finished":                   {props{"name": "blue", "tags": mark(uid, logical)}, "ours"},
		"finished, and not indexed":  {props{"name": "blue", "tags": mark(uid, logical), "indexed": false}, "ours"},
		"a namesake":                 {props{"name": "blue"}, "others"},
		"another cluster's namesake": {props{"name": "blue", "tags": mark(otherUID, logical)}, "others"},
		"with the VPC's tags copied": {props{"name": "blue", "tags": mark(uid, "network-vpc")}, "others"},
		"tagged by another owner":    {props{"name": first, "tags": mark(otherUID, logical)}, "others"},
		"tagged by two owners":       {props{"name": first, "tags": append(mark(uid, logical), tags.KeyUID+":"+otherUID)}, "others"},
		"in another group":           {props{"name": first, "resourceGroup": "other"}, "others"},
		"in another VPC":             {props{"name": first, "vpc": "other"}, ""},
		"with another UID's digest":  {props{"name": names.IBM(otherUID, "a", "subnet", "10.0.1.0/24")}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			inputs := ibm.Inputs{Name: "blue", InitialName: first, VPC: f.addVPC(), ResourceGroup: f.add(ibm.TypeGroup, nil).ID}
			subnet := c.subnet.Clone()
			subnet["cidr"] = "10.0.1.0/24"
			subnet["vpc"] = map[any]string{nil: inputs.VPC, "other": f.addVPC()}[subnet["vpc"]]
			subnet["resourceGroup"] = map[any]string{nil: inputs.ResourceGroup, "other": f.add(ibm.TypeGroup, nil).ID}[subnet["resourceGroup"]]
			want := map[string][]string{c.want: {f.add(ibm.TypeSubnet, subnet).ID}}

			ours, others, err := inspect.Find(t.Context(), f.account(), inspect.Create{Type: ibm.TypeSubnet, Name: logical, UID: uid, Inputs: inputs}, nil)
			h.OK(t, err)
			h.Equal(t, "the cluster's", ours, want["ours"])
			h.Equal(t, "others'", others, want["others"])
		})
	}
}

func TestAPrefixIsProvenByItsNameAndGoesWithItsVPC(t *testing.T) {
	f := start(t)
	inputs := ibm.Inputs{Name: names.IBM(uid, "a", "prefix", "10.1.0.0/18"), VPC: f.addVPC()}
	prefix := f.add(ibm.TypePrefix, props{"vpc": inputs.VPC, "name": inputs.Name, "zone": zone2, "cidr": "10.1.0.0/18"})
	find := func(owner string) []string {
		ours, _, err := inspect.Find(t.Context(), f.account(), inspect.Create{Type: ibm.TypePrefix, UID: owner, Inputs: inputs}, nil)
		h.OK(t, err)
		return ours
	}
	h.Equal(t, "the cluster's", find(uid), []string{prefix.ID})
	h.Equal(t, "another cluster's", find(otherUID), nil)
	h.OK(t, f.cloud.Remove(t.Context(), inputs.VPC))
	h.Equal(t, "the cluster's, once the VPC is gone", find(uid), nil)
}

func TestMarkedFindsWhatTheClusterMadeAndNothingDerivedFromIt(t *testing.T) {
	f := start(t)
	vpcName := names.IBM(uid, "a", "vpc")
	vpc := f.add(ibm.TypeVPC, props{"name": vpcName}).ID
	gateway := f.add(ibm.TypeGateway, props{"vpc": vpc, "zone": zone1, "name": names.IBM(uid, "a", "gateway", zone1)}).ID
	subnet := f.add(ibm.TypeSubnet, props{"vpc": vpc, "cidr": "10.240.0.0/24", "name": "blue", "tags": mark(uid, "network-subnet-blue")}).ID
	f.add(ibm.TypeGateway, props{"vpc": vpc, "zone": zone2, "name": "pgw-" + vpcName})
	f.add(ibm.TypeSubnet, props{"vpc": vpc, "cidr": "10.240.1.0/24", "tags": mark(uid, "network-vpc")})
	f.add(ibm.TypeSubnet, props{"vpc": vpc, "cidr": "10.240.2.0/24", "name": names.IBM(uid, "a", "given"), "tags": mark(otherUID, "x")})
	f.add(ibm.TypeSubnet, props{"vpc": vpc, "cidr": "10.240.3.0/24", "status": "deleting", "tags": mark(uid, "network-subnet-red")})

	h.Equal(t, "what bears the mark", h.Must(f.account().Marked(t.Context(), inspect.Mark{UID: uid}))(t), []inspect.Marked{
		{Type: ibm.TypeVPC, Name: "network-vpc", ID: vpc, UID: uid},
		{Type: ibm.TypeGateway, Name: "network-gateway-" + zone1, ID: gateway, UID: uid},
		{Type: ibm.TypeSubnet, Name: "network-subnet-blue", ID: subnet, UID: uid},
	})
	f.fault(sandbox.Fault{Op: sandbox.OpRead, Type: ibm.TypeGateway, Error: "not_authorized"})
	_, err := f.account().Marked(t.Context(), inspect.Mark{UID: uid})
	fails(t, err, "not_authorized")
}

func TestDescribeTellsTheHealth(t *testing.T) {
	f := start(t)
	vpc := cloud.Resource{Type: ibm.TypeVPC, ID: f.addVPC()}
	account := f.account()
	for status, want := range map[string]inspect.Health{
		"available": inspect.Sound, "pending": inspect.Busy, "deleting": inspect.Busy, "yet_to_be_invented": inspect.Busy, "failed": inspect.Broken,
	} {
		f.set(vpc.ID, props{"status": status})
		h.Equal(t, "the health with the status "+status, h.Must(account.Describe(t.Context(), vpc))(t).Health, want)
	}
	h.OK(t, f.cloud.Remove(t.Context(), vpc.ID))
	h.Equal(t, "a VPC that is gone", h.Must(account.Describe(t.Context(), vpc))(t), nil)
	fails(t, account.Retag(t.Context(), vpc, inspect.TagChange{Set: tagSet{"a": "b"}}), ibm.CodeNotFound)
}

// dependents says, by noun, whether each dependent of a resource would be deleted with it.
func (f *fixture) dependents(typ, id string) map[string]bool {
	contained := map[string]bool{}
	for _, dependent := range h.Must(f.account().Dependents(f.t.Context(), cloud.Resource{Type: typ, ID: id}))(f.t) {
		if _, twice := contained[dependent.Noun]; twice {
			f.t.Errorf("%s has more than one %s", id, dependent.Noun)
		}
		contained[dependent.Noun] = dependent.Contained
	}
	return contained
}

func TestDependentsAreAllThatADeleteWouldMeetOrTakeAlong(t *testing.T) {
	f := start(t)
	vpc, elsewhere := f.addVPC(), f.addVPC()
	h.Equal(t, "a bare VPC's", f.dependents(ibm.TypeVPC, vpc), map[string]bool{"address prefix": true})
	for _, typ := range []string{ibm.TypeSecurityGroup, ibm.TypeNetworkACL, ibm.TypeRoutingTable, ibm.TypeFlowLog, ibm.TypeServiceGateway} {
		f.add(typ, props{"vpc": vpc})
		f.add(typ, props{"vpc": elsewhere})
	}
	gateway := f.add(ibm.TypeGateway, props{"vpc": vpc, "zone": zone1}).ID
	subnet := f.add(ibm.TypeSubnet, props{"vpc": vpc, "cidr": "10.0.1.0/24"}).ID
	h.Equal(t, "a bare subnet's", f.dependents(ibm.TypeSubnet, subnet), nil)
	h.Equal(t, "an unused gateway's", f.dependents(ibm.TypeGateway, gateway), nil)
	f.set(subnet, props{"publicGateway": gateway})
	f.add(ibm.TypeEndpointGateway, props{"vpc": vpc, "subnet": subnet})

	h.Equal(t, "the VPC's", f.dependents(ibm.TypeVPC, vpc), map[string]bool{
		"subnet": false, "public gateway": false, "endpoint gateway": false, "Private Path service": false,
		"address prefix": true, "security group": true, "network ACL": true, "routing table": true, "flow log collector": true,
	})
	h.Equal(t, "the gateway's", f.dependents(ibm.TypeGateway, gateway), map[string]bool{"subnet": false})
	h.Equal(t, "the prefix's", f.dependents(ibm.TypePrefix, f.list().Of(ibm.TypePrefix).With("vpc", vpc).One(t).ID), map[string]bool{"subnet": false})
	h.Equal(t, "the subnet's", f.dependents(ibm.TypeSubnet, subnet), map[string]bool{"reserved IP": true})
	f.add(ibm.TypeFlowLog, props{"vpc": vpc, "target": subnet})
	h.Equal(t, "a watched subnet's", f.dependents(ibm.TypeSubnet, subnet), map[string]bool{"reserved IP": true, "flow log collector": true})
	h.Equal(t, "those of a VPC that is gone", f.dependents(ibm.TypeVPC, "r006-gone"), nil)
}

func TestOccupantsAreWhatKeepsASubnetFromBeingDeleted(t *testing.T) {
	f := start(t)
	vpc := f.addVPC()
	subnet := f.add(ibm.TypeSubnet, props{"vpc": vpc, "cidr": "10.0.1.0/24"}).ID
	f.add(ibm.TypeEndpointGateway, props{"vpc": vpc, "subnet": subnet})
	f.add(ibm.TypeReservedIP, props{"subnet": subnet})
	want := []inspect.Occupant{
		{ID: f.add(sim.TypeInstance, props{"subnet": subnet}).ID, Noun: "network interface", SubnetID: subnet},
		{ID: f.add(sim.TypeLoadBalancer, props{"subnet": subnet}).ID, Noun: "load balancer", SubnetID: subnet},
		{ID: f.add(ibm.TypeReservedIP, props{"subnet": subnet, "owner": "provider"}).ID, Noun: "IBM service's reserved IP", SubnetID: subnet},
	}
	h.Equal(t, "occupants", h.Must(f.account().Occupants(t.Context(), []string{"0717-gone", subnet}))(t), want)

	f.fault(sandbox.Fault{Op: sandbox.OpRead, Type: ibm.TypeReservedIP, Error: "not_authorized"})
	_, err := f.account().Occupants(t.Context(), []string{subnet})
	fails(t, err, "not_authorized")
}
