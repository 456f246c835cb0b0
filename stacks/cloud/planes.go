package cloud

import (
	"regexp"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/stacks/spec"
)

// FoundSubnet is a subnet that an import has taken, with what tells its purpose.
type FoundSubnet struct {
	spec.AdoptedSubnet
	// Entry has what a list under network says of the subnet.
	Entry topology.Entry
	// Public subnets lead straight to the internet, and Isolated ones not at all.
	Public, Isolated bool
	// ForPods and ForService are true where a tag or a delegation says what the subnet is for.
	ForPods, ForService bool
}

// purpose is what a subnet seems to be for. The order is that in which the purposes stand in for workers.
type purpose int

const (
	forWorkers purpose = iota
	forControlPlane
	isolated
	forOtherUse
	forPods
	public
)

func wordIn(words string) *regexp.Regexp {
	return regexp.MustCompile(`(^|[^a-z])(` + words + `)([^a-z]|$)`)
}

// The words are those that the common modules and guides put in the names of subnets.
var (
	podWords          = wordIn(`pods?`)
	controlPlaneWords = wordIn(`intra|control|controlplane|masters?|api|apiserver`)
	otherUseWords     = wordIn(`db|database|data|elasticache|cache|redshift|transit|tgw|firewall|bastion|appgw|endpoints?`)
)

func (s FoundSubnet) purpose() purpose {
	name := strings.ToLower(s.Name)
	switch {
	case s.Public:
		return public
	case s.ForPods || podWords.MatchString(name):
		return forPods
	case controlPlaneWords.MatchString(name):
		return forControlPlane
	case s.ForService || otherUseWords.MatchString(name):
		return forOtherUse
	case s.Isolated:
		return isolated
	}
	return forWorkers
}

// AssignPlanes puts some subnets in a spec: all of them under adopt, and those that seem to serve a plane in its list.
// The planes reach only the outputs and what the cluster adds later, so a wrong guess changes nothing in the cloud.
func AssignPlanes(s *spec.Spec, subnets []FoundSubnet) {
	subnets = slices.SortedStableFunc(slices.Values(subnets), func(a, b FoundSubnet) int { return int(a.purpose() - b.purpose()) })
	if len(subnets) == 0 {
		return
	}
	workers := subnets[0].purpose()
	controlPlane := workers
	if slices.ContainsFunc(subnets, func(subnet FoundSubnet) bool { return subnet.purpose() == forControlPlane }) {
		controlPlane = forControlPlane
	}
	network := &s.Network
	for _, subnet := range subnets {
		own := subnet.purpose()
		if own == workers {
			network.WorkerSubnets = append(network.WorkerSubnets, subnet.Entry)
		}
		if own == controlPlane {
			network.ControlPlaneSubnets = append(network.ControlPlaneSubnets, subnet.Entry)
		}
		if own == forPods && own != workers {
			network.PodSubnets.Entries = append(network.PodSubnets.Entries, subnet.Entry)
		}
		if own != workers && own != controlPlane && own != forPods {
			subnet.CIDR = subnet.Entry.CIDR
		}
		s.Adopt.Subnets = append(s.Adopt.Subnets, subnet.AdoptedSubnet)
	}
}
