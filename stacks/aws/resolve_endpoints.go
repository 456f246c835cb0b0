package aws

import (
	"cmp"
	"maps"
	"slices"

	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// StorageService is the short name of S3, which a VPC that berth makes reaches through a gateway endpoint.
const StorageService = "s3"

const endpointsField = "spec.network.endpoints"

// servicePrefixes are the partitions' DNS suffixes in reverse. Within a partition some services have that prefix and
// others keep com.amazonaws, so only the cloud can tell a service's name.
var servicePrefixes = map[string]string{
	"aws-cn": "cn.com.amazonaws", "aws-iso": "gov.ic.c2s", "aws-iso-b": "gov.sgov.sc2s", "aws-iso-e": "uk.adc-e.cloud",
	"aws-iso-f": "gov.ic.hci.csp", "aws-eusc": "eu.amazonaws",
}

// serviceNames lists the names that a service may have, the likeliest first. A global service has no region in its name.
func (s cluster) serviceNames(key string) (list []string) {
	prefixes := []string{"com.amazonaws"}
	if prefix, ok := servicePrefixes[s.account().Partition]; ok {
		prefixes = []string{prefix, "com.amazonaws"}
	}
	for _, place := range []string{"." + s.AWS.Region + ".", "."} {
		for _, prefix := range prefixes {
			list = append(list, prefix+place+key)
		}
	}
	return list
}

// resolving holds what the steps of Complete share.
type resolving struct {
	cluster
	in     cloud.Input
	facts  cloud.Facts
	layout *topology.Layout
	// before is empty if there is no previous result.
	before spec.ResolvedAWS
}

// owns reports whether a resource that the cloud lists is the cluster's.
func (p resolving) owns(id string, marks map[string]string) bool {
	inStack := slices.ContainsFunc(p.in.Resources, func(resource cloud.Resource) bool { return resource.ID == id })
	return inStack || marks[tags.KeyUID] == p.in.UID
}

// ranges are the VPC's as they will be. Anyone may have added a range, also to a VPC that berth made.
func (p resolving) ranges() []string {
	added := slices.DeleteFunc(slices.Clone(p.presentRanges()), p.hasRange)
	return cloud.Set(p.layout.Ranges, added)
}

func (p resolving) endpoints() (list []spec.ResolvedEndpoint, err error) {
	for _, key := range p.Network.Endpoints {
		endpoint, err := p.endpoint(key)
		if err != nil {
			return nil, err
		}
		list = append(list, endpoint)
	}
	return list, nil
}

func (p resolving) endpoint(key string) (spec.ResolvedEndpoint, error) {
	if key == StorageService && p.Network.ID == "" {
		return spec.ResolvedEndpoint{Key: key, ServiceName: storageServiceName(p.AWS.Region)}, nil
	}
	var was spec.ResolvedEndpoint
	if i := slices.IndexFunc(p.before.Endpoints, func(e spec.ResolvedEndpoint) bool { return e.Key == key }); i >= 0 {
		was = p.before.Endpoints[i]
	}
	endpoint := spec.ResolvedEndpoint{Key: key, ServiceName: cmp.Or(was.ServiceName, p.serviceNames(key)[0]), ID: was.ID}
	offer := extra(p.facts).Offers[key]
	if !p.facts.Assumed {
		endpoint.ServiceName = offer.ID
		endpoint.ID = p.othersEndpoint(key)
		if err := p.checkEndpoint(endpoint, was, offer); err != nil {
			return endpoint, err
		}
	}
	if endpoint.ID != "" {
		return endpoint, nil
	}
	offered := func(subnet topology.Subnet) bool {
		return p.facts.Assumed || slices.Contains(offer.ZoneIDs, zoneID(p.facts, subnet.Zone))
	}
	picked := cloud.OnePerZone(p.layout, was.Subnets, offered)
	endpoint.Subnets = slices.Sorted(maps.Values(picked))
	p.placeAdoptedEndpoint(&endpoint, picked)
	if len(endpoint.Subnets) == 0 {
		return endpoint, cloud.Unresolvable(spec.PartNetwork, endpointsField,
			"%s is offered in the zones %v, and the cluster has a subnet in none of them; add one there, or remove the service", key, offer.ZoneIDs)
	}
	return endpoint, nil
}

func storageServiceName(region string) string {
	return "com.amazonaws." + region + "." + StorageService
}

// othersEndpoint is the ID of someone else's endpoint that already serves the VPC, or "". A VPC takes only one
// endpoint with a service's DNS name, so that one is borrowed.
func (p resolving) othersEndpoint(key string) string {
	for _, found := range extra(p.facts).Endpoints {
		serves := slices.Contains(p.serviceNames(key), found.ServiceName) && (found.PrivateDNS || found.Gateway && p.routedThrough(found))
		if serves && !p.owns(found.ID, found.Tags) {
			return found.ID
		}
	}
	return ""
}

// routedThrough reports whether the table of each subnet with nodes or pods leads to a gateway endpoint.
func (p resolving) routedThrough(endpoint Endpoint) bool {
	tables := extra(p.facts).Tables
	return !slices.ContainsFunc(p.layout.Subnets, func(subnet topology.Subnet) bool {
		ownTable := subnet.Owned() && hasTables(p.layout)
		routed := !ownTable && slices.Contains(endpoint.RouteTableIDs, cmp.Or(tables.BySubnet[subnet.ID], tables.Main))
		return (subnet.Worker || subnet.Pod) && !routed
	})
}

func (p resolving) checkEndpoint(endpoint, was spec.ResolvedEndpoint, offer cloud.Source) error {
	switch {
	case offer.ID == "":
		return cloud.Unresolvable(spec.PartNetwork, endpointsField,
			"AWS offers no endpoint for %s in %s; write the end of a name that aws ec2 describe-vpc-endpoint-services lists",
			endpoint.Key, p.AWS.Region)
	case endpoint.ID != "":
		return nil
	case endpoint.Key == StorageService:
		return cloud.Unresolvable(spec.PartNetwork, endpointsField,
			"%s has no endpoint for s3 that serves all of the workers' and pods' subnets, and berth changes no borrowed route table; have its owner add one, or remove s3", p.Network.ID)
	case was.ID != "" && !p.in.Recreate:
		return cloud.Vanished(cloud.NetworkName.ServiceEndpoint(endpoint.Key), was.ID)
	case !offer.PrivateDNS || !slices.Contains(offer.EndpointTypes, "Interface"):
		return cloud.Unresolvable(spec.PartNetwork, endpointsField,
			"%s has no interface endpoint with private DNS, so the nodes would not use one; remove it", endpoint.Key)
	}
	return nil
}

// MadeEndpoints are the interface endpoints that the program declares.
func MadeEndpoints(r *spec.Resolved) []spec.ResolvedEndpoint {
	return slices.DeleteFunc(slices.Clone(r.AWS.Endpoints), func(endpoint spec.ResolvedEndpoint) bool { return len(endpoint.Subnets) == 0 })
}

// HasEndpointGroup reports whether the cluster makes a security group for some of its endpoints.
func HasEndpointGroup(endpoints []spec.ResolvedEndpoint) bool {
	return slices.ContainsFunc(endpoints, func(endpoint spec.ResolvedEndpoint) bool {
		return len(endpoint.Subnets) > 0 && len(endpoint.Groups) == 0
	})
}
