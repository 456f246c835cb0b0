package spec

import (
	"maps"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/topology"
)

// Reinstating returns the input as if an unfinished replacement of a subnet had not begun, wherever the old
// subnet still exists and suits the spec. Its block would otherwise be taken, and the spec could not go back.
func (in Input) Reinstating() Input {
	for _, old := range in.Standing {
		if !old.Replaced || old.Type != TypeSubnet || in.Previous == nil {
			continue
		}
		key := strings.TrimPrefix(old.Name, NetworkName.Subnet(""))
		zone, block := strings.Join(old.Fixed["availabilityZone"], ""), strings.Join(old.Fixed["cidrBlock"], "")
		name := topology.OwnedName(in.Previous.InfraID, key)
		unsuited := slices.ContainsFunc(slices.Concat(in.Spec.Network.ControlPlaneSubnets, in.Spec.Network.WorkerSubnets), func(e topology.Entry) bool {
			return e.Name == name && (e.CIDR != "" && e.CIDR != block || e.Zone != "" && e.Zone != zone)
		})
		if unsuited || !slices.Contains(old.Fixed["vpcId"], in.Recorded[NetworkName.VPC()]) {
			continue
		}
		in.Recorded = maps.Clone(in.Recorded)
		in.Recorded[old.Name] = old.ID
		in.Previous = new(*in.Previous)
		subnets := slices.Clone(in.Previous.Network.Subnets)
		if i := slices.IndexFunc(subnets, func(s topology.Subnet) bool { return s.Key == key }); i >= 0 {
			subnets[i].Zone = zone
			subnets[i].CIDR = block
		}
		in.Previous.Network.Subnets = subnets
	}
	return in
}

// Recalling returns r with the choices of an earlier result that r has dropped, so that a spec which goes back
// gets the blocks and the NAT gateway that it had.
func (r *Resolved) Recalling(earlier *Resolved) *Resolved {
	recalled := *r
	recalled.Network.NATZones = slices.Concat(earlier.Network.NATZones, r.Network.NATZones)
	recalled.Network.Subnets = slices.Clone(r.Network.Subnets)
	for _, subnet := range earlier.Network.Subnets {
		if _, planned := r.Network.Subnet(subnet.Key); !planned && subnet.Owned() {
			recalled.Network.Subnets = append(recalled.Network.Subnets, subnet)
		}
	}
	return &recalled
}

// Finished is what would stand once a run of r had ended. A resource that is yet to be made has its logical name for an ID.
func (r *Resolved) Finished(standing []Standing) []Standing {
	inventory := r.Inventory()
	kept, ids := keptBy(inventory, standing, nil), map[string]string{}
	var finished []Standing
	for _, p := range inventory {
		s := Standing{Type: p.Type, Name: p.Name, ID: p.Name, Part: p.Part, Subnets: p.Subnets, Boundary: p.Boundary, Fixed: props{}}
		if stays, ok := kept[p.Name]; ok {
			s.ID = stays.ID
		}
		ids[p.Name] = s.ID
		for _, property := range Kinds[p.Type].Fixed {
			values := slices.Clone(p.Values[property])
			for _, name := range p.Refs[property] {
				values = append(values, ids[name])
			}
			s.Fixed[property] = slices.DeleteFunc(values, func(value string) bool { return value == "" })
		}
		finished = append(finished, s)
	}
	return finished
}
