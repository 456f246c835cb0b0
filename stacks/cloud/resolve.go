package cloud

import (
	"slices"

	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/spec"
)

// Input is all that resolving depends on, apart from the cloud.
type Input struct {
	Name, UID  string
	Generation int64
	// Spec must be valid.
	Spec     spec.Spec
	Previous *spec.Resolved
	// Recorded holds, by logical name, the ID of the network and of each subnet that has been seen to exist.
	Recorded map[string]string
	// Resources are what the stack holds.
	Resources []Resource
	// Recreate lets a recorded network or subnet that has vanished be made again.
	Recreate bool
	// Displace lets a subnet take the addresses of one that goes. The caller must then delete each Displaced
	// loss ahead of the up.
	Displace bool
	// Vacating names the subnets that the caller has begun to delete so. Their absence is no mishap.
	Vacating     []string
	PlatformTags map[string]string
	HubAccepted  bool
}

// Resolve makes every choice that a spec leaves open. It is pure, and its errors are of type *Failure.
func Resolve(in Input, facts Facts) (*spec.Resolved, error) {
	layout, err := resolveNetwork(Defaulted(in.Name, in.Spec), in, facts)
	if err != nil {
		return nil, err
	}
	s := canonical(in.Name, in.Spec)
	r := resolveWithoutCloud(s, in)
	r.Network = layout
	r.Zones, err = ResolveZones(s, facts)
	if err != nil {
		return nil, err
	}
	if err := s.Cloud.Complete(r, s, in, facts); err != nil {
		return nil, err
	}
	return r, nil
}

// Forecast is what Resolve would give if the cloud were as berth last saw it.
func Forecast(in Input) (*spec.Resolved, error) {
	return Resolve(in, assumedFacts(Defaulted(in.Name, in.Spec), in.Previous, in.Recorded))
}

// ResolveIdentity resolves the roles alone and holds every other part. The owner of a shared VPC
// needs those roles' ARNs before it can let berth in.
func ResolveIdentity(in Input) *spec.Resolved {
	r := resolveWithoutCloud(canonical(in.Name, in.Spec), in)
	r.Held = []spec.Part{spec.PartNetwork, spec.PartDNS, spec.PartService, spec.PartEndpoint, spec.PartHub}
	return r
}

func resolveWithoutCloud(s Spec, in Input) *spec.Resolved {
	r := &spec.Resolved{
		Name: in.Name, UID: in.UID, Generation: in.Generation, InfraID: s.InfraID,
		Access: s.Accesses(), PublicZoneID: s.DNS.PublicZoneID, Tags: tags.Merge(in.PlatformTags, s.Tags), PresetRevision: s.PresetRevision(),
	}
	s.Cloud.Place(r, s, in)
	return r
}

// Reinstating returns the input as if an unfinished replacement had not begun, so that a spec can go back.
func (in Input) Reinstating() Input { return Of(in.Spec.Platform()).Reinstating(in) }

// Recalling returns r with the choices of an earlier result that r has dropped, so that a spec which goes back
// gets the blocks and the NAT gateway that it had.
func Recalling(r, earlier *spec.Resolved) *spec.Resolved {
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
