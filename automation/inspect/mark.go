package inspect

import (
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/spec"
)

// MarkFor is what to ask one of a defaulted spec's accesses for. The printed policies allow exactly that search.
func MarkFor(uid string, s spec.Spec, access spec.Access) Mark {
	mark := Mark{UID: uid, InfraID: s.InfraID}
	if s.AWS != nil {
		mark.Names = s.MarkedNames()
		mark.Types = s.Accesses().MarkedTypes(access)
	}
	return mark
}

// Covers reports whether a kind is to be searched.
func (m Mark) Covers(typ string) bool { return len(m.Types) == 0 || slices.Contains(m.Types, typ) }

// On returns the logical name in the mark of a resource on AWS, and whether the resource bears the mark.
func (m Mark) On(typ string, c Candidate) (name string, marked bool) {
	if spec.Kinds[typ].Proof == spec.ByComment {
		return strings.CutPrefix(c.Comment, names.ZoneComment(m.UID, ""))
	}
	name = c.Tags[tags.KeyResource]
	return name, m.UID != "" && c.Tags[tags.KeyUID] == m.UID && !copied(typ, name)
}

// copied reports whether a mark names a network or a resource group, but is on a resource of another kind. Azure
// Policy and Terraform modules hand the tags of those two down to others' resources, which must not pass for strays.
func copied(typ, name string) bool {
	switch name {
	case spec.NetworkName.VPC():
		return typ != spec.TypeVPC && typ != spec.TypeAzureNetwork
	case spec.NetworkName.Group():
		return typ != spec.TypeAzureGroup
	}
	return false
}

// BalancersPerCall is how many load balancers or target groups one call of DescribeTags takes.
const BalancersPerCall = 20

// tagReadLimits holds the kinds that AWS lists without their tags, and cannot filter by tag. Each has the number
// of resources whose tags 20 calls can read.
var tagReadLimits = map[string]int{
	spec.TypeRole: 20, spec.TypeInstanceProfile: 20, spec.TypeOIDCProvider: 20,
	spec.TypeLoadBalancer: 20 * BalancersPerCall, spec.TypeTargetGroup: 20 * BalancersPerCall,
}

// Examines reports whether to read the tags of a resource, of whose kind the account has count. An account
// with few has all read. Otherwise only the names that berth gives are, or each cluster would read every other
// cluster's resources at each drift check. An OIDC provider's name is its ARN.
func (m Mark) Examines(typ, name string, count int) bool {
	limit, limited := tagReadLimits[typ]
	return !limited || count <= limit || m.Gives(typ, name)
}

// Gives reports whether berth may have given a name to one of the cluster's resources.
func (m Mark) Gives(typ, name string) bool {
	if slices.Contains(m.Names, name) {
		return true
	}
	prefix := m.InfraID + "-"
	if typ == spec.TypeLoadBalancer || typ == spec.TypeTargetGroup {
		// These names are cut short to make room for the hash that ends them.
		shortened := names.Physical(names.BalancerLimit, "", prefix)
		prefix = shortened[:strings.LastIndex(shortened, "-")+1]
	}
	return strings.HasPrefix(name, prefix)
}
