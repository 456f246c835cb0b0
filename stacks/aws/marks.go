package aws

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
)

// markedBy lists the kinds that berth searches for a cluster's mark, each with the purpose whose credentials make
// resources of that kind. A listener goes with its load balancer, and the hub's account is not searched.
var markedBy = map[string]spec.Purpose{
	TypeVPC:             spec.ForCluster,
	TypeSubnet:          spec.ForCluster,
	TypeGateway:         spec.ForCluster,
	TypeAddress:         spec.ForCluster,
	TypeNAT:             spec.ForCluster,
	TypeRouteTable:      spec.ForCluster,
	TypeOIDCProvider:    spec.ForCluster,
	TypeRole:            spec.ForCluster,
	TypeInstanceProfile: spec.ForCluster,
	TypeEndpoint:        spec.ForEndpoints,
	TypeSecurityGroup:   spec.ForEndpoints,
	TypeZone:            spec.ForDNS,
	TypeEndpointService: spec.ForServices,
	TypeLoadBalancer:    spec.ForServices,
	TypeTargetGroup:     spec.ForServices,
}

// MarkedTypes lists the kinds that are searched with one of a defaulted spec's accesses. The list includes kinds that
// the spec does not use now, since an earlier spec may have left a resource behind. The exceptions are the kinds that
// few clusters have, so that no other cluster needs a permission for them.
func MarkedTypes(s cloud.Spec, access spec.Access) []string {
	accesses := s.Accesses()
	var types []string
	for typ, purpose := range markedBy {
		if accesses.For(purpose) == access {
			types = append(types, typ)
		}
	}
	for typ, used := range map[string]bool{
		TypeTransit:     s.Network.TransitGateway != nil,
		TypeFlowLog:     s.Network.FlowLogs != nil,
		TypePodIdentity: len(cluster{s}.markedPods()) > 0,
	} {
		if used && accesses.For(spec.ForCluster) == access {
			types = append(types, typ)
		}
	}
	slices.Sort(types)
	return types
}

// EKSClusterName is the name of the EKS cluster that a defaulted spec is for.
func EKSClusterName(s cloud.Spec) string { return cmp.Or(s.Network.ClusterName, s.InfraID) }

// markedPods lists the service accounts that get a role by Pod Identity.
func (s cluster) markedPods() []string {
	var pods []string
	for _, role := range s.roles() {
		pods = append(pods, role.Pods...)
	}
	return pods
}

// eksClusterPrefix begins the entry of a mark's Names that holds the EKS cluster's name. No other name has a space.
const eksClusterPrefix = "EKS cluster "

// markedNames lists what a defaulted spec for AWS names without its infraId: the ARNs of the issuers' providers, the
// roles and profiles with whole names, and the EKS cluster with the service accounts of Pod Identity.
func (s cluster) markedNames() []string {
	var list []string
	if s.Identity.IssuerURL != "" {
		list = append(list, s.tokens().ProviderARN)
	}
	for _, issuer := range s.Identity.AdditionalIssuers {
		if !arn.IsARN(issuer) {
			list = append(list, s.account().Provider(issuer))
		}
	}
	for _, role := range s.roles() {
		for _, name := range cloud.Set([]string{role.Name, role.InstanceProfile}) {
			if name != "" && !strings.HasPrefix(name, s.InfraID+"-") {
				list = append(list, name)
			}
		}
	}
	if pods := s.markedPods(); len(pods) > 0 {
		list = slices.Concat(list, pods, []string{eksClusterPrefix + EKSClusterName(s.Spec)})
	}
	return list
}

// MarkFor implements inspect.Inspector. The printed policies allow exactly this search.
func (Cloud) MarkFor(uid string, s cloud.Spec, access spec.Access) inspect.Mark {
	return inspect.Mark{UID: uid, InfraID: s.InfraID, Names: cluster{s}.markedNames(), Types: MarkedTypes(s, access)}
}

// Mark is an inspect.Mark, with what AWS's clients need to search for it.
type Mark struct{ inspect.Mark }

// On describes a resource on AWS by its mark, and reports whether that mark is the one sought. A zone is made with its mark
// in the comment, and gets the tags afterwards. They outrank the comment, which an adopted zone keeps.
func (m Mark) On(typ string, candidate inspect.Candidate) (_ inspect.Marked, sought bool) {
	marked := inspect.Marked{Type: typ, ID: candidate.ID, UID: candidate.Tags[tags.KeyUID], Name: candidate.Tags[tags.KeyResource]}
	if marked.UID == "" && cloud.KindOf(typ).Proof == cloud.ByComment {
		marked.UID, marked.Name = names.ReadZoneComment(candidate.Comment)
	}
	return marked, m.Matches(marked.UID) && !inspect.Copied(typ, marked.Name)
}

// EKSCluster is the name of the EKS cluster whose Pod Identity associations may bear the mark, or "".
func (m Mark) EKSCluster() string {
	for _, entry := range m.Names {
		if name, found := strings.CutPrefix(entry, eksClusterPrefix); found {
			return name
		}
	}
	return ""
}

// AmazonsPath reports whether an IAM path is one under which only AWS itself makes roles.
func AmazonsPath(path string) bool {
	return strings.HasPrefix(path, "/aws-service-role/") || strings.HasPrefix(path, "/aws-reserved/")
}

// BalancersPerCall is how many load balancers or target groups one call of DescribeTags takes.
const BalancersPerCall = 20

// tagReadLimits holds the kinds that AWS lists without their tags, and cannot filter by tag. Each has the number
// of resources whose tags 20 calls can read.
var tagReadLimits = map[string]int{
	TypeRole:            20,
	TypeInstanceProfile: 20,
	TypeOIDCProvider:    20,
	TypePodIdentity:     20,
	TypeLoadBalancer:    20 * BalancersPerCall,
	TypeTargetGroup:     20 * BalancersPerCall,
}

// Examines reports whether to read the tags of a resource. count is how many resources of the kind the account has.
// If there are few, berth reads them all. Otherwise it reads only resources with a name that it may have given, or
// each cluster would read every other cluster's resources at each drift check. An OIDC provider's name is its ARN,
// and a Pod Identity association's is its service account.
func (m Mark) Examines(typ, name string, count int) bool {
	limit, limited := tagReadLimits[typ]
	return m.Exhaustive || !limited || count <= limit || m.Gives(typ, name)
}

// Gives reports whether berth may have given a name to one of the cluster's resources.
func (m Mark) Gives(typ, name string) bool {
	if slices.Contains(m.Names, name) {
		return true
	}
	prefix := m.InfraID + "-"
	if typ == TypeLoadBalancer || typ == TypeTargetGroup {
		// These names are cut short to make room for the hash that ends them.
		shortened := names.Physical(names.BalancerLimit, "", prefix)
		prefix = shortened[:strings.LastIndex(shortened, "-")+1]
	}
	return strings.HasPrefix(name, prefix)
}
