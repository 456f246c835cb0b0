package spec

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Input is all that resolving depends on, apart from the cloud.
type Input struct {
	Name, UID  string
	Generation int64
	// Spec must be valid.
	Spec     Spec
	Previous *Resolved
	// Recorded holds, by logical name, the ID of the network and of each subnet that has been seen to exist.
	Recorded map[string]string
	// Standing is what the stack holds.
	Standing []Standing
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
func Resolve(in Input, facts Facts) (*Resolved, error) {
	s := in.Spec.Defaulted(in.Name)
	layout, err := resolveNetwork(s, in, facts)
	if err != nil {
		return nil, err
	}
	s = in.Spec.canonical(in.Name)
	r := resolveWithoutCloud(s, in)
	r.Network = layout
	if r.Zones, err = resolveZones(s, facts); err != nil {
		return nil, err
	}
	if s.Azure != nil {
		if err := r.completeAzure(s, in, facts); err != nil || facts.assumed {
			return r, err
		}
		return r, r.checkFitOnAzure(s, facts)
	}
	if err := checkEdgeZones(s, layout); err != nil {
		return nil, err
	}
	if err := checkBorrowedLocalZone(s, in, r.Zones); err != nil {
		return nil, err
	}
	if r.Services, err = resolveServices(s, &layout, in.Previous, facts); err != nil {
		return nil, err
	}
	if err := checkProvider(s, facts); err != nil || facts.assumed {
		return r, err
	}
	return r, r.checkFit(s, facts)
}

// Forecast is what Resolve would give if the cloud were as berth last saw it.
func Forecast(in Input) (*Resolved, error) {
	return Resolve(in, assumedFacts(in.Spec.Defaulted(in.Name), in.Previous, in.Recorded))
}

// ResolveIdentity resolves the roles alone and holds every other part. The owner of a shared VPC
// needs those roles' ARNs before it can let berth in.
func ResolveIdentity(in Input) *Resolved {
	r := resolveWithoutCloud(in.Spec.canonical(in.Name), in)
	r.Held = []Part{PartNetwork, PartDNS, PartService, PartEndpoint, PartHub}
	return r
}

func resolveWithoutCloud(s Spec, in Input) *Resolved {
	r := &Resolved{
		Name: in.Name, UID: in.UID, Generation: in.Generation, InfraID: s.InfraID,
		Access: s.Accesses(), PublicZoneID: s.DNS.PublicZoneID, Tags: tags.Merge(in.PlatformTags, s.Tags), PresetRevision: s.PresetRevision(),
	}
	if s.Azure != nil {
		r.placeOnAzure(s)
		return r
	}
	r.Region, r.Account, r.Identity = s.AWS.Region, s.account(), resolveIdentity(s, in)
	if registration := s.registration(); registration != nil {
		r.Hub = &ResolvedHub{
			Registration: *registration, ManagedClusterName: s.Hub.ManagedClusterName,
			Granted: in.HubAccepted && s.Uses(ForHub) && s.Identity.IssuerURL != "",
		}
	}
	return r
}

func (s Spec) topologyRequest(facts Facts) topology.Request {
	n := s.Network
	request := topology.Request{
		InfraID: s.InfraID, NetworkID: n.ID, Ranges: []string{n.CIDR}, Zones: n.Zones, Egress: n.Egress,
		ControlPlane: n.ControlPlaneSubnets, Workers: n.WorkerSubnets, Unverified: facts.assumed, Regional: s.Azure != nil,
	}
	for _, zone := range facts.Zones {
		if zone.Edge {
			request.Edge = append(request.Edge, zone.Name)
		}
		if zone.Edge || zone.Unavailable {
			request.Permitted = append(request.Permitted, zone.Name)
		} else {
			request.Available = append(request.Available, zone.Name)
		}
	}
	if network := facts.Network; network != nil {
		request.Existing = slices.Clone(network.Subnets)
		if n.ID != "" {
			request.Ranges, request.GatewayID = network.Ranges, network.GatewayID
		}
	}
	return request
}

func resolveNetwork(s Spec, in Input, facts Facts) (topology.Layout, error) {
	vpc := NetworkName.VPC()
	switch id := in.Recorded[vpc]; {
	case facts.Network != nil:
	case id != "" && (!in.Recreate || s.Network.ID != ""):
		return topology.Layout{}, missing(vpc, id, s.Network.ID == "")
	case s.Network.ID != "":
		return topology.Layout{}, notFound(PartNetwork, "spec.network.id", "network "+s.Network.ID, s.Accesses().For(ForEndpoints))
	}
	if account := s.Accesses().For(ForEndpoints).Account; s.AWS != nil && facts.Network != nil && !facts.assumed && facts.Network.Owner != account && s.makesInVPC() {
		return topology.Layout{}, unresolvable(PartNetwork, "spec.aws.sharedVpc.endpointRoleArn",
			"%s belongs to account %s, and berth works in it as %s; name roles of its owner in sharedVpc", facts.Network.ID, facts.Network.Owner, account)
	}

	request := s.topologyRequest(facts)
	request.Displace = in.Displace
	gone := vanished(in, request.Existing)
	if in.Previous != nil {
		request.Previous = &in.Previous.Network
	}
	// Planning as if nothing had vanished shows whether the spec still wants what did.
	for _, key := range slices.Sorted(maps.Keys(gone)) {
		subnet, _ := request.Previous.Subnet(key)
		if !in.Recreate || !subnet.Owned() && !namedAgain(s, subnet) {
			request.Existing = append(request.Existing, asExisting(subnet, gone[key]))
		} else {
			delete(gone, key)
		}
	}
	layout, err := topology.Plan(request)
	if failure, ok := errors.AsType[*topology.Error](err); ok {
		refusal := unresolvable(PartNetwork, "spec.network."+failure.Field, "%s", failure.Message)
		if failure.NotFound {
			refusal.Code = status.CodeNotFound
		}
		return layout, refusal
	}
	for _, subnet := range layout.Subnets {
		if id := gone[subnet.Key]; id != "" {
			return layout, missing(NetworkName.Subnet(subnet.Key), id, subnet.Owned())
		}
		if id := in.expected(subnet.Key); !in.Recreate && !facts.assumed && id != "" && !holds(request.Existing, id) {
			return layout, missing(NetworkName.Subnet(subnet.Key), id, true) // A change that dropped it never ran, and now it is wanted again.
		}
		if subnet.Owned() && s.Shared() && !facts.assumed {
			return layout, notFound(PartNetwork, "spec.network", "subnet "+subnet.Name, s.Accesses().For(ForEndpoints))
		}
	}
	return layout, err
}

// checkEdgeZones refuses a chain whose endpoint or load balancer could stand only in Local or Wavelength zones.
func checkEdgeZones(s Spec, layout topology.Layout) error {
	for _, service := range s.Services() {
		makesBalancer := service.ServiceName == "" && service.LoadBalancer == ""
		if !slices.ContainsFunc(layout.Subnets, func(subnet topology.Subnet) bool {
			return !subnet.Public && !slices.Contains(layout.EdgeZones, subnet.Zone) && (subnet.ControlPlane || !makesBalancer)
		}) {
			return unresolvable(PartEndpoint, "spec.network.zones",
				"the private link %s cannot stand in the Local or Wavelength zones %v; give the control plane a subnet in an availability zone", service.Name, layout.EdgeZones)
		}
	}
	return nil
}

// makesInVPC reports whether the spec asks for anything that only a VPC's owner can make.
func (s Spec) makesInVPC() bool {
	return s.AWS.SharedVPC != nil || s.makesZone() || len(s.Services()) > 0 ||
		len(s.Network.ControlPlaneSubnets) == 0 || len(s.Network.WorkerSubnets) == 0
}

// namedAgain reports whether the spec asks for a borrowed subnet by name, which a repair looks up anew.
func namedAgain(s Spec, subnet topology.Subnet) bool {
	return slices.ContainsFunc(slices.Concat(s.Network.ControlPlaneSubnets, s.Network.WorkerSubnets), func(e topology.Entry) bool {
		return e.ID == "" && e.Name == subnet.Name
	})
}

// expected is the ID of the subnet that should exist under a key, or "".
func (in Input) expected(key string) string {
	if name := NetworkName.Subnet(key); !slices.Contains(in.Vacating, name) {
		return in.Recorded[name]
	}
	return ""
}

// vanished returns, by key, the IDs of the recorded subnets that the cloud no longer has.
func vanished(in Input, existing []topology.Existing) map[string]string {
	gone := map[string]string{}
	if in.Previous == nil {
		return gone
	}
	for _, subnet := range in.Previous.Network.Subnets {
		id := cmp.Or(subnet.ID, in.expected(subnet.Key))
		if id != "" && !holds(existing, id) {
			gone[subnet.Key] = id
		}
	}
	return gone
}

func holds(existing []topology.Existing, id string) bool {
	return slices.ContainsFunc(existing, func(e topology.Existing) bool { return strings.EqualFold(e.ID, id) })
}

// CheckPresent returns a failure if the network or a subnet of the previous result has vanished.
func CheckPresent(in Input, network *NetworkFacts) *Failure {
	if id := in.Recorded[NetworkName.VPC()]; network == nil && id != "" {
		return missing(NetworkName.VPC(), id, in.Spec.Network.ID == "")
	}
	if network == nil {
		return nil
	}
	gone := vanished(in, network.Subnets)
	if len(gone) == 0 {
		return nil
	}
	subnet, _ := in.Previous.Network.Subnet(slices.Min(slices.Collect(maps.Keys(gone))))
	return missing(NetworkName.Subnet(subnet.Key), gone[subnet.Key], subnet.Owned())
}

func missing(name, id string, owned bool) *Failure {
	remedy := "run repair to make it again"
	if !owned {
		remedy = "it was borrowed, so name another in the spec or delete the cluster"
	}
	return &Failure{
		Code: status.ReasonResourceMissing, Part: PartNetwork, Resource: name,
		Message: fmt.Sprintf("%s (%s) no longer exists; %s", name, id, remedy),
	}
}

func notFound(part Part, field, what string, access Access) *Failure {
	return &Failure{
		Code: status.CodeNotFound, Part: part, Resource: field,
		Message: fmt.Sprintf("%s: account %s has no %s in %s, or may not use it; correct the spec or share it", field, access.Account, what, access.Region),
	}
}

func unresolvable(part Part, field, format string, args ...any) *Failure {
	return &Failure{Code: status.ReasonUnresolvable, Part: part, Resource: field, Message: field + ": " + fmt.Sprintf(format, args...)}
}

// AsFault turns a failure of Forecast back into a fault of the field that it names.
func (f *Failure) AsFault() Fault {
	return Fault{Field: f.Resource, Message: strings.TrimPrefix(f.Message, f.Resource+": ")}
}
