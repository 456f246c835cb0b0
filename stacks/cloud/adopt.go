package cloud

import (
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/stacks/spec"
)

// Adoption is an existing resource with the place that it is to take in a stack.
type Adoption struct {
	Type string    `json:"type"`
	Name string    `json:"name"`
	Part spec.Part `json:"part"`
	// ID is the ID by which the provider imports the resource.
	ID string `json:"id"`
}

// Resource is the adopted resource, as far as it is known before the provider has read it.
func (a Adoption) Resource() Resource {
	return Resource{Type: a.Type, Name: a.Name, Part: a.Part, ID: a.ID}
}

// AdoptionList collects what Traits.Adoptions returns.
type AdoptionList []Adoption

// Add lists a resource, unless its ID is empty.
func (l *AdoptionList) Add(part spec.Part, typ, name, id string) {
	if id != "" {
		*l = append(*l, Adoption{Type: typ, Name: name, Part: part, ID: id})
	}
}

// Pending lists the resources in spec.adopt that the cluster has yet to take over.
func (in Input) Pending() []spec.AdoptedID {
	return slices.DeleteFunc(in.Spec.Adopt.IDs(), func(named spec.AdoptedID) bool {
		return ContainsFold(in.Adopted, named.ID) || in.holds(named.ID)
	})
}

func (in Input) holds(id string) bool {
	return slices.ContainsFunc(in.Resources, func(resource Resource) bool { return strings.EqualFold(resource.ID, id) && !resource.Replaced })
}

// Keeps reports whether the cluster has a resource of spec.adopt, or is about to. It does not once the resource has
// been deleted or has vanished.
func (in Input) Keeps(id string) bool {
	return id != "" && (in.holds(id) || !ContainsFold(in.Adopted, id))
}

// PendingAdoptions gives the place in r of each resource that is Pending.
func PendingAdoptions(in Input, r *spec.Resolved) []Adoption {
	pending := in.Pending()
	if len(pending) == 0 {
		return nil
	}
	s := Defaulted(in.Name, in.Spec)
	planned := map[string]bool{}
	for _, resource := range Inventory(r) {
		planned[resource.Name] = true
	}
	for _, fitting := range Fittings(r) {
		planned[fitting.Name] = true
	}
	return slices.DeleteFunc(s.Cloud.Traits().Adoptions(s, r), func(adoption Adoption) bool {
		return !planned[adoption.Name] || !slices.ContainsFunc(pending, func(named spec.AdoptedID) bool { return named.ID == adoption.ID })
	})
}

// noteAdopted lists in r the resources that someone else made. It refuses a pending one for which r has no place.
func noteAdopted(r *spec.Resolved, in Input, facts Facts) error {
	if in.Spec.Adopt == nil {
		return nil
	}
	places := PendingAdoptions(in, r)
	for _, named := range in.Pending() {
		if err := checkPlace(named, places, in, facts); err != nil {
			return err
		}
	}
	for _, place := range places {
		r.Adopted = append(r.Adopted, place.Name)
	}
	losses := Losses(in.Resources, r)
	for _, resource := range in.Resources {
		listed := slices.ContainsFunc(in.Spec.Adopt.IDs(), func(named spec.AdoptedID) bool { return strings.EqualFold(named.ID, resource.ID) })
		goes := slices.ContainsFunc(losses, func(loss Loss) bool { return loss.Name == resource.Name && loss.Goes() })
		if (listed || ContainsFold(in.Adopted, resource.ID)) && !resource.Replaced && !goes {
			r.Adopted = append(r.Adopted, resource.Name)
		}
	}
	r.Adopted = Set(r.Adopted)
	return nil
}

func checkPlace(named spec.AdoptedID, places []Adoption, in Input, facts Facts) error {
	i := slices.IndexFunc(places, func(place Adoption) bool { return place.ID == named.ID })
	if i < 0 {
		return Unresolvable(spec.PartNetwork, named.Field,
			"the rest of the spec has no use for %s, and would delete it; keep the name, the infraId and the lists that berth import printed, or take it out of spec.adopt", named.ID)
	}
	place := places[i]
	for _, own := range in.Resources {
		if own.Name == place.Name {
			return Unresolvable(place.Part, named.Field,
				"the cluster has the %s %s in the place of %s already; remove that from the spec in an earlier change", own.Kind().Noun, own.ID, named.ID)
		}
	}
	if !facts.Assumed {
		// The program would create a second resource beside the one that it was to take over.
		return Unresolvable(place.Part, named.Field, "%s has not been adopted, and only a berth server can do that; apply the spec with berth apply", named.ID)
	}
	return nil
}

// ShapeOf describes an adopted network to the planner. It is nil if the spec adopts none. rebuilt says that the
// network has vanished, and with it the main table, which an ordinary table then replaces.
func ShapeOf(s spec.Spec, rebuilt bool) *topology.Shape {
	adopt := s.Adopted()
	if adopt.Network == "" {
		return nil
	}
	shape := &topology.Shape{Gateway: adopt.InternetGateway != ""}
	for _, subnet := range adopt.Subnets {
		found := topology.FoundSubnet{Name: subnet.Name, Zone: subnet.Zone, CIDR: subnet.CIDR, Table: subnet.RouteTable, SecurityGroup: subnet.SecurityGroup}
		if found.Table == "" {
			found.Table = adopt.MainTable().ID
			found.Follows = !rebuilt
		}
		found.NAT = slices.ContainsFunc(adopt.NATGateways, func(nat spec.AdoptedNAT) bool { return nat.Subnet == subnet.ID || nat.ID == subnet.NATGateway })
		found.OthersNAT = subnet.NATGateway != "" && !found.NAT
		shape.Subnets = append(shape.Subnets, found)
	}
	for _, table := range adopt.RouteTables {
		found := topology.FoundTable{
			Key:    table.ID,
			Public: table.Via != "" && table.Via == adopt.InternetGateway,
			NAT:    adopt.Subnet(adopt.NAT(table.Via).Subnet).Zone,
			Routed: slices.Contains(table.OthersRoutes, names.DefaultRoute),
		}
		if table.Main && !rebuilt {
			found.MainID = table.ID
		}
		shape.Tables = append(shape.Tables, found)
	}
	return shape
}

// AdoptedSubnetKey is the key in the layout of one of spec.adopt's subnets.
func (s Spec) AdoptedSubnetKey(subnet spec.AdoptedSubnet) string {
	return topology.AdoptedKey(s.InfraID, subnet.Name, subnet.Zone)
}

// networkField is the path of the field that the planner blames.
func networkField(failure *topology.Error) string {
	if strings.HasPrefix(failure.Field, topology.AdoptField) {
		return "spec." + failure.Field
	}
	return "spec.network." + failure.Field
}

// adoptionClaims keep two clusters from taking over one resource. What lies in a network is claimed with the network,
// and roles and providers by their names.
func (s Spec) adoptionClaims() (claims []Claim) {
	adopt := s.Adopted()
	for _, field := range []Setting{
		{"resourceGroup", adopt.ResourceGroup}, {"network", adopt.Network}, {"localZone", adopt.LocalZone}, {"privateZone", adopt.PrivateZone},
	} {
		if field.Value != "" {
			claims = append(claims, Claim{Key: s.Cloud.ClaimKey(field.Value), Field: spec.AdoptField + "." + field.Field})
		}
	}
	return claims
}

// checkAdoptedNetworkStays refuses a change to the record of how the network was found. The layout is derived from it.
func checkAdoptedNetworkStays(old, next spec.Spec) spec.Faults {
	var faults spec.Faults
	if string(Encode(old.Adopted().NetworkPart())) != string(Encode(next.Adopted().NetworkPart())) {
		faults.Add(spec.AdoptField, "can change only in its zones, its provider and its roles once the cluster has a network; "+
			"keep the rest as it is, and change the network under spec.network")
	}
	return faults
}
