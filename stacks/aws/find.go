package aws

import (
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
)

// Create is an inspect.Create on AWS.
type Create struct {
	Type, Name, UID string
	Inputs          Inputs
}

// CreateOf reads a create's inputs.
func CreateOf(create inspect.Create) Create {
	typed := Create{Type: create.Type, Name: create.Name, UID: create.UID}
	cloud.Reshape(create.Inputs, &typed.Inputs)
	return typed
}

// Inputs are those of a create's inputs that say where to look, under Pulumi's names.
type Inputs struct {
	Name            string   `json:"name"`
	VPCID           string   `json:"vpcId"`
	SubnetID        string   `json:"subnetId"`
	RouteTableID    string   `json:"routeTableId"`
	Destination     string   `json:"destinationCidrBlock"`
	ResourceID      string   `json:"resourceId"`
	Key             string   `json:"key"`
	Value           string   `json:"value"`
	LoadBalancerARN string   `json:"loadBalancerArn"`
	Port            int32    `json:"port"`
	ZoneID          string   `json:"zoneId"`
	RecordType      string   `json:"type"`
	Records         []string `json:"records"`
	URL             string   `json:"url"`
	Role            string   `json:"role"`
	PolicyARN       string   `json:"policyArn"`
	ClusterName     string   `json:"clusterName"`
	PrincipalARN    string   `json:"principalArn"`
	// VPCs are those of a private zone, for which VPCID may be given instead.
	VPCs []spec.ZoneVPC `json:"vpcs"`
}

// ZoneVPC is the ID of the VPC with which a private zone is to be made. It is empty if that is not known.
func (in Inputs) ZoneVPC() string {
	if len(in.VPCs) > 0 {
		return in.VPCs[0].ID
	}
	return in.VPCID
}

// HoldsValue implements inspect.Inspector.
func (Cloud) HoldsValue(create inspect.Create, c inspect.Candidate) bool {
	in := CreateOf(create).Inputs
	return c.Value != "" && (c.Value == in.Value || slices.Contains(in.Records, c.Value))
}

// Namesakes implements inspect.Inspector.
func (Cloud) Namesakes(r *spec.Resolved, ids map[string]string) []inspect.Named {
	return slices.Concat(namedZones(r, ids), namedRecords(r, ids), namedIdentity(r))
}

func named(typ, name string, part spec.Part, purpose spec.Purpose, inputs Inputs) inspect.Named {
	return inspect.Named{Create: inspect.Create{Type: typ, Name: name, Inputs: inputs}, Part: part, Purpose: purpose}
}

func namedZones(r *spec.Resolved, ids map[string]string) (list []inspect.Named) {
	vpc := ids[cloud.NetworkName.VPC()]
	for _, zone := range r.Zones {
		if zone.ID == "" && vpc != "" {
			list = append(list, named(TypeZone, cloud.DNSName.Zone(zone.Key), spec.PartDNS, spec.ForDNS, Inputs{Name: zone.Name, VPCID: vpc}))
		}
	}
	return list
}

func namedRecords(r *spec.Resolved, ids map[string]string) (list []inspect.Named) {
	zone := inspect.LocalZoneID(r, ids)
	if zone == "" {
		return nil
	}
	for _, service := range r.Services {
		for _, record := range service.Records {
			name := Cloud{}.RecordName(r, record)
			n := named(TypeRecord, names.Record(name), spec.PartEndpoint, spec.ForDNS, Inputs{ZoneID: zone, Name: name})
			n.Moves = !strings.HasPrefix(ids[n.Name], zone+"_")
			list = append(list, n)
		}
	}
	return list
}

func namedIdentity(r *spec.Resolved) (list []inspect.Named) {
	id := r.Identity
	if id == nil {
		return nil
	}
	add := func(typ, name string, inputs Inputs) {
		list = append(list, named(typ, name, spec.PartIdentity, spec.ForCluster, inputs))
	}
	if issuer := id.Tokens.IssuerURL; issuer != "" && !id.BorrowedProvider {
		add(TypeOIDCProvider, cloud.TrustName.Provider(issuer), Inputs{URL: issuer})
	}
	for _, role := range id.Roles {
		add(TypeRole, cloud.TrustName.Role(role.Key), Inputs{Name: role.Name})
		if role.InstanceProfile != "" {
			add(TypeInstanceProfile, cloud.TrustName.Of("profile", role.Key), Inputs{Name: role.InstanceProfile})
		}
	}
	if r.Hub != nil && r.Hub.Granted {
		n := named(TypeRole, cloud.HubName.Role("hub"), spec.PartHub, spec.ForHub, Inputs{Name: r.Hub.Registration.HubRole()})
		n.Remedy = "if the hub's own driver made it, set spec.hub.managedBy: External"
		list = append(list, n)
	}
	return list
}
