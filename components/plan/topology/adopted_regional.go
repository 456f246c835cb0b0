package topology

import "slices"

// completeAdoptedRegional lays out a regional network that someone else built. A found subnet keeps its security group
// and its way out. A new subnet gets the group of the first found subnet, and the NAT gateway if there is one.
func (p *planner) completeAdoptedRegional(layout *Layout) error {
	if err := p.addUnlisted(func(FoundSubnet) bool { return true }); err != nil {
		return err
	}
	if err := p.completeRegional(layout); err != nil {
		return err
	}
	hadNAT := slices.ContainsFunc(p.Adopted.Subnets, func(found FoundSubnet) bool { return found.NAT })
	for i, s := range p.subnets {
		found, wasFound := p.Adopted.subnet(s.Name, "")
		if !wasFound {
			found, _ = p.Adopted.first(func(FoundSubnet) bool { return true })
		}
		p.subnets[i].SecurityGroup = found.SecurityGroup
		p.subnets[i].WithoutNAT = wasFound && !found.NAT && (found.OthersNAT || hadNAT || !s.HasRole())
	}
	return nil
}
