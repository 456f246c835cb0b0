package aws

import (
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
)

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
			wanted := named(TypeRecord, names.Record(name), spec.PartEndpoint, spec.ForDNS, Inputs{ZoneID: zone, Name: name})
			wanted.Moves = !strings.HasPrefix(ids[wanted.Name], zone+"_")
			list = append(list, wanted)
		}
	}
	return list
}

func namedIdentity(r *spec.Resolved) (list []inspect.Named) {
	identity := r.Identity
	if identity == nil {
		return nil
	}
	add := func(typ, name string, inputs Inputs) {
		list = append(list, named(typ, name, spec.PartIdentity, spec.ForCluster, inputs))
	}
	for i, issuer := range r.Issuers() {
		if issuer.Borrowed {
			continue
		}
		add(TypeOIDCProvider, cloud.TrustName.Provider(issuer.URL), Inputs{URL: issuer.URL})
		if i > 0 {
			list[len(list)-1].Remedy = "borrow it by writing its ARN in " + additionalField
		}
	}
	for _, role := range identity.Roles {
		add(TypeRole, cloud.TrustName.Role(role.Key), Inputs{Name: role.Name})
		if role.InstanceProfile != "" {
			add(TypeInstanceProfile, cloud.TrustName.Profile(role.Key), Inputs{Name: role.InstanceProfile})
		}
		for _, account := range associated(r, role) {
			namespace, name, _ := strings.Cut(account, "/")
			add(TypePodIdentity, cloud.TrustName.Pod(account), Inputs{ClusterName: clusterName(r), Namespace: namespace, ServiceAccount: name})
		}
	}
	if r.Hub != nil && r.Hub.Granted {
		hubRole := named(TypeRole, cloud.HubName.Role("hub"), spec.PartHub, spec.ForHub, Inputs{Name: r.Hub.Registration.HubRole()})
		hubRole.Remedy = "if the hub's own driver made it, set spec.hub.managedBy: External"
		list = append(list, hubRole)
	}
	return list
}
