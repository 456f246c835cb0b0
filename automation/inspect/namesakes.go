package inspect

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// named is a resource to make whose name in the cloud someone else could hold. The other kinds have no
// unique name, or one with a hash of the cluster's UID.
type named struct {
	Create
	part    spec.Part
	purpose spec.Purpose
	remedy  string
}

// CheckNames returns a failure if someone else holds the name of a resource that r is about to make. stays are
// the cluster's resources that r keeps, and own are the IDs of all that it has, in lower case.
func CheckNames(ctx context.Context, accounts *Accounts, r *spec.Resolved, stays []spec.Standing, own map[string]bool) *spec.Failure {
	ids := map[string]string{spec.NetworkName.VPC(): r.Network.NetworkID}
	for _, s := range stays {
		ids[s.Name] = s.ID
	}
	wanted := slices.Concat(namedZones(r, ids), namedRecords(r, ids), namedIdentity(r))
	for _, n := range wanted {
		if ids[n.Name] != "" && !n.moves(ids[n.Name]) || !r.Declares(n.part) {
			continue
		}
		account, failure := accounts.Open(ctx, r.Access.Provider(n.purpose), r.Access.For(n.purpose))
		if failure != nil {
			return failure
		}
		n.UID = r.UID
		noun := spec.Kinds[n.Type].Noun
		_, others, err := Find(ctx, account, n.Create, nil)
		if err != nil {
			return Failed(err, n.part, n.Name, "look for another's "+noun+" in the place of "+n.Name)
		}
		others = slices.DeleteFunc(others, func(id string) bool { return own[strings.ToLower(id)] })
		if len(others) > 0 {
			return &spec.Failure{Code: status.ReasonAlreadyExists, Part: n.part, Resource: n.Name, Message: fmt.Sprintf(
				"%s %s exists and is not this cluster's, so %s cannot be made; %s", noun, strings.Join(others, ", "), n.Name, n.remedy)}
		}
	}
	return nil
}

// moves reports whether a record that exists is to be made again in another zone.
func (n named) moves(id string) bool {
	if n.Type == spec.TypeAzureRecord {
		return !arm.ID(id).Is(n.Azure.ID(n.Type, arm.ID(id).Subscription()))
	}
	return n.Type == spec.TypeRecord && !strings.HasPrefix(id, n.Inputs.ZoneID+"_")
}

// Remedy says what to do about someone else's resource that has the name of one of the cluster's.
func Remedy(typ string) string {
	switch typ {
	case spec.TypeZone, spec.TypeAzureZone:
		return "borrow it with spec.dns.localZoneId or privateZoneId, or give the zone another name"
	case spec.TypeRecord, spec.TypeAzureRecord:
		return "give the service other records, or leave the link to the record's owner with spec.privateLink.managedBy: External"
	case spec.TypeOIDCProvider:
		return "borrow it with spec.identity.providerArn"
	case spec.TypeRole:
		return "rename the role in spec.identity.roles, or use another spec.infraId"
	}
	return "use another name, or another spec.infraId"
}

func newNamed(typ, name string, part spec.Part, purpose spec.Purpose) named {
	return named{Create: Create{Type: typ, Name: name}, part: part, purpose: purpose, remedy: Remedy(typ)}
}

func namedZones(r *spec.Resolved, ids map[string]string) (list []named) {
	for _, zone := range r.Zones {
		n := newNamed(spec.TypeZone, spec.DNSName.Zone(zone.Key), spec.PartDNS, spec.ForDNS)
		n.Inputs = Inputs{Name: zone.Name, VPCID: ids[spec.NetworkName.VPC()]}
		exposed := n.Inputs.VPCID != ""
		if r.Azure != nil {
			n.Type = spec.TypeAzureZone
			n.Azure = AzureInputs{Group: r.Azure.Group.GroupName(), Zone: zone.Name}
			exposed = r.Azure.BorrowedGroup || ids[spec.NetworkName.Group()] != ""
		}
		if zone.ID == "" && exposed {
			list = append(list, n)
		}
	}
	return list
}

func namedRecords(r *spec.Resolved, ids map[string]string) (list []named) {
	for _, service := range r.Services {
		zone := r.Zones[0].ID // A cluster with services has a local zone, and it is first.
		if zone == "" {
			zone = ids[spec.DNSName.Zone(spec.LocalZone)]
		}
		if zone == "" {
			return nil
		}
		for _, record := range service.Records {
			name := r.RecordName(record)
			n := newNamed(spec.TypeRecord, names.Record(name), spec.PartEndpoint, spec.ForDNS)
			n.Inputs = Inputs{ZoneID: zone, Name: name}
			if r.Azure != nil {
				n.Type = spec.TypeAzureRecord
				n.Azure = AzureInputs{Group: arm.ID(zone).GroupName(), Zone: arm.ID(zone).Name(), Record: name}
			}
			list = append(list, n)
		}
	}
	return list
}

func namedIdentity(r *spec.Resolved) (list []named) {
	id := r.Identity
	if id == nil || r.Azure != nil {
		return nil
	}
	add := func(typ, name string, inputs Inputs) {
		n := newNamed(typ, name, spec.PartIdentity, spec.ForCluster)
		n.Inputs = inputs
		list = append(list, n)
	}
	if issuer := id.Tokens.IssuerURL; issuer != "" && !id.BorrowedProvider {
		add(spec.TypeOIDCProvider, spec.TrustName.Provider(issuer), Inputs{URL: issuer})
	}
	for _, role := range id.Roles {
		add(spec.TypeRole, spec.TrustName.Role(role.Key), Inputs{Name: role.Name})
		if role.InstanceProfile != "" {
			add(spec.TypeInstanceProfile, spec.TrustName.Of("profile", role.Key), Inputs{Name: role.InstanceProfile})
		}
	}
	if r.Hub != nil && r.Hub.Granted {
		n := newNamed(spec.TypeRole, spec.HubName.Role("hub"), spec.PartHub, spec.ForHub)
		n.Inputs.Name = r.Hub.Registration.HubRole()
		n.remedy = "if the hub's own driver made it, set spec.hub.managedBy: External"
		list = append(list, n)
	}
	return list
}
