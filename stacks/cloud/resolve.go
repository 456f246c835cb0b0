package cloud

import (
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
	// PreviousApplied is true if an up has carried out Previous in full.
	PreviousApplied bool
	// Recorded holds, by logical name, the ID of the network and of each subnet that has been seen to exist.
	Recorded map[string]string
	// Resources are what the stack holds.
	Resources []Resource
	// Adopted are the IDs in spec.adopt that the cluster has taken over, whether or not those resources still exist.
	Adopted []string
	// Recreate lets a recorded network or subnet that has vanished be made again.
	Recreate bool
	// Displace lets a subnet take the addresses of a subnet that goes. The caller must then delete each Displaced
	// loss ahead of the up.
	Displace bool
	// Vacating names the subnets that the caller has begun to delete as Displaced. Their absence is expected.
	Vacating    []string
	FleetTags   map[string]string
	HubAccepted bool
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
	if err := noteAdopted(r, in, facts); err != nil {
		return nil, err
	}
	return r, nil
}

// ResolveIdentity resolves the roles alone and holds back every other part. The owner of a shared VPC
// needs those roles' ARNs before it can let berth in.
func ResolveIdentity(in Input) *spec.Resolved {
	r := resolveWithoutCloud(canonical(in.Name, in.Spec), in)
	r.Held = []spec.Part{spec.PartNetwork, spec.PartDNS, spec.PartService, spec.PartEndpoint, spec.PartHub}
	return r
}

func resolveWithoutCloud(s Spec, in Input) *spec.Resolved {
	r := &spec.Resolved{
		Name:           in.Name,
		UID:            in.UID,
		Generation:     in.Generation,
		InfraID:        s.InfraID,
		Access:         s.Accesses(),
		PublicZoneID:   s.DNS.PublicZoneID,
		Tags:           tags.Merge(in.FleetTags, s.Tags),
		PresetRevision: s.PresetRevision(),
	}
	s.Cloud.Place(r, s, in)
	return r
}
